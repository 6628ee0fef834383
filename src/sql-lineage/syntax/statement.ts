// Tells what kind a statement is. One that is of no kind named here is a gap.
import { SqlError } from "../limits.js";
import { words } from "../text.js";
import { type Action, NOTHING } from "./actions.js";
import { readAlteration } from "./alterations.js";
import { insertOf, readChange } from "./changes.js";
import { type Cursor, isName } from "./cursor.js";
import { readCreate, readDropOrTruncate, readRename } from "./definitions.js";
import { readDictionary, readFlow, readTableAlias } from "./flows.js";
import { readFromInserts, readInsertAll, takeDirectory } from "./multi-insert.js";
import { readTableName } from "./names.js";
import { dismiss, skipStatement, skipUpkeep } from "./passing.js";
import { readControl } from "./procedures.js";
import { readQueryBody, readWith, skipLocks } from "./query.js";
import { readPackage, readRoutine } from "./routines.js";
import { queryOf } from "./select.js";
import { readSet, readUse, usingCatalog, usingSchema } from "./session.js";
import { sideEffectsOf } from "./side-effects.js";
import type { Token } from "./tokens.js";
import { readCopy, readLoad, readUnload } from "./transfers.js";
import type { Name, Query, With } from "./tree.js";
import { readSubqueries } from "./variables.js";

/** These move no data between tables. */
const UPKEEP = words(`COMMIT ROLLBACK SAVEPOINT SAVE RELEASE START ABORT BT ET ANALYZE ANALYSE VACUUM OPTIMIZE REFRESH LOCK UNLOCK
  RESET UNSET PRAGMA MSCK REPAIR UNCACHE CACHE CLEAR REINDEX CLUSTER CHECKPOINT DISCARD LISTEN NOTIFY UNLISTEN DEALLOCATE CLOSE MOVE WAITFOR
  DBCC INSTALL LOAD ATTACH DETACH ADD LIST GET REMOVE UNDROP FSCK COMPUTE COLLECT INVALIDATE FLUSH KILL REORG SYSTEM CHECK`);
/** These may hold SQL, but never run it. */
const DESCRIPTIONS = words("SHOW DESCRIBE DESC EXPLAIN COMMENT GRANT REVOKE DENY HELP PROMPT WHENEVER SPOOL SUMMARIZE");
/** These write no table, but their messages and conditions may read some. */
const MESSAGES = words("PRINT RAISE RAISERROR THROW SIGNAL RESIGNAL ASSERT");
const CHANGES = words("INSERT UPDATE DELETE MERGE REPLACE UPSERT INS UPD DEL");
const QUERIES = words("SELECT SEL WITH VALUES TABLE FROM PIVOT UNPIVOT (");
/** Objects that hold no rows. */
const EMPTY_OBJECTS = words(`INDEX SCHEMA DATABASE SEQUENCE TYPE ROLE USER STAGE FORMAT WAREHOUSE EXTENSION POLICY CATALOG DOMAIN
  STATISTICS TAG INTEGRATION SECRET SERVER VOLUME NAMESPACE GROUP PUBLICATION SHARE LOGIN TABLESPACE AGGREGATE CAST OPERATOR COLLATION
  CONNECTION LOCATION VARIABLE SESSION SYSTEM PRIVILEGES ACCOUNT LANGUAGE WRAPPER SEARCH MONITOR CREDENTIAL KEY LINK DIRECTORY`);
const OBJECTS = new Set([
  ...EMPTY_OBJECTS,
  ...words(`TABLE VIEW PROCEDURE PROC FUNCTION MACRO PACKAGE TASK PIPE EVENT FLOW STREAM SYNONYM DICTIONARY TRIGGER RULE MODEL ALERT
    SUBSCRIPTION SINK SOURCE PROJECTION AS`),
]);

/** Alone in an Oracle block, another vendor's word such as REFRESH calls a procedure. */
function mayNameProcedure(key: string): boolean {
  return !/^(?:COMMIT|ROLLBACK|NULL|RAISE)$/.test(key);
}

