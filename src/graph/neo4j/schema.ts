import neo4j, { type Session } from "neo4j-driver";
import { refuseNewerFormat, STORAGE_FORMAT } from "../store/store.js";

/** The nodes that have a plain label too. */
export const NODE_KINDS = ["dataset", "column", "job", "run"] as const;
export type NodeKind = (typeof NODE_KINDS)[number];

export type Labels = Record<"row" | "derived" | "word" | "counter" | "format" | "lineage" | "unsettled" | NodeKind, string>;

/** Labels cannot be parameters, so the prefix is checked before it goes into any query. */
export function labelsOf(prefix: string): Labels {
  if (!/^([A-Za-z]\w{0,63})?$/.test(prefix)) {
    throw new Error(
      `The label prefix "${prefix}" must start with a letter, and have at most 64 letters, digits and underscores.`,
    );
  }
  return {
    row: `${prefix}HeadwaterRow`,
    derived: `${prefix}HeadwaterDerived`,
    word: `${prefix}HeadwaterWords`,
    counter: `${prefix}HeadwaterCounter`,
    format: `${prefix}HeadwaterFormat`,
    dataset: `${prefix}HeadwaterDataset`,
    column: `${prefix}HeadwaterColumn`,
    job: `${prefix}HeadwaterJob`,
    run: `${prefix}HeadwaterRun`,
    lineage: `${prefix}HeadwaterLineage`,
    unsettled: `${prefix}HeadwaterUnsettled`,
  };
}

/** The second label of a node, such as `Job`, which is for people. Other applications may use it too, so we never go by it. */
export function plainLabel(label: string): string {
  return label.replace(/Headwater(?=(?:Dataset|Column|Job|Run)$)/, "");
}

/** What storage format 2 called it. */
export function formerLabel(label: string): string {
  return label.replace(/(?=(?:Dataset|Column|Job|Run)$)/, "Drawn");
}

/** No later attempt can succeed. */
export class NewerFormatError extends Error {}

/**
 * Creates whatever is missing. It changes nothing in a graph of a newer format.
 * Gives the labels on which others have constraints, which our nodes could break.
 */
export async function setUp(session: Session, labels: Labels, where: string): Promise<Set<string>> {
  const found = await session.run(`MATCH (format:${labels.format}) RETURN max(format.version)`);
  const format = Number(found.records[0]?.get(0) ?? 0);
  try {
    refuseNewerFormat(format, where);
  } catch (error) {
    throw new NewerFormatError((error as Error).message);
  }

  const indexes = await session.run(
    "SHOW INDEXES YIELD name, state, owningConstraint WHERE state = 'ONLINE' RETURN coalesce(owningConstraint, name + ' index')",
  );
  const present = new Set(indexes.records.map((record) => record.get(0)));
  const { column, derived, ...unique } = labels;
  const { word } = labels;
  for (const label of Object.values(unique)) {
    if (!present.has(`${label}_key`)) {
      await session.run(`CREATE CONSTRAINT ${label}_key IF NOT EXISTS FOR (n:${label}) REQUIRE n.key IS UNIQUE`);
    }
  }
  // A constraint nearly doubles the cost of a new node. The lock of its dataset keeps a column unique, and that of the graph's
  // revision a derived row.
  for (const label of [column, derived]) {
    if (present.has(`${label}_lookup index`)) continue;
    await session.run(`CREATE INDEX ${label}_lookup IF NOT EXISTS FOR (n:${label}) ON (n.key)`);
    await session.run("CALL db.awaitIndex($name)", { name: `${label}_lookup` });
  }
  if (!present.has(`${word}_text index`)) {
    await session.run(`CREATE FULLTEXT INDEX ${word}_text IF NOT EXISTS FOR (n:${word}) ON EACH [n.text]
      OPTIONS {indexConfig: {\`fulltext.analyzer\`: 'whitespace', \`fulltext.eventually_consistent\`: false}}`);
    await session.run("CALL db.awaitIndex($name)", { name: `${word}_text` });
  }

  if (format === 1 || format === 2) {
    // Format 1 had the plain labels alone, and its constraints bound everybody's nodes. `claimOldNodes` finds its own.
    for (const kind of NODE_KINDS)
      await session.run(`DROP CONSTRAINT ${(format === 1 ? plainLabel : formerLabel)(labels[kind])}_key IF EXISTS`);
    await session.run(`MATCH (format:${labels.format}) SET format.unclaimed = true`);
  }
  if (format < STORAGE_FORMAT) {
    await session.run(`MERGE (format:${labels.format} {key: 'storage'}) SET format.version = $version`, {
      version: neo4j.int(STORAGE_FORMAT),
    });
  }

  // The indexes that back them can be listed with the permission that we need anyway.
  const constrained = await session.run(
    "SHOW INDEXES YIELD entityType, labelsOrTypes, owningConstraint WHERE entityType = 'NODE' AND owningConstraint IS NOT NULL RETURN labelsOrTypes",
  );
  return new Set(constrained.records.flatMap((record) => record.get(0) as string[]));
}
