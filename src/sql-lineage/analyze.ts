import { LRUCache } from "lru-cache";
import { dialectNamed } from "./dialects.js";
import { MAX_LENGTH, reasonOf, SqlError } from "./limits.js";
import { joinsOf } from "./report/joins.js";
import { definesColumns, deliveriesByTable, reportOf, tablesBehindUnknown, tablesRead } from "./report/outputs.js";
import { Run } from "./resolve/run.js";
import type { Table } from "./resolve/table.js";
import { slipsIn } from "./strict/slips.js";
import { readScript, type Script } from "./syntax/script.js";
import type { SqlAnalysis, SqlOptions, SqlTables } from "./types.js";

/** A caller often asks for a text's tables, looks up their schemas, and then asks for its lineage. More would only burden the collector. */
const scripts = new LRUCache<string, Script>({ max: 2, maxSize: MAX_LENGTH + 100, sizeCalculation: (_, key) => key.length });

function scriptOf(sql: string, dialect: string | undefined): Script {
  if (typeof sql !== "string") throw new SqlError("it is not a string");
  if (sql.length > MAX_LENGTH) throw new SqlError(`it is longer than the limit of ${MAX_LENGTH} characters`);
  const key = `${dialectNamed(dialect)} ${sql}`;
  const script = scripts.get(key) ?? readScript(sql, dialect);
  scripts.set(key, script);
  return script;
}

/** The column lineage of a statement or a script. It never throws: whatever cannot be worked out is a gap. */
export function analyzeSql(sql: string, options: SqlOptions = {}): SqlAnalysis {
  try {
    const script = scriptOf(sql, options.dialect);
    const blind = new Run(script, []);
    const { schemas = [], strict = false } = options;
    const run = schemas.length > 0 || strict ? new Run(script, schemas, strict) : blind;
    const analysis = reportOf(run, blind);
    if (options.joins) analysis.joins = joinsOf(run);
    return strict ? { ...analysis, findings: [...slipsIn(sql, script), ...analysis.findings] } : analysis;
  } catch (error) {
    const message = `The SQL could not be analysed: ${reasonOf(error)}.`;
    return {
      outputs: [],
      edges: [],
      tables: [],
      namedColumns: [],
      gaps: [{ kind: "SQL_NOT_PARSED", message, reach: "everything", fromTables: [] }],
      findings: [],
    };
  }
}

/** The real tables that SQL reads and writes. SQL that cannot be read has none; `analyzeSql` says why. */
export function sqlTables(sql: string, dialect?: string): SqlTables {
  try {
    const run = new Run(scriptOf(sql, dialect), []);
    const outputs = [...deliveriesByTable(run)];
    const writes = outputs.flatMap(([table]) => table?.name ?? []);
    const fills = outputs.flatMap(([table, deliveries]) => (table && !deliveries.every(definesColumns) ? table.name : []));
    const stars = outputs
      .map(([table, deliveries]): [string | null, string[]] => [table?.name ?? null, tablesBehindUnknown(deliveries)])
      .filter(([, tables]) => tables.length > 0);
    const surely = (tables: Set<Table>): string[] => (run.gaps.length === 0 ? [...tables].map(({ name }) => name) : []);
    const [drops, empties] = [surely(run.writes.dropped), surely(run.writes.emptied)];
    return {
      reads: tablesRead(run),
      writes,
      ...(drops.length > 0 && { drops }),
      ...(empties.length > 0 && { empties }),
      ...(fills.length > 0 && { fills }),
      ...(run.writes.edits.length > 0 && { edits: run.writes.edits }),
      ...(stars.length > 0 && { stars }),
    };
  } catch {
    return { reads: [], writes: [] };
  }
}