/** Reads one statement, or one piece of a block's control flow. */
export function readStatement(cursor: Cursor): Action[] {
  const isVariable = /^(?::=|=|\.)$/.test(cursor.key(1)) || (cursor.reading.declaring === true && cursor.key() !== "CREATE");
  const isCall =
    (cursor.peek(1) ? cursor.key(1) === "(" && !cursor.peek(2) : mayNameProcedure(cursor.key())) &&
    cursor.reading.procedural &&
    cursor.speaks("oracle") &&
    !QUERIES.has(cursor.key());
  if ((isVariable || isCall) && cursor.key() !== "SELECT") return readControl(cursor);
  if (skipLocks(cursor)) return [];
  if (cursor.take("REPLACE", "PROCEDURE") || cursor.take("REPLACE", "MACRO")) return readRoutine(cursor, false);
  if (cursor.sees("UPDATE", "STATISTICS")) cursor.next();
  else if (QUERIES.has(cursor.key()) || CHANGES.has(cursor.key())) return readData(cursor);
  else return takeWithoutRows(cursor) ?? takeDefinition(cursor) ?? takeTransfer(cursor) ?? readControl(cursor);
  skipStatement(cursor);
  return [];
}

/** `EXPLAIN ANALYZE` runs its statement. */
function takeRunExplanation(cursor: Cursor): boolean {
  if (cursor.key() !== "EXPLAIN") return false;
  const { head } = cursor;
  const options = cursor.key(1) === "(" ? (cursor.peek(1)?.children ?? []) : head.slice(1, 2);
  const runs = ({ key }: Token, index: number): boolean =>
    /^ANALY[SZ]E$/.test(key) && !/^(?:FALSE|OFF)$/.test(options[index + 1]?.key ?? "");
  const writesAt = head.findIndex(({ key }) => CHANGES.has(key) || key === "WITH" || key === "CREATE");
  if (writesAt < 0 || !options.some(runs)) return false;
  cursor.at += writesAt;
  return true;
}

function takeWithoutRows(cursor: Cursor): Action[] | undefined {
  const { at } = cursor;
  const key = cursor.key();
  if (takeRunExplanation(cursor)) return [];
  if (cursor.take("USE") || (cursor.speaks("teradata", "generic") && cursor.take("DATABASE"))) return readUse(cursor);
  if (cursor.take("RESET", "SEARCH_PATH") || cursor.take("RESET", "ALL")) return [{ kind: "use", schemas: [] }];
  if (cursor.take("NULL")) return [NOTHING];
  const goesOn = key === "PRINT" || (key === "RAISE" && /^(?:DEBUG|LOG|INFO|NOTICE|WARNING)$/.test(cursor.key(1)));
  if (MESSAGES.has(key) && cursor.next()) return [...readSubqueries(cursor), ...(goesOn ? [NOTHING] : [])];
  if (cursor.take("REFRESH", "MATERIALIZED", "VIEW")) {
    cursor.take("CONCURRENTLY");
    const target = readTableName(cursor);
    skipStatement(cursor);
    return [{ kind: "refresh", target }];
  }
  const makesView =
    key === "CACHE" && cursor.key(1) !== "SELECT" && cursor.head.some((token) => /^(?:SELECT|AS)$/.test(token.key));
  if (makesView || (key === "LOAD" && /^(?:DATA|XML|TABLE)$/.test(cursor.key(1)))) return undefined;
  if (!UPKEEP.has(key) && !DESCRIPTIONS.has(key)) return undefined;
  if (key === "GRANT" || key === "REVOKE" || key === "DENY") cursor.skipTo(words("TO FROM"));
  if (!cursor.done) cursor.next();
  skipUpkeep(cursor);
  if (DESCRIPTIONS.has(key) || key === "CACHE") dismiss(cursor, at);
  return key === "COMMIT" || key === "ROLLBACK" ? [{ kind: "use", endsLocal: true }] : [];
}

function takeDefinition(cursor: Cursor): Action[] | undefined {
  if (cursor.take("CREATE")) return readCreation(cursor);
  if (cursor.speaks("teradata") && cursor.take("CT")) return readCreate(cursor, "CREATE", false);
  if (cursor.take("ALTER")) return readAlter(cursor);
  if (cursor.take("DROP")) return readDropOrTruncate(cursor, "drop");
  if (cursor.take("TRUNCATE")) return readDropOrTruncate(cursor, "truncate");
  if (cursor.take("RENAME")) return readRename(cursor);
  if (cursor.take("CACHE", "TABLE") || cursor.take("CACHE", "LAZY", "TABLE")) return readCreate(cursor, "VIEW", true);
  if (!cursor.take("EXCHANGE", "TABLES")) return undefined;
  const target = readTableName(cursor);
  cursor.expect("AND");
  const to = readTableName(cursor);
  skipStatement(cursor);
  return [{ kind: "swap", target, to }];
}

