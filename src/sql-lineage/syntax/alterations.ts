// Reads ALTER TABLE and ALTER VIEW, one action at a time.
import { words } from "../text.js";
import type { Action, ColumnChange } from "./actions.js";
import { readAssignment } from "./changes.js";
import { readDefinition, readDefinitions, seesConstraint } from "./column-definitions.js";
import { type Cursor, isName } from "./cursor.js";
import { movedRows, readCreate } from "./definitions.js";
import { readClause } from "./expression.js";
import { readColumnList, readTableName } from "./names.js";
import { dismiss, seesNextStatement, skipStatement } from "./passing.js";
import type { Assignment, Clause, TableName } from "./tree.js";

/** Actions that change options, constraints, storage or types, and bring in no data. */
const UPKEEP =
  words(`SET UNSET RESET ALTER MODIFY OWNER ENABLE DISABLE CLUSTER RECLUSTER CLUSTERED COMMENT VALIDATE REPLICA FORCE NO NOT
  CHECK NOCHECK WITH REBUILD REORGANIZE SUSPEND RESUME REFRESH RECOVER TOUCH COMPACT CONCATENATE TRUNCATE ANALYZE OPTIMIZE COMPUTE
  COMPRESS NOCOMPRESS LOGGING NOLOGGING PARALLEL NOPARALLEL SHRINK MOVE SPLIT MERGE COALESCE READ ENGINE AUTO_INCREMENT DEFAULT
  CHARACTER CONVERT ALGORITHM LOCK ORDER FREEZE UNFREEZE CLEAR MATERIALIZE REMOVE WRITE EXECUTE CREATE COMPILE ARCHIVE UNARCHIVE`);
const NO_COLUMN =
  words(`CONSTRAINT INDEX KEY PRIMARY FOREIGN UNIQUE CHECK PARTITION SUBPARTITION PART PROJECTION PERIOD CLUSTERING
  SEARCH ROW ALL FEATURE BRANCH TAG DEFAULT SUPPLEMENTAL DETACHED`);

/** Tokens in one action, where no comma need end it. */
const MAX_ACTION = 60;

/** Passes the rest of one action. */
function skipAction(cursor: Cursor): Action[] {
  while (!cursor.done && cursor.key() !== "," && !(cursor.speaks("tsql") && seesNextStatement(cursor))) cursor.at++;
  return [];
}

function updateOf(target: TableName, set: Assignment[], where?: Clause): Action {
  return { kind: "update", target, subject: { kind: "table", name: target, alias: { columns: [] } }, set, where, order: [] };
}

/** ClickHouse's `UPDATE a = b WHERE c` and `DELETE WHERE c`. */
function readMutation(cursor: Cursor, target: TableName): Action[] {
  const set = cursor.next().key === "UPDATE" ? cursor.list(readAssignment) : [];
  cursor.skipTo(words("WHERE"));
  cursor.expect("WHERE");
  const where = readClause(cursor);
  skipAction(cursor);
  return [updateOf(target, set, where)];
}

/** Passes these words and all before them, if the action has them. */
function takeLater(cursor: Cursor, ...keys: string[]): boolean {
  for (let ahead = 0; ahead < MAX_ACTION && cursor.peek(ahead) && cursor.key(ahead) !== ","; ahead++) {
    if (!keys.every((key, index) => cursor.key(ahead + index) === key)) continue;
    cursor.at += ahead;
    return cursor.take(...keys);
  }
  return false;
}

/** Actions that take rows from another table, or give them to one. */
function takeMove(cursor: Cursor, target: TableName): Action[] | undefined {
  const verb = cursor.key();
  const other = (): TableName => {
    const name = readTableName(cursor);
    skipAction(cursor);
    return name;
  };
  if (cursor.take("SWAP", "WITH")) return [{ kind: "swap", target, to: other() }];
  if (cursor.take("APPEND", "FROM")) return [{ ...movedRows(other(), target, "INSERT"), partitioned: false }];
  if ((verb === "SWITCH" && takeLater(cursor, "TO")) || (verb === "MOVE" && takeLater(cursor, "TO", "TABLE")))
    return [movedRows(target, other(), "INSERT")];
  if (verb === "EXCHANGE" && takeLater(cursor, "WITH", "TABLE")) {
    const table = other();
    // Hive moves a partition into the table, and the others swap.
    if (cursor.speaks("hive", "spark", "databricks")) return [movedRows(table, target, "INSERT")];
    return [movedRows(table, target, "OVERWRITE"), { ...movedRows(target, table, "OVERWRITE"), partitioned: false }];
  }
  if (cursor.speaks("postgres") || cursor.head.some(({ key }) => key === "VALUES" || key === "DEFAULT")) {
    if (cursor.take("ATTACH", "PARTITION")) return [movedRows(other(), target, "INSERT")];
    if (cursor.take("INHERIT")) return [movedRows(target, other(), "INSERT")];
  }
  if ((verb === "REPLACE" || verb === "ATTACH") && cursor.key(1) === "PARTITION" && takeLater(cursor, "FROM"))
    return [movedRows(other(), target, verb === "REPLACE" ? "OVERWRITE" : "INSERT")];
  return undefined;
}

