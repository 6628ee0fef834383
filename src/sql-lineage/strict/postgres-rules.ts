// Gives PostgreSQL's type to each kind of expression, and refuses what it would.
import { isOperator } from "../resolve/functions.js";
import { Level } from "../syntax/operators.js";
import type { Call } from "../syntax/tree.js";
import { clipped, words } from "../text.js";
import {
  bestMatches,
  casts,
  commonType,
  EXTENSION_FUNCTIONS,
  elementOf,
  FUNCTIONS,
  isTimeUnit,
  OPERATORS,
  reads,
  resultOf,
  signaturesIn,
  spellType,
  typeNamed,
  UNKNOWN,
} from "./postgres-types.js";
import { castTarget, operationsOf, type Refuse, type SqlType, type TypeRules } from "./type-rules.js";

type Types = (SqlType | undefined)[];

const BOOLEAN = { name: "bool" };
const KEYWORD_TYPES = new Map(
  Object.entries({
    NULL: UNKNOWN,
    TRUE: "bool",
    FALSE: "bool",
    CURRENT_DATE: "date",
    CURRENT_TIME: "timetz",
    CURRENT_TIMESTAMP: "timestamptz",
    LOCALTIME: "time",
    LOCALTIMESTAMP: "timestamp",
  }),
);
const CHOOSERS = words("COALESCE GREATEST LEAST");
/** They look like calls, but are syntax with rules of its own. */
const SYNTAX =
  /^(?:ROW|ARRAY|ROLLUP|CUBE|GROUPING|NORMALIZE|TREAT|VALUES|MERGE_ACTION|XML\w+|JSON(?:_(?:OBJECT|ARRAY)(?:AGG)?|_(?:VALUE|QUERY|EXISTS|TABLE|SCALAR|SERIALIZE))?)$/;
/** The catalog leaves out the functions for administration, and those of these extensions. */
const OUTSIDE_CATALOG = /^(?:pg_|has_|st_|h3_|time_bucket)/;
const EXTENSION_TYPES = /^(?:citext|hstore|ltree|cube|vector|geometry|geography|record|unknown)\b|\./;
const OPERATOR_WORDS = new Map(Object.entries({ LIKE: "~~", ILIKE: "~~*", "SIMILAR TO": "~", IN: "=", BETWEEN: ">=" }));
/** Extensions give the other operators new meanings for built-in types. */
const SETTLED_OPERATORS = words("= <> < > <= >= + - * / || ~ ~* !~ ~~ ~~* -> ->> #> #>>");

const FOREIGN_OPERATORS = /^(?:NOT )?(?:RLIKE|REGEXP|DIV|MOD|XOR|GLOB|\/ \/)$/;
const TAKES_UNIT = words("EXTRACT DATE_PART DATE_TRUNC");

const listed = (types: Types): string => types.map((type) => (type ? spellType({ name: type.name }) : "?")).join(", ");
const quiet: Refuse = () => undefined;

function read(type: SqlType | undefined, name: string, refuse: Refuse): void {
  if (type?.literal !== undefined && !reads(type.literal, name))
    refuse("TYPE_MISMATCH", `'${clipped(type.literal, 40)}' is no value of the type ${spellType({ name })}.`);
}

/** `refusal` is called when no signature fits. */
function apply(text: string, args: Types, isInfix: boolean, refuse: Refuse, refusal: () => undefined): SqlType | undefined {
  const names = args.map((type) => type?.name);
  const matches = bestMatches(signaturesIn(text), names, isInfix);
  const [first] = matches;
  if (!first) return refusal();
  if (matches.length === 1) for (const [index, parameter] of first.parameters.entries()) read(args[index], parameter, refuse);
  const [name, other] = new Set(matches.map((match) => resultOf(match, names)));
  return name && !other && matches.every((match) => resultOf(match, names)) ? { name } : undefined;
}

function operate(symbol: string, args: Types, refuse: Refuse, spelled = symbol): SqlType | undefined {
  const isSettled = SETTLED_OPERATORS.has(symbol) && !(/^[-+]$/.test(symbol) && args.some((type) => type?.name === "int4[]"));
  const refusal = (): undefined =>
    isSettled ? refuse("TYPE_MISMATCH", `PostgreSQL has no operator ${spelled} for (${listed(args)}).`) : undefined;
  const text = OPERATORS.get(symbol);
  return text === undefined ? undefined : apply(text, args, true, refuse, refusal);
}

function requireCondition(type: SqlType | undefined, what: string, refuse: Refuse): SqlType {
  if (!POSTGRES.isCondition(type)) refuse("TYPE_MISMATCH", `${what} needs a boolean, and is given ${listed([type])}.`);
  return BOOLEAN;
}