function takeTransfer(cursor: Cursor): Action[] | undefined {
  if (cursor.take("COPY")) return readCopy(cursor);
  if (cursor.take("LOAD") || cursor.take("BULK", "INSERT")) return readLoad(cursor);
  if (cursor.take("UNLOAD")) return readUnload(cursor);
  if (cursor.sees("APPLY", "CHANGES") || cursor.sees("AUTO", "CDC")) return [readFlow(cursor)];
  if (!cursor.take("EXPORT", "DATA")) return undefined;
  skipToBody(cursor, "AS");
  return readData(cursor);
}

/** Passes the options of something that runs a statement, which is then read as any other. */
function skipToBody(cursor: Cursor, keyword: string): Action[] {
  do cursor.skipTo(words(keyword));
  while (cursor.key(-1) === "EXECUTE" && cursor.next());
  cursor.expect(keyword);
  return [];
}

/** The kind of object that CREATE or ALTER names, after any modifiers. */
function readObjectKind(cursor: Cursor): string {
  // The word may be a value, as in `DEFINER = user`, or a modifier, as in `TABLE FUNCTION`.
  const isEarly = (): boolean =>
    cursor.key(-1) === "=" || (/^(?:TABLE|FUNCTION|TRIGGER)$/.test(cursor.key(1)) && isName(cursor.peek(2)));
  do cursor.skipTo(OBJECTS);
  while (!cursor.done && isEarly() && cursor.next());
  return cursor.done ? cursor.fail("a kind of object that is traced") : cursor.next().key;
}

function readCreation(cursor: Cursor): Action[] {
  const from = cursor.at;
  const object = readObjectKind(cursor);
  const modifiers = cursor.tokens.slice(from, cursor.at).map(({ key }) => key);
  const temporary = modifiers.some((key) => key === "TEMP" || key === "TEMPORARY" || key === "VOLATILE");
  if (object === "TABLE" || object === "VIEW")
    return readCreate(cursor, object === "TABLE" || modifiers.includes("MATERIALIZED") ? "CREATE" : "VIEW", temporary, modifiers);
  if (object === "PROC" || object === "PROCEDURE") return readRoutine(cursor, false);
  if (object === "FUNCTION" || object === "MACRO")
    return readRoutine(cursor, object === "FUNCTION" || !cursor.speaks("teradata"));
  if (object === "PACKAGE") return readPackage(cursor);
  if (object === "SYNONYM" || object === "STREAM") return readTableAlias(cursor);
  if (object === "DICTIONARY") return readDictionary(cursor);
  if (object === "TASK" || object === "PIPE" || object === "EVENT") return skipToBody(cursor, object === "EVENT" ? "DO" : "AS");
  if (object === "FLOW") return [...skipToBody(cursor, "AS"), readFlow(cursor)];
  if (!EMPTY_OBJECTS.has(object) || modifiers.includes("JOIN")) throw new SqlError(`CREATE ${object} is not traced`, cursor.line);
  const isPlace = (object === "SCHEMA" || object === "DATABASE") && cursor.speaks("snowflake");
  // Snowflake goes on in the schema or database that it has just made.
  const parts = isPlace && isName(cursor.peek()) && !/^(?:IF|ROLE)$/.test(cursor.key()) ? cursor.dottedName() : [];
  skipOptions(cursor, object);
  return parts.length === 0 ? [] : [object === "SCHEMA" ? usingSchema(parts) : usingCatalog(parts[0] as Name, cursor)];
}

/** A schema or database may be made as a copy of another, or with views in it. */
function skipOptions(cursor: Cursor, object: string): void {
  const from = cursor.at;
  skipStatement(cursor);
  if (object !== "SCHEMA" && object !== "DATABASE") dismiss(cursor, from);
}

