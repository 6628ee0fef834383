// Reads the definitions of procedures, functions and macros.
import { SqlError } from "../limits.js";
import { words } from "../text.js";
import type { Action, Parameter, Routine, Statement } from "./actions.js";
import { takeLambdaParameters } from "./calls.js";
import { readDefinitions } from "./column-definitions.js";
import { type Cursor, isName, nameOf } from "./cursor.js";
import { readColumnList, readTableName } from "./names.js";
import { readQuery } from "./query.js";
import { readEmbedded } from "./script.js";
import { usingPath, usingSchema } from "./session.js";
import { fieldsOfType } from "./struct-types.js";
import type { Token } from "./tokens.js";
import type { TableName } from "./tree.js";
import { readValue, readVariable } from "./variables.js";

const BODY_STARTS = words("AS IS BEGIN RETURN RETURNS DECLARE SELECT INSERT UPDATE DELETE");
const DEFAULT_STARTS = words("= := DEFAULT");
const FOREIGN = /^(?:javascript|js|python|java|scala|plpython3?u|plv8|plperlu?|c|internal)$/i;

function readParameter(whole: Cursor): Parameter {
  const cursor = whole.item();
  // The commas of `STRUCT<a T, b U>` end nothing.
  const opened = (tokens: Token[]): number => tokens.reduce((sum, { key }) => sum + Number(key === "<") - Number(key === ">"), 0);
  for (let depth = opened(cursor.tokens); depth > 0 && whole.take(","); ) depth += opened(whole.item().tokens);
  const keys = cursor.tokens.map(({ key }) => key);
  const isOut = keys.includes("OUT") || keys.includes("OUTPUT");
  const isBoth = keys.includes("INOUT") || (isOut && (keys.includes("IN") || cursor.speaks("tsql")));
  const mode = isBoth ? "INOUT" : isOut ? "OUT" : "IN";
  if (isName(cursor.peek(1))) cursor.takeAny("IN", "OUT", "INOUT", "VARIADIC");
  const isOnlyType = cursor.speaks("postgres", "redshift") && !isName(cursor.peek(1));
  const variable = isOnlyType ? undefined : readVariable(cursor);
  const from = cursor.at;
  cursor.skipTo(DEFAULT_STARTS);
  const type = cursor.spellingFrom(from);
  return { variable, mode, type, initial: cursor.takeAny(...DEFAULT_STARTS) ? readValue(cursor) : undefined };
}

function readParameters(cursor: Cursor): Parameter[] {
  if (cursor.key() === "(") return cursor.bracketed(readParameter);
  if (cursor.key() !== "@") return [];
  // SQL Server needs no brackets, and allows AS before a type.
  let ahead = 1;
  while (cursor.peek(ahead) && cursor.key(ahead) !== "WITH" && (cursor.key(ahead) !== "AS" || cursor.key(ahead - 2) === "@"))
    ahead++;
  const list = cursor.upTo(cursor.at + ahead);
  cursor.at += list.tokens.length;
  return list.list(readParameter);
}

/** Passes all between the parameters and the body, and notes the columns of the result. */
function readOptions(cursor: Cursor, routine: Routine): void {
  for (cursor.skipTo(BODY_STARTS); !cursor.done; cursor.skipTo(BODY_STARTS)) {
    if (cursor.take("RETURNS")) {
      if (cursor.key() === "@") routine.resultTable = readTableName(cursor);
      if (cursor.take("SETOF")) routine.rowType = readTableName(cursor);
      if (!cursor.take("TABLE")) continue;
      if (cursor.key() === "<") {
        const type = [{ ...(cursor.peek(-1) as Token), key: "STRUCT" }, ...cursor.tokens.slice(cursor.at)];
        routine.columns = fieldsOfType(type).map((text) => ({ text, quoted: false }));
      } else if (routine.resultTable) {
        const { resultTable: target } = routine;
        routine.body.push({ kind: "define", target, temporary: true, columns: readDefinitions(cursor), line: target.line });
      } else if (cursor.key() === "(") routine.columns = readColumnList(cursor);
    } else if (cursor.key(-1) === "EXECUTE" || (cursor.key() === "RETURN" && cursor.speaks("oracle"))) cursor.next();
    else return;
  }
}

