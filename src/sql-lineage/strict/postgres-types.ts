// PostgreSQL's types, and its rules for choosing among casts, operators and functions. scripts/postgres-catalog.js writes the catalog.
import catalog from "./postgres-catalog.json" with { type: "json" };
import { type SqlType, splitSize } from "./type-rules.js";

export interface Signature {
  parameters: string[];
  /** How many arguments it needs at least. */
  least: number;
  isVariadic: boolean;
  result: string;
  role: "aggregate" | "window" | "plain";
}

/** The type of a string or a NULL, until its place gives it one. */
export const UNKNOWN = "unknown";

const SPELLINGS: Record<string, string[]> = {
  int2: ["smallint", "smallserial"],
  int4: ["integer", "int", "serial"],
  int8: ["bigint", "bigserial"],
  float4: ["real"],
  float8: ["double precision", "float"],
  numeric: ["numeric", "decimal", "dec"],
  bool: ["boolean"],
  varchar: ["varchar", "character varying", "char varying", "national character varying"],
  bpchar: ["character", "char", "nchar", "national character"],
  varbit: ["bit varying"],
  time: ["time", "time without time zone"],
  timetz: ["timetz", "time with time zone"],
  timestamp: ["timestamp", "timestamp without time zone"],
  timestamptz: ["timestamptz", "timestamp with time zone"],
};
const NAMES = new Map(Object.entries(SPELLINGS).flatMap(([name, all]) => all.map((spelling) => [spelling, name] as const)));
const CATEGORIES = new Map(Object.entries(catalog.categories));
const CASTS = new Map(Object.entries(catalog.casts));
export const TYPE_NAMES = [...CATEGORIES.keys(), ...NAMES.keys()];
export const FUNCTIONS = new Map(Object.entries(catalog.functions));
export const OPERATORS = new Map(Object.entries(catalog.operators));
export const EXTENSION_FUNCTIONS = new Set(catalog.extensionFunctions.split(" "));

export const elementOf = (name: string): string | undefined => (name.endsWith("[]") ? name.slice(0, -2) : undefined);
const categoryOf = (name: string): string | undefined => (elementOf(name) ? "A" : CATEGORIES.get(name)?.[0]);
const isPreferred = (name: string): boolean => CATEGORIES.get(name)?.[1] === "!";

/** Undefined for a type that is not built in. */
export function typeNamed(spelling: string | undefined): SqlType | undefined {
  const { name: whole, size } = splitSize(spelling ?? "");
  // A cast's `[]` is spelled `()`.
  const bare = whole.replace(/(?: ?(?:\[\]|\(\)| array))+$/, "").replace(/^pg_catalog ?\. ?|(?<=^interval) .*/g, "");
  const name = NAMES.get(bare) ?? bare;
  if (!CATEGORIES.has(name)) return undefined;
  return /(?:\[\]|\(\)| array)$/.test(whole) ? { name: `${name}[]` } : { name, size };
}

export function spellType({ name, size = "" }: SqlType): string {
  const element = elementOf(name);
  return element ? `${spellType({ name: element })}[]` : (SPELLINGS[name]?.[0] ?? name) + size;
}

const CONTEXTS = { implicit: "i", assignment: "ia", explicit: "iae" };

export function casts(from: string, to: string, context: keyof typeof CONTEXTS): boolean {
  if (from === to || from === UNKNOWN) return true;
  const [fromElement, toElement] = [elementOf(from), elementOf(to)];
  if (fromElement && toElement) return casts(fromElement, toElement, context);
  const listed = ` ${CASTS.get(from)}`.split(` ${to}:`)[1]?.[0];
  if (listed) return CONTEXTS[context].includes(listed);
  // Any value can be written as text, and read from it if the SQL asks.
  return (context !== "implicit" && categoryOf(to) === "S") || (context === "explicit" && categoryOf(from) === "S");
}

/** Undefined when they have none. */
export function commonType(names: readonly string[]): string | undefined {
  const known = names.filter((name) => name !== UNKNOWN);
  let [chosen = UNKNOWN] = known;
  for (const name of known) {
    if (categoryOf(name) !== categoryOf(chosen)) return undefined;
    if (!isPreferred(chosen) && casts(chosen, name, "implicit") && !casts(name, chosen, "implicit")) chosen = name;
  }
  return known.every((name) => casts(name, chosen, "implicit")) ? chosen : undefined;
}

const DIGIT_OR_WORD = /\d|<(?:date|time)>|now|today|tomorrow|yesterday|epoch|infinity|allballs/i;
const WHOLE = /^\s*[+-]?(?:\d[\d_]*|0[xob][\da-f_]+|<date>)\s*$/i;
const DECIMAL = /^\s*[+-]?(?:[\d_]*\.?\d[\d_]*\.?(?:e[+-]?\d+)?|nan|inf(?:inity)?|<date>)\s*$/i;
const LITERALS: [type: RegExp, content: RegExp][] = [
  [/^int\d$/, WHOLE],
  [/^(?:numeric|float\d)$/, DECIMAL],
  [/^bool$/, /^\s*(?:t(?:r(?:ue?)?)?|f(?:a(?:l(?:se?)?)?)?|y(?:es?)?|no?|on|off?|[01])\s*$/i],
  [/^(?:date|time(?:stamp)?(?:tz)?|interval)$/, DIGIT_OR_WORD],
  [/^uuid$/, /[\da-f]{4}|<uuid>/i],
];

