import { MAX_LENGTH } from "./limits.js";
import { deliveriesByTable } from "./report/outputs.js";
import { folded } from "./resolve/relation.js";
import { Run } from "./resolve/run.js";
import type { Table } from "./resolve/table.js";
import type { ColumnDefinition } from "./syntax/actions.js";
import { readScript } from "./syntax/script.js";
import type { Name } from "./syntax/tree.js";

/** What running SQL does to tables and to its session. Names are as the database stores them, with the parts that the SQL gives. */
export interface SqlEffects {
  reads: string[];
  writes: string[];
  /** Those of `writes` that it makes. */
  creates: string[];
  /** Those that are gone when it ends. */
  drops: string[];
  empties: string[];
  renames: [from: string, to: string][];
  /** The columns that CREATE TABLE and ALTER TABLE give, by table. */
  columns: Map<string, { name: string; type?: string }[]>;
  /** Every lasting table that it names in any way. */
  named: string[];
  /** The temporary tables that it leaves. */
  temporaries: string[];
  /** What its USE or SET leaves chosen. An empty path is the default one. */
  uses?: { database?: string; schemas?: string[] };
  /** Some of it could not be read. */
  isPartial: boolean;
}

const UNREAD: SqlEffects = {
  reads: [],
  writes: [],
  creates: [],
  drops: [],
  empties: [],
  renames: [],
  columns: new Map(),
  named: [],
  temporaries: [],
  isPartial: true,
};

/** `create temp table t as select * from "S".o`, in Snowflake, reads `S.O` and leaves the temporary `T`. It never throws. */
export function sqlEffects(sql: string, dialect?: string): SqlEffects {
  try {
    return sql.length > MAX_LENGTH ? UNREAD : effectsOf(sql, dialect);
  } catch {
    return UNREAD;
  }
}

function effectsOf(sql: string, dialectName: string | undefined): SqlEffects {
  const script = readScript(sql, dialectName);
  const run = new Run(script, []);
  const { catalog, writes, dialect } = run;
  const keys = new Map([...catalog.tables].map(([key, table]) => [table, key]));
  const namesOf = (tables: Iterable<Table | undefined>): string[] =>
    [...tables].flatMap((table) => (table && keys.get(table)) ?? []);
  const stored = (name: Name): string => (dialect.exactTables || dialect.folds === "ignore" ? name.text : folded(name, dialect));
  const typed = (columns: ColumnDefinition[]): { name: string; type?: string }[] =>
    columns.map(({ name, type }) => ({ name: stored(name), type }));
  const effects: SqlEffects = {
    reads: namesOf([...keys.keys()].filter(({ isRead }) => isRead)),
    writes: namesOf(deliveriesByTable(run).keys()),
    creates: namesOf(writes.deliveries.flatMap(({ table, operation }) => (/^(?:CREATE|VIEW)$/.test(operation) ? table : []))),
    drops: namesOf(writes.dropped),
    empties: namesOf(writes.emptied),
    renames: [],
    columns: new Map(),
    named: [...catalog.tables.keys()],
    temporaries: [...catalog.temporaries.values()].map(({ name }) => catalog.keyOf(name)),
    isPartial: run.gaps.length > 0 || run.unsettled.some(({ kind }) => kind === "SQL_NOT_PARSED"),
  };
  for (const statement of script.statements) {
    if (statement.kind === "use" && !statement.endsLocal && !statement.isLocal && (statement.catalog ?? statement.schemas)) {
      const { catalog: database, schemas } = statement;
      effects.uses = {
        ...effects.uses,
        ...(database && { database: stored(database) }),
        ...(schemas && { schemas: schemas.map(stored) }),
      };
    } else if (statement.kind === "rename") {
      const [from = "", to = ""] = [statement.target, statement.to].map((name) => catalog.keyOf(catalog.completed(name, true)));
      if (!effects.named.includes(from)) effects.named.push(from);
      if (effects.drops.includes(from) && effects.writes.includes(to)) effects.renames.push([from, to]);
    } else if (statement.kind === "define" || statement.kind === "alter") {
      const table = catalog.keyOf(catalog.completed(statement.target, true));
      const columns = typed(statement.kind === "define" ? statement.columns : statement.added);
      if (catalog.tables.has(table) && columns.length > 0)
        effects.columns.set(table, [...(effects.columns.get(table) ?? []), ...columns]);
    }
  }
  return effects;
}