function readAlter(cursor: Cursor): Action[] {
  const { at } = cursor;
  const object = readObjectKind(cursor);
  if (object === "TABLE" || object === "VIEW") return readAlteration(cursor, object === "VIEW");
  if (object === "SESSION" && cursor.sees("SET", "CURRENT_SCHEMA") && cursor.next()) return readSet(cursor);
  if (cursor.speaks("tsql") && /^(?:PROC|PROCEDURE|FUNCTION|TRIGGER)$/.test(object)) {
    cursor.at = at;
    return readCreation(cursor);
  }
  if (object === "TASK" && cursor.head.some(({ key }) => key === "AS")) return skipToBody(cursor, "AS");
  const movesTables = cursor.head.slice(0, 8).some(({ key }) => key === "SWAP" || key === "RENAME" || key === "TRANSFER");
  if (movesTables && (object === "SCHEMA" || object === "DATABASE")) return readSchemaChange(cursor);
  skipOptions(cursor, object);
  return [];
}

/** SQL Server's `ALTER SCHEMA s TRANSFER t` moves one table. Other changes move tables that the text does not name. */
function readSchemaChange(cursor: Cursor): Action[] {
  const schema = cursor.name();
  if (!cursor.take("TRANSFER"))
    throw new SqlError("the tables of a schema that is renamed or swapped are not known", cursor.line);
  cursor.take("OBJECT", "::");
  const target = readTableName(cursor);
  return [{ kind: "rename", target, to: { parts: [schema, ...target.parts.slice(-1)], line: target.line } }];
}

function under(common: With | undefined, action: Action): Action {
  if (!common) return action;
  if (action.kind === "insert" || action.kind === "update" || action.kind === "merge") return { ...action, with: common };
  return "query" in action && action.query ? { ...action, query: { ...queryOf(action.query), with: common } } : action;
}

function readData(cursor: Cursor): Action[] {
  // Trino defines functions for one query.
  if (cursor.key(3) === "(" && cursor.key(4) === "RETURNS" && cursor.take("WITH", "FUNCTION")) {
    const routines = readRoutine(cursor, true);
    while (cursor.take(",", "FUNCTION")) routines.push(...readRoutine(cursor, true));
    return [...routines, ...readData(cursor)];
  }
  const common = readWith(cursor);
  const { line } = cursor;
  const actions = readDataBody(cursor).map((action) => under(common, action));
  return cursor.reading.assignsInline ? [{ kind: "loop", body: actions.map((action) => ({ ...action, line })) }] : actions;
}

function readDataBody(cursor: Cursor): Action[] {
  if (cursor.key() === "FROM" && cursor.tokens.some(({ key }) => key === "INSERT")) return readFromInserts(cursor);
  const ahead = cursor.key(1) === "OVERWRITE" ? 2 : 1;
  if (cursor.key() === "INSERT" && /^(?:ALL|FIRST)$/.test(cursor.key(ahead)) && /^(?:INTO|WHEN)$/.test(cursor.key(ahead + 1))) {
    cursor.at += ahead + 1;
    return readInsertAll(cursor, cursor.key(-1) === "FIRST", ahead === 2 ? "OVERWRITE" : "INSERT");
  }
  if (cursor.take("REPLACE", "TABLE")) return readCreate(cursor, "CREATE", false);
  if (cursor.take("REPLACE", "VIEW")) return readCreate(cursor, "VIEW", false);
  if (cursor.take("REPLACE", "RECURSIVE", "VIEW")) return readCreate(cursor, "VIEW", false, ["RECURSIVE"]);
  if (!takeDirectory(cursor) && CHANGES.has(cursor.key())) {
    const change = readChange(cursor);
    // Teradata's upsert.
    return cursor.speaks("teradata") && cursor.take("ELSE") ? [change, readChange(cursor)] : [change];
  }
  return deliveredAs(readQueryBody(cursor), cursor);
}

/** Where the rows of a query that is a statement go. */
function deliveredAs(query: Query, cursor: Cursor): Action[] {
  const { into, procedural } = cursor.reading;
  if (into && "table" in into) return [{ ...insertOf(into.table, "CREATE", query), temporary: into.temporary }];
  // In SQL Server a SELECT that finds no row leaves its variables as they were.
  const mayFindNone = cursor.speaks("tsql") && query.body.kind === "select" && query.body.filters.length > 0;
  if (into)
    return [{ kind: "assign", places: into.places.map((place) => ({ ...place, adds: place.adds || mayFindNone })), query }];
  const effects =
    cursor.speaks("postgres", "redshift", "generic") && !cursor.reading.givesValue ? sideEffectsOf(query, false) : undefined;
  return (
    effects ?? [{ kind: "result", query, isDiscarded: procedural && !cursor.speaks("tsql", "bigquery", "mysql", "teradata") }]
  );
}