function operation(operator: string, left: SqlType | undefined, rights: Types, refuse: Refuse): SqlType | undefined {
  if (/^(?:AND|OR|IS (?:NOT )?(?:TRUE|FALSE))$/.test(operator))
    return [left, ...rights].map((type) => requireCondition(type, operator, refuse))[0];
  if (FOREIGN_OPERATORS.test(operator)) return refuse("SYNTAX", `PostgreSQL has no operator ${operator}.`);
  if (operator === "AT TIME ZONE") return callFunction("timezone", [...rights, left], refuse);
  const word = operator.endsWith("DISTINCT FROM") ? "=" : OPERATOR_WORDS.get(operator.replace(/^NOT | A?SYMMETRIC$/g, ""));
  if (word) for (const right of rights) operate(word, [left, right], refuse, operator);
  if (word || /^(?:IS|ESCAPE|OVERLAPS)\b/.test(operator)) return BOOLEAN;
  // The reader binds `^` more loosely than PostgreSQL does.
  return operator === "^" ? undefined : operate(operator.replaceAll(" ", ""), [left, ...rights], refuse);
}

/** An IN list's types are those of its items. */
const itemTypes = new WeakMap<SqlType, Types>();

function chain(call: Call, args: Types, refuse: Refuse): SqlType | undefined {
  const operations = operationsOf(call);
  // The reader does not rank comparisons among themselves, as PostgreSQL does in `a = b LIKE c`.
  const isRanked = operations.slice(1).some(({ operands }) => operands.length > 0) && call.name === `LEVEL ${Level.COMPARISON}`;
  if (isRanked) return BOOLEAN;
  return operations.reduce((left, { operator, operands }) => {
    const items = (type: SqlType | undefined): Types => (type && operator.endsWith("IN") && itemTypes.get(type)) || [plain(type)];
    const rights = operands.flatMap((index) => items(args[index]));
    return operation(operator, left, rights, refuse);
  }, plain(args[0]));
}

/** A row has no type that we know. */
const plain = (type: SqlType | undefined): SqlType | undefined => (type && itemTypes.has(type) ? undefined : type);

function cast(from: SqlType | undefined, spelling: string, refuse: Refuse): SqlType | undefined {
  const to = typeNamed(spelling);
  if (!to && !EXTENSION_TYPES.test(spelling.toLowerCase()))
    return refuse("UNKNOWN_TYPE", `PostgreSQL has no type ${spelling.toLowerCase()} of its own.`);
  if (from && to && !casts(from.name, to.name, "explicit"))
    refuse("TYPE_MISMATCH", `PostgreSQL cannot cast ${listed([from])} to ${listed([to])}.`);
  if (to) read(from, to.name, refuse);
  return to;
}

function choose(call: Call, args: Types, refuse: Refuse): SqlType | undefined {
  const conditions = args.filter((_, index) => call.args[index]?.role === "CONDITIONAL");
  const hasSubject = call.args[1]?.role === "CONDITIONAL";
  const subject = POSTGRES.settled(conditions[0]);
  for (const type of conditions.slice(hasSubject ? 1 : 0)) {
    if (hasSubject) operate("=", [subject, type], refuse);
    else requireCondition(type, "WHEN", refuse);
  }
  const values = args.filter((_, index) => call.args[index]?.role === "VALUE");
  // PostgreSQL starts from the ELSE.
  const hasElse = call.args.at(-2)?.role === "VALUE";
  return POSTGRES.settled(POSTGRES.common(hasElse ? [values.at(-1), ...values.slice(0, -1)] : values, "CASE", refuse));
}

function callFunction(name: string, args: Types, refuse: Refuse): SqlType | undefined {
  const text = FUNCTIONS.get(name);
  const asCast = args.length === 1 ? typeNamed(name) : undefined;
  if (asCast) return cast(args[0], name, refuse);
  const isExtended = EXTENSION_FUNCTIONS.has(name) || OUTSIDE_CATALOG.test(name);
  if (text === undefined)
    return isExtended ? undefined : refuse("UNKNOWN_FUNCTION", `PostgreSQL has no function ${name} of its own.`);
  return apply(text, args, false, refuse, () =>
    isExtended ? undefined : refuse("TYPE_MISMATCH", `PostgreSQL has no function ${name}(${listed(args)}).`),
  );
}

function isBuiltIn({ path }: Call): boolean {
  return path?.length === 1 || path?.[0]?.text.toLowerCase() === "pg_catalog";
}

/** What is wrong with a call, whatever the types of its arguments. */
function faultOf(call: Call): string | undefined {
  const { name, detail, args, over, aggregates } = call;
  const first = args[0]?.value;
  const unit = first?.kind === "constant" ? (first.string ?? (name === "EXTRACT" ? first.text : undefined)) : undefined;
  if (name === "PATH" && !call.path) return "PostgreSQL reads JSON with -> and ->>, and not with a colon.";
  if (!isBuiltIn(call)) return undefined;
  if (TAKES_UNIT.has(name) && unit && /^\w+$/.test(unit) && !isTimeUnit(unit)) return `PostgreSQL has no unit of time ${unit}.`;
  if (over && /^DISTINCT\b/.test(detail)) return "A window function takes no DISTINCT.";
  if (/^PERCENTILE_(?:CONT|DISC)$/.test(name) && (over || !aggregates))
    return `${name.toLowerCase()} needs WITHIN GROUP, and takes no OVER.`;
  return args.length === 0 && (name === "COUNT" || KEYWORD_TYPES.has(name))
    ? `${name.toLowerCase()} takes no empty brackets.`
    : undefined;
}