const TIME_UNITS =
  /^(?:[cdhjmswy]|mm|ms|us|cent|centur(?:y|ies)|decs?|decades?|days?|hrs?|hours?|mins?|minutes?|mons?|months?|qtr|quarter|secs?|seconds?|weeks?|yrs?|years?|mils?|millenni\w+|[mu]sec(?:ond)?s?|(?:micro|milli)secon\w*|timezone\w*|do[wy]|isodow|isoyear|epoch|jd|julian)$/i;

export function isTimeUnit(word: string): boolean {
  return TIME_UNITS.test(word);
}

/** False only when this text is surely no value of the type. */
export function reads(literal: string, name: string): boolean {
  const [, unit] = /^\d{1,4} ([a-z]+)$/i.exec(literal) ?? [];
  if (unit && /^(?:date|timestamp(?:tz)?|interval)$/.test(name)) return name === "interval" && isTimeUnit(unit);
  return LITERALS.find(([type]) => type.test(name))?.[1].test(literal) ?? true;
}

const parsed = new Map<string, Signature[]>();

/** From the catalog's `numeric,int4?>numeric text*>text:a`. */
export function signaturesIn(text: string): Signature[] {
  const signatures =
    parsed.get(text) ??
    text.split(" ").map((one): Signature => {
      const [list = "", result = "", kind] = one.split(/[>:]/);
      const parameters = list.split(",").filter(Boolean);
      return {
        parameters: parameters.map((name) => name.replace(/[?*]+$/, "")),
        least: parameters.filter((name) => !name.includes("?")).length,
        isVariadic: list.endsWith("*"),
        result,
        role: kind === "a" ? "aggregate" : kind === "w" ? "window" : "plain",
      };
    });
  parsed.set(text, signatures);
  return signatures;
}

/** A signature, with one parameter for each argument. */
export type Match = Pick<Signature, "parameters" | "result">;

type Names = readonly (string | undefined)[];

function accepts(parameter: string, name: string | undefined): boolean {
  if (name === undefined || name === UNKNOWN || /^any(?:element|compatible)?$/.test(parameter)) return true;
  if (!parameter.startsWith("any")) return casts(name, parameter, "implicit");
  if (parameter.endsWith("array")) return parameter.endsWith("nonarray") === (elementOf(name) === undefined);
  return parameter.endsWith("range") && name.endsWith("range");
}

/** What the arguments of `anyelement`, `anyarray` and their kin say that the element is. */
function elementsOf({ parameters }: Match, names: Names): Names {
  return parameters.flatMap((parameter, index) => {
    const name = names[index];
    if (!/^any(?:compatible)?(?:element|array|nonarray)?$/.test(parameter) || parameter === "any") return [];
    return [/(?<!non)array$/.test(parameter) && name !== UNKNOWN ? name && elementOf(name) : name];
  });
}

function fitting(signatures: readonly Signature[], names: Names): Match[] {
  return signatures.flatMap(({ parameters: own, least, isVariadic, result }) => {
    if (names.length < least || (names.length > own.length && !isVariadic)) return [];
    const last = own.at(-1) ?? "";
    const parameters = names.map((_, at) => (isVariadic && at >= own.length - 1 ? (elementOf(last) ?? last) : (own[at] ?? "")));
    const match = { parameters, result };
    const agrees = (): boolean => commonType(elementsOf(match, names).filter((name) => name !== undefined)) !== undefined;
    return parameters.every((parameter, index) => accepts(parameter, names[index])) && agrees() ? [match] : [];
  });
}

/** The signatures that may be meant. With all types known there is one, unless PostgreSQL cannot choose either. */
export function bestMatches(signatures: readonly Signature[], names: Names, isOperator: boolean): Match[] {
  let matches = fitting(signatures, names);
  if (matches.length < 2 || names.includes(undefined)) return matches;
  const keepBest = (scores: (parameter: string, name: string, index: number) => boolean): void => {
    const counts = matches.map(({ parameters }) => parameters.filter((one, at) => scores(one, names[at] ?? "", at)).length);
    matches = matches.filter((_, index) => counts[index] === Math.max(...counts));
  };
  const known = [...new Set(names.filter((name) => name !== UNKNOWN))];
  const alike = isOperator && known.length === 1 && matches.find(({ parameters }) => parameters.every((one) => one === known[0]));
  if (alike) return [alike];
  keepBest((parameter, name) => parameter === name);
  keepBest((parameter, name) => parameter === name || (isPreferred(parameter) && categoryOf(parameter) === categoryOf(name)));
  keepBest((parameter, name) => name === UNKNOWN && categoryOf(parameter) === "S");
  const categories = names.map((_, index) => new Set(matches.map(({ parameters }) => categoryOf(parameters[index] ?? ""))));
  keepBest((parameter, name, index) => name === UNKNOWN && categories[index]?.size === 1 && isPreferred(parameter));
  if (known.length === 1) keepBest((parameter, name) => name === UNKNOWN && accepts(parameter, known[0]));
  return matches;
}

export function resultOf(match: Match, names: Names): string | undefined {
  const { result } = match;
  if (!result.startsWith("any")) return categoryOf(result) && result;
  const elements = elementsOf(match, names);
  const element = elements.every((name) => name !== undefined) ? commonType(elements) : undefined;
  if (element === undefined || element === UNKNOWN || /range$|enum$/.test(result)) return undefined;
  return /(?<!non)array$/.test(result) && !elementOf(element) ? `${element}[]` : element;
}
