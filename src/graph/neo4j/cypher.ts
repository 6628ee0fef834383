import { randomUUID } from "node:crypto";
import { groupedBy } from "../../model/groups.js";
import type { Hints } from "../store/store.js";
import type { Run } from "./connection.js";
import { type Labels, type NodeKind, plainLabel } from "./schema.js";

/** Takes the lock of node `n`, and changes nothing. */
export const LOCK = "SET n.lock = true REMOVE n.lock";

const DELETES_AT_ONCE = 10_000;

/** What each part of the adapter runs its statements through, inside a transaction or outside. */
export class Cypher {
  constructor(
    readonly run: Run,
    readonly labels: Labels,
    /** Labels on which others have constraints. */
    private readonly constrained: ReadonlySet<string> = new Set(),
  ) {}

  /** Runs `cypher` with each of `items` as `item`, and gives the first field of each record. */
  async each<Field>(items: readonly unknown[], cypher: string): Promise<Field[]> {
    return items.length > 0 ? this.run<Field>(`UNWIND $items AS item ${cypher}`, { items }) : [];
  }

  /** The same for many rows of texts, whose fields it binds to `names`. */
  async eachOf<Field>(rows: readonly (readonly string[])[], names: readonly string[], cypher: string): Promise<Field[]> {
    return rows.length > 0 ? this.run<Field>(`${eachRow("$rows", names)} ${cypher}`, { rows: asText(rows) }) : [];
  }

  /** Both labels of a node, as they follow its variable in SET. */
  labelled(kind: NodeKind): string {
    const own = this.labels[kind];
    return this.constrained.has(plainLabel(own)) ? own : `${own}:${plainLabel(own)}`;
  }

  /** Deletes what `pattern` binds to `x`, in transactions of bounded size. */
  async deleteAll(pattern: string, parameters?: Record<string, unknown>): Promise<void> {
    const cypher = `MATCH ${pattern} WITH x LIMIT ${DELETES_AT_ONCE} DETACH DELETE x RETURN count(*)`;
    while ((await this.run<number>(cypher, parameters))[0] === DELETES_AT_ONCE);
  }
}

/** Does an update only for the rows where a condition holds, and keeps all rows. */
export function when(condition: string, update: string): string {
  return `FOREACH (_ IN CASE WHEN ${condition} THEN [1] ELSE [] END | ${update})`;
}

/** Looking for a node first takes half as long again, so the rows that are known to be new get a statement of their own. */
export function byVerb<Item extends Hints>(items: readonly Item[]): Map<"CREATE" | "MERGE", Item[]> {
  return groupedBy(items, ({ isNew }) => (isNew ? "CREATE" : "MERGE"));
}

/** Rows of equal width as one parameter, for `eachRow`. The driver packs one long text many times as fast as its parts. */
export function asText(rows: readonly (readonly (string | number)[])[]): { text: string; separator: string } {
  const fields: (string | number)[] = [];
  let separator = "\x1f";
  for (const row of rows)
    for (const field of row) {
      if (typeof field === "string" && field.includes(separator)) separator = randomUUID();
      fields.push(field);
    }
  return { text: fields.join(separator), separator };
}

/** Binds these names to the fields of each row of `source`, which `asText` made, as texts, and `row` to its place. It keeps the variables `kept`. */
export function eachRow(source: string, names: readonly string[], kept: readonly string[] = []): string {
  const bound = [...kept, "row", ...names.map((name, index) => `fields[row * ${names.length} + ${index}] AS ${name}`)];
  return `WITH ${[...kept, `split(${source}.text, ${source}.separator) AS fields`].join(", ")}
    UNWIND range(0, size(fields) / ${names.length} - 1) AS row WITH ${bound.join(", ")}`;
}
