// Teradata's `kg (weight)` converts a column to a user type, and is spelled like a call of the function `kg`.
import type { Call, Name } from "../syntax/tree.js";
import { words } from "../text.js";
import { unsettled } from "./candidates.js";
import type { Evaluation } from "./evaluate.js";
import { keyOf } from "./relation.js";
import type { Scope } from "./scope.js";
import { computed, type Value } from "./value.js";

/** The built-in functions that take one argument. One that is missing here costs a gap where there is no schema, and no edge. */
const BUILT_IN =
  words(`ABS ACOS ACOSH ASCII ASIN ASINH ATAN ATANH AVE AVERAGE AVG BEGIN BITNOT BYTE BYTES CARDINALITY CEIL CEILING CHAR
  CHAR2HEXINT CHARACTER CHARACTERS CHARACTER_LENGTH CHARS CHAR_LENGTH CHR COALESCE COS COSH COUNT DATE DAY DAYOFMONTH DEFAULT DEGREES
  END EXP FLOOR FORMAT GREATEST GROUPING HASHAMP HASHBAKAMP HASHBUCKET HASHROW HOUR INITCAP KURTOSIS LAST LAST_DAY LEAST LENGTH LN LOG
  LOWER LTRIM MAX MAXIMUM MEDIAN MIN MINIMUM MINUTE MONTH NEXT NULLIFZERO OCTET_LENGTH PERIOD PRIOR RADIANS RANK REVERSE ROUND RTRIM
  SECOND SIGN SIN SINH SKEW SOUNDEX SQRT STDDEV_POP STDDEV_SAMP SUM TAN TANH TITLE TO_BYTE TO_CHAR TO_DATE TO_NUMBER TO_TIMESTAMP
  TRIM TRUNC TYPE UPPER VARGRAPHIC VAR_POP VAR_SAMP WEEK XMLAGG YEAR ZEROIFNULL`);
const OF_THE_CALENDAR = /^TD_|_OF_/;

/** Undefined where it can only be a call. */
export function conversion(call: Call, path: Name[], evaluation: Evaluation, scope: Scope): Value | undefined {
  const { context } = scope;
  const [argument, another] = call.args.map(({ value }) => value);
  // Beyond the name's qualifiers, a detail is syntax that only a call has, such as the type of a CAST.
  const isPlain = !another && !call.over && /^(?:\S+\. ?)*$/.test(call.detail);
  if (argument?.kind !== "column" || !isPlain) return undefined;
  const { parts, line } = argument;
  const [column, type] = [path.at(-1) as Name, parts.at(-1) as Name];
  const isInLibrary = parts.length === 2 && keyOf(parts[0] as Name) === "sysudtlib";
  const isBuiltIn = path.length === 1 && (BUILT_IN.has(call.name) || OF_THE_CALENDAR.test(call.name));
  const isValue =
    scope.among(scope.inSight(), type, line, "certain") || scope.aliases.has(keyOf(type)) || context.variables.has(keyOf(type));
  if (!isInLibrary && (parts.length > 1 || isBuiltIn || isValue)) return undefined;

  const holders = path.length > 1 ? [scope.source(path.slice(0, -1)) ?? []].flat() : scope.inSight();
  const isColumn =
    path.length > 1 ? holders.length > 0 : scope.among(holders, column, line, "certain") || scope.aliases.has(keyOf(column));
  if (isInLibrary || isColumn) {
    context.settled.add(type);
    context.findings.excused.add(type);
    return computed(`CAST ${keyOf(type)}`, [evaluation.value({ kind: "column", parts: path, start: -1, end: -1, line }, scope)]);
  }
  if (!scope.among(holders, column, line, "possible")) return undefined;
  const message = `Line ${line}: ${column.text} may be a function, or a column that is converted to the type ${type.text}.`;
  const doubt = unsettled(context, { kind: "AMBIGUOUS_NAME", message, fromTables: [], fromColumn: column.text });
  return computed(`${call.name} ${call.detail}`, [evaluation.value(argument, scope), doubt]);
}