/** Where a routine looks for its tables, if not where its caller does. */
function ownSchemas(cursor: Cursor, { parts }: TableName): Action[] {
  if (cursor.speaks("mysql")) return parts.length > 1 ? [usingSchema(parts.slice(0, -1))] : [];
  const { head } = cursor;
  const at = head.findIndex(
    ({ key }, index) => key === "SEARCH_PATH" && head[index - 1]?.key === "SET" && head[index + 1]?.key !== "FROM",
  );
  if (at < 0) return [];
  const schemas = [head[at + 2]];
  for (let next = at + 3; head[next]?.key === ","; next += 2) schemas.push(head[next + 1]);
  return [usingPath(schemas.map((token) => (token?.kind === "quoted" ? `"${token.text}"` : token?.text)).join())];
}

function returning(cursor: Cursor, isTable = false): Statement {
  const { line } = cursor;
  return { kind: "return", query: isTable ? readQuery(cursor) : readValue(cursor), line };
}

/** A body in a string is a block, some statements, or in Snowflake one expression. */
function readQuotedBody(cursor: Cursor, routine: Routine, body: Token, language: string): Statement[] {
  const isBlock = /^plpgsql$/i.test(language) || /^(?:\s|--.*\n)*(?:declare|begin|<<)/i.test(body.text);
  const givesValue = routine.isFunction && !cursor.tokens.some(({ key }) => key === "VOID");
  if (isBlock || !routine.isFunction || cursor.speaks("postgres", "redshift"))
    return readEmbedded(cursor, body, { procedural: isBlock || !routine.isFunction, givesValue });
  return readEmbedded(cursor, { ...body, text: `RETURN ${body.text}`, column: body.column - 7 }, { procedural: true });
}

/** What follows CREATE PROCEDURE, FUNCTION or MACRO. A body of several statements is left to follow. */
export function readRoutine(cursor: Cursor, isFunction: boolean): Action[] {
  const { reading } = cursor;
  cursor.take("IF", "NOT", "EXISTS");
  const name = readTableName(cursor);
  const routine: Routine = { kind: "routine", name, isFunction, parameters: readParameters(cursor), columns: [], body: [] };
  routine.body.push(...ownSchemas(cursor, name).map((action) => ({ ...action, line: name.line })));
  if (!isFunction) reading.texts.forgetAll();
  const language = cursor.head.find((_, index, head) => head[index - 1]?.key === "LANGUAGE")?.text ?? "";
  // Hive's macros have no word before their body.
  if (cursor.speaks("hive") && cursor.key(-1) === "(") return [{ ...routine, body: [returning(cursor)] }];
  readOptions(cursor, routine);
  const isExternal = FOREIGN.test(language) || (cursor.speaks("hive", "spark") && cursor.peek(1)?.kind === "string");
  if (isExternal && !isFunction) throw new SqlError(`a procedure in ${language} is not traced`, cursor.line);
  // A function in another language sees only its arguments, and a package may announce a routine before its body.
  if (isExternal || cursor.done) {
    cursor.skipRest();
    return [];
  }
  cursor.takeAny("AS", "IS");
  const body = cursor.peek();
  if (body?.kind === "string") {
    cursor.skipRest();
    return [{ ...routine, body: routine.body.concat(readQuotedBody(cursor, routine, body, language)) }];
  }
  const isBlock = cursor.key() === "BEGIN" || cursor.key() === "DECLARE" || cursor.speaks("oracle");
  if (isFunction && !isBlock) {
    const lambda = cursor.speaks("clickhouse") ? takeLambdaParameters(cursor) : undefined;
    if (lambda) routine.parameters = lambda.map(({ text }) => ({ variable: text.toLowerCase(), mode: "IN" }));
    cursor.take("RETURN");
    routine.body.push(returning(cursor, cursor.take("TABLE")));
    cursor.take("OPTIONS", "(");
    return [routine];
  }
  if (reading.declaring) reading.nestedRoutines++;
  Object.assign(reading, { mark: routine, procedural: true, declaring: cursor.speaks("oracle") });
  return [];
}

/** `CREATE PACKAGE p AS`, after which its declarations and routines follow. */
export function readPackage(cursor: Cursor): Action[] {
  cursor.skipTo(words("AS IS"));
  cursor.next();
  Object.assign(cursor.reading, { procedural: true, declaring: true });
  return [];
}

/** A routine with no declared parameters, as PREPARE makes. */
export function routineNamed(token: Token, parameters: string[], body: Statement[]): Routine {
  return {
    kind: "routine",
    name: { parts: [nameOf(token)], line: token.line },
    isFunction: false,
    parameters: parameters.map((variable) => ({ variable, mode: "IN" })),
    columns: [],
    body,
  };
}