function readAdd(cursor: Cursor, target: TableName): Action[] {
  const saysColumn = cursor.takeAny("COLUMN", "COLUMNS") !== undefined;
  cursor.take("IF", "NOT", "EXISTS");
  if (cursor.key() === "(") {
    const added = readDefinitions(cursor);
    skipAction(cursor);
    return added.length > 0 ? [{ kind: "alter", target, added }] : [];
  }
  if (saysColumn || !(NO_COLUMN.has(cursor.key()) || seesConstraint(cursor)))
    return [{ kind: "alter", target, added: [readDefinition(cursor)] }];
  const from = cursor.at;
  const bringsFiles = cursor.key() === "PARTITION" && takeLater(cursor, "LOCATION");
  skipAction(cursor);
  dismiss(cursor, from);
  return bringsFiles ? [{ kind: "load", target, columns: [] }] : [];
}

function readReshape(cursor: Cursor, target: TableName, verb: string): Action[] {
  const saysColumn = cursor.takeAny("COLUMN", "COLUMNS") !== undefined;
  cursor.take("IF", "EXISTS");
  if (!saysColumn && NO_COLUMN.has(cursor.key())) return skipAction(cursor);
  let changes: ColumnChange[] | undefined;
  if (verb === "DROP" && cursor.key() === "(") changes = readColumnList(cursor).map((from) => ({ from }));
  else if (isName(cursor.peek()) && cursor.key(1) !== ".") {
    const from = cursor.name();
    cursor.take("TO");
    changes = [{ from, to: verb === "DROP" ? undefined : cursor.name() }];
  }
  skipAction(cursor);
  return [changes ? { kind: "reshape", target, changes } : { kind: "alter", target, added: [] }];
}

function readRenaming(cursor: Cursor, target: TableName): Action[] {
  const to = readTableName(cursor);
  // The new name stays in the old one's schema.
  const keepsSchema = to.parts.length === 1 && !cursor.speaks("snowflake", "mysql");
  return [{ kind: "rename", target, to: keepsSchema ? { ...to, parts: [...target.parts.slice(0, -1), ...to.parts] } : to }];
}

/** `last` is the verb before the comma, which a bare name repeats, as in `DROP COLUMN a, b`. */
function readAction(cursor: Cursor, target: TableName, last: string): Action[] {
  const moved = takeMove(cursor, target);
  if (moved) return moved;
  if (cursor.key() === "UPDATE" || cursor.key() === "DELETE") return readMutation(cursor, target);
  if (cursor.take("RENAME", "TO") || cursor.take("RENAME", "AS")) return readRenaming(cursor, target);
  if (cursor.take("SET", "SCHEMA"))
    return [{ kind: "rename", target, to: { parts: [cursor.name(), ...target.parts.slice(-1)], line: target.line } }];
  if (cursor.sees("SET", "LOCATION") || cursor.sees("PARTITION", "(", "SET", "LOCATION"))
    return [...skipAction(cursor), { kind: "load", target, columns: [] }];
  if (cursor.speaks("clickhouse") && cursor.take("MODIFY", "COLUMN")) return readAdd(cursor, target);
  if (cursor.take("REPLACE", "COLUMNS", "(")) return [{ kind: "alter", target, added: [] }];
  const verb = cursor.takeAny("ADD", "DROP", "RENAME", "CHANGE") ?? (UPKEEP.has(cursor.key()) ? cursor.next().key : last);
  if (verb === "ADD") return readAdd(cursor, target);
  if (verb === "DROP" || verb === "RENAME" || verb === "CHANGE") return readReshape(cursor, target, verb);
  if (!UPKEEP.has(verb)) cursor.fail("a change that is traced");
  if (verb !== "ALTER" || !cursor.speaks("postgres", "duckdb", "generic")) return skipAction(cursor);
  // A column that changes its type may be computed anew from others.
  cursor.take("COLUMN");
  const column = cursor.name();
  return takeLater(cursor, "USING")
    ? [updateOf(target, [{ targets: [[column]], value: readClause(cursor) }])]
    : skipAction(cursor);
}

/** What follows ALTER TABLE or ALTER VIEW. */
export function readAlteration(cursor: Cursor, isView: boolean): Action[] {
  cursor.take("IF", "EXISTS");
  cursor.take("ONLY");
  const at = cursor.at;
  const target = readTableName(cursor);
  if (cursor.take("ON", "CLUSTER")) cursor.next();
  if ((isView && /^(?:AS|\(|WITH)$/.test(cursor.key())) || cursor.sees("MODIFY", "QUERY")) {
    cursor.at = at;
    return readCreate(cursor, "VIEW", false);
  }
  const actions: Action[] = [];
  let last = "";
  do {
    const [verb, from] = [cursor.key(), cursor.at];
    actions.push(...readAction(cursor, target, last));
    // With the order unknown, an INSERT by position is a gap.
    const isPlaced = cursor.key(-1) === "FIRST" || cursor.key(-2) === "AFTER";
    if (isPlaced && cursor.at - from > 3 && /^(?:ADD|MODIFY|CHANGE|ALTER)$/.test(verb))
      actions.push({ kind: "alter", target, added: [] });
    if (UPKEEP.has(verb) || /^(?:ADD|DROP|RENAME)$/.test(verb)) last = verb;
  } while (cursor.take(","));
  skipStatement(cursor);
  return actions;
}