function typeOfCall(call: Call, given: Types, refuse: Refuse): SqlType | undefined {
  const { name, detail } = call;
  if (isOperator(call)) return chain(call, given, refuse);
  const args = given.map(plain);
  const [first] = args;
  const element = first && elementOf(first.name);
  const fault = faultOf(call);
  if (fault) refuse("SYNTAX", fault);
  switch (name) {
    case "CAST":
      return cast(first, castTarget(call), refuse);
    case "CASE":
      return choose(call, args, refuse);
    case "INTERVAL":
      return cast(first, "interval", refuse);
    case "PREFIX":
      return detail === "NOT" ? requireCondition(first, "NOT", refuse) : operate(detail, args, refuse);
    case "ROW": {
      const row = { name: "record" };
      itemTypes.set(row, args);
      return row;
    }
    case "ANY":
    case "ALL":
    case "SOME":
      return call.args[0]?.value.kind === "subquery" ? first : element ? { name: element } : undefined;
    case "NULLIF":
      operate("=", args, refuse);
      // The comparison may convert the first argument, and the result then has that type.
      if (first?.name === "varchar") return undefined;
      return POSTGRES.common(args, name, quiet)?.name === first?.name ? POSTGRES.settled(first) : undefined;
    case "EXTRACT":
      return callFunction("extract", [{ name: "text" }, args[1]], refuse);
  }
  if (!isBuiltIn(call) || SYNTAX.test(name) || call.args.some((arg) => arg.name) || detail.includes("VARIADIC")) return undefined;
  if (CHOOSERS.has(name)) return POSTGRES.settled(POSTGRES.common(args, name, refuse));
  if (KEYWORD_TYPES.has(name)) return POSTGRES.constant(name, undefined);
  for (const [index, type] of args.entries())
    if (call.args[index]?.role === "CONDITIONAL") requireCondition(type, "FILTER", refuse);
  const values = args.filter((_, index) => call.args[index]?.role === "VALUE" && !(name === "COUNT" && args.length === 1));
  return callFunction(name === "TRIM" ? "btrim" : name.toLowerCase(), values, refuse);
}

export const POSTGRES: TypeRules = {
  named: typeNamed,
  spell: spellType,
  call: typeOfCall,
  constant(text, string) {
    if (string !== undefined) return { name: UNKNOWN, literal: string };
    if (/^\d+$/.test(text)) return { name: Number(text) < 2 ** 31 ? "int4" : Number(text) < 2 ** 63 ? "int8" : "numeric" };
    const name = /^[\d.]+(?:E[+-]?\d+)?$/.test(text) ? "numeric" : KEYWORD_TYPES.get(text);
    return name ? { name } : undefined;
  },
  settled: (type) => (type?.name === UNKNOWN ? { name: "text" } : plain(type)),
  common(given, what, refuse) {
    const types = given.map(plain);
    const known = types.filter((type) => type !== undefined);
    const name = commonType(known.map((type) => type.name));
    if (name === undefined) {
      const distinct = [...new Map(known.map((type) => [type.name, type])).values()].filter((type) => type.name !== UNKNOWN);
      return refuse("TYPE_MISMATCH", `${what} cannot join the types ${listed(distinct)}.`);
    }
    if (known.length < types.length) return undefined;
    for (const type of known) read(type, name, refuse);
    return { name, size: known.every((type) => type.name === name && type.size === known[0]?.size) ? known[0]?.size : undefined };
  },
  compares(a, b) {
    let compares = true;
    operate("=", [a, b], () => {
      compares = false;
    });
    return compares;
  },
  assigns: (from, to) =>
    !from ||
    !to ||
    !plain(from) ||
    (from.literal === undefined ? casts(from.name, to.name, "assignment") : reads(from.literal, to.name)),
  isCondition: (type) => POSTGRES.assigns(type, BOOLEAN),
  roleOf(call) {
    if (!call.path || /^(?:CAST|NULLIF|TRIM|ROW)$/.test(call.name) || CHOOSERS.has(call.name)) return "plain";
    if (call.aggregates) return "aggregate";
    const signatures = isBuiltIn(call) ? signaturesIn(FUNCTIONS.get(call.name.toLowerCase()) ?? "") : [];
    return FUNCTIONS.has(call.name.toLowerCase())
      ? (signatures.find(({ role }) => role === "window") ?? signatures[0])?.role
      : undefined;
  },
};
