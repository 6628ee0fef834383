import { startStampOf, stateOf } from "../../model/activity.js";
import { type Key, keyOf, keyOfText } from "../../model/hash.js";
import { sortedUnique } from "../../model/names.js";
import type { Activity, Column, DatasetRecord } from "../../model/records.js";
import { timeOf } from "../../model/stamp.js";
import { formatTime } from "../../model/time.js";
import { parseRowId } from "../store/records.js";
import type { Hints, Row } from "../store/store.js";
import { setSchemas } from "./columns.js";
import { byVerb, type Cypher, when } from "./cypher.js";
import { rowKey } from "./rows.js";

/**
 * Each job, dataset and run is one node, with its whole record in `value`. What a record says of others is its node's
 * relationships. `links` is a digest of those, so that a record which keeps them, as most do, costs one property.
 */

export async function putJobs(cypher: Cypher, rows: readonly Row<"jobs">[]): Promise<void> {
  await cypher.eachOf(
    rows.map(({ group, value }) => [group, JSON.stringify(value), value.namespace, value.name]),
    ["key", "value", "namespace", "name"],
    `MERGE (job:${cypher.labels.job} {key: key}) SET job.value = value, job:${cypher.labelled("job")}, job.namespace = namespace, job.name = name`,
  );
}

function columnListOf({ history }: DatasetRecord): Key | undefined {
  const today = history.at(-1);
  return today?.dropped ? undefined : today?.columns;
}

export async function putDatasets(
  cypher: Cypher,
  rows: readonly Row<"datasets">[],
  listsOf: (keys: Key[]) => Promise<(Column[] | undefined)[]>,
): Promise<void> {
  const { dataset } = cypher.labels;
  const linksOf = (record: DatasetRecord): Key => keyOf(record.namespace, record.name, record.members[0], columnListOf(record));
  const [changed = []] = await cypher.eachOf<[Key, boolean][]>(
    rows.map(({ group, value }) => [group, JSON.stringify(value), linksOf(value)]),
    ["key", "value", "links"],
    `MERGE (dataset:${dataset} {key: key}) SET dataset.value = value
     WITH dataset, key, links, dataset.links AS was WHERE was IS NULL OR was <> links
     SET dataset.links = links RETURN collect([key, was IS NOT NULL])`,
  );
  const hadLinks = new Map(changed);
  const relinked = rows.filter(({ group }) => hadLinks.has(group));
  const named = cypher.each(
    relinked.map(({ group, value }) => [group, value.namespace, value.name, value.members[0]]),
    `MATCH (dataset:${dataset} {key: item[0]}) SET dataset:${cypher.labelled("dataset")}, dataset.namespace = item[1], dataset.name = item[2]
     WITH dataset, item CALL (dataset) { MATCH (dataset)-[old:ALIAS_OF]->(:${dataset}) DELETE old }
     ${when("item[3] <> item[0]", `MERGE (main:${dataset} {key: item[3]}) CREATE (dataset)-[:ALIAS_OF]->(main)`)}`,
  );
  const [lists] = await Promise.all([listsOf(relinked.map(({ value }) => columnListOf(value) ?? "")), named]);
  await setSchemas(
    cypher,
    relinked.map(({ group }, index) => ({
      dataset: group,
      columns: lists[index] ?? [],
      hadColumns: hadLinks.get(group) ?? false,
    })),
  );
}

/** A touch's order ends in its role. One of a job has a colon in its group, and a dbt run only describes its exposures. */
function touchedBy({ derived, facts }: Activity, role: "r" | "w"): Key[] {
  const described = new Set(facts.exposures?.[1]?.flatMap(({ exposures }) => exposures.map(({ dataset }) => dataset)));
  const touches = derived.filter((id) => id.startsWith("touches|") && id.endsWith(role) && !id.includes(":"));
  return touches.map((id) => parseRowId(id).group).filter((dataset) => !described.has(dataset));
}

/** An activity that is no run has a node too, but with no plain label and no relationship. */
export async function putActivities(cypher: Cypher, rows: readonly (Row<"activities"> & Hints)[]): Promise<void> {
  const { run, job, dataset } = cypher.labels;
  const link = (type: string, label: string, keys: string): string =>
    `FOREACH (key IN [one IN split(${keys}, ' ') WHERE one <> ''] | MERGE (other:${label} {key: key}) CREATE (run)-[:${type}]->(other))`;
  const others = cypher.each(
    rows.flatMap(({ group, value }) => (value.kind === "run" ? [] : [[group, JSON.stringify(value)]])),
    `MERGE (activity:${run} {key: item[0]}) SET activity.value = item[1]`,
  );
  const sent = [...byVerb(rows.filter(({ value }) => value.kind === "run"))].map(([verb, runs]) =>
    cypher.eachOf(
      runs.map(({ group, value }) => {
        const ends = [value.facts.job?.[1] ?? "", touchedBy(value, "r").join(" "), touchedBy(value, "w").join(" ")];
        const times = [startStampOf(value), value.end?.[0]].map((stamp) => (stamp ? formatTime(timeOf(stamp)) : ""));
        return [group, JSON.stringify(value), value.runId ?? "", stateOf(value), ...times, keyOfText(ends.join()), ...ends];
      }),
      ["runKey", "value", "id", "state", "start", "finish", "links", "job", "reads", "writes"],
      `${verb} (run:${run} {key: runKey}) WITH *, run.links AS was
       SET run:${cypher.labelled("run")}, run.value = value, run.id = nullIf(id, ''), run.state = state, run.startedAt = datetime(start),
         run.endedAt = datetime(nullIf(finish, '')), run.links = links
       WITH run, job, reads, writes, was WHERE was IS NULL OR was <> links
       CALL (run, was) { WITH * WHERE was IS NOT NULL MATCH (run)-[old:RUN_OF|READ|WROTE]->(:${job}|${dataset}) DELETE old }
       ${link("RUN_OF", job, "job")} ${link("READ", dataset, "reads")} ${link("WROTE", dataset, "writes")}`,
    ),
  );
  await Promise.all([others, ...sent]);
}

/** A flow is its job's relationships to one output: it BUILDS that, and STATES the lineages that hold today. */
export async function putFlows(cypher: Cypher, rows: readonly Row<"flows">[]): Promise<void> {
  const { derived, job, dataset, lineage, unsettled } = cypher.labels;
  const [changed = []] = await cypher.eachOf<[job: Key, output: Key, lineages: string, hadAny: boolean][]>(
    rows.map(({ group, order, value }) => {
      const lineages = sortedUnique(value.head?.statements.map((statement) => statement.lineage) ?? []);
      return [rowKey("flows", group, order), JSON.stringify(value), lineages.join(" ")];
    }),
    ["key", "value", "links"],
    `MERGE (flow:${derived} {key: key}) SET flow.value = value
     WITH flow, links, coalesce(flow.links, '') AS was, split(key, ' ') AS address WHERE was <> links
     SET flow.links = links RETURN collect([address[2], address[1], links, was <> ''])`,
  );
  const replaced = new Map<Key, Key[]>();
  for (const [key, output, , hadAny] of changed) if (hadAny && !replaced.get(key)?.push(output)) replaced.set(key, [output]);
  const givenUp = cypher.each(
    [...replaced],
    `MATCH (:${job} {key: item[0]})-[old:STATES|BUILDS|USES]->(other:${lineage}|${dataset}) WHERE old.output IN item[1] DELETE old
     WITH DISTINCT item, other WHERE other:${lineage} SET other:${unsettled}
     WITH item, other MATCH (other)-[old:FEEDS]->(output:${dataset}) WHERE old.jobKey = item[0] AND output.key IN item[1] DELETE old`,
  );
  // A lineage with no output of its own stands between its sources and each output, so that a wide job costs their sum.
  const takenUp = cypher.each(
    changed.flatMap(([key, output, lineages]) => (lineages ? [[key, output, lineages.split(" ")]] : [])),
    `MERGE (job:${job} {key: item[0]}) WITH job, item OPTIONAL MATCH (output:${dataset} {key: item[1]})
     ${when("output IS NOT NULL", "CREATE (job)-[:BUILDS {output: item[1]}]->(output)")}
     WITH job, output, item UNWIND item[2] AS key MATCH (lineage:${lineage} {key: key})
     CREATE (job)-[:STATES {output: item[1]}]->(lineage) SET lineage:${unsettled}
     ${when("output IS NOT NULL AND lineage.output IS NULL", "CREATE (lineage)-[:FEEDS {jobKey: item[0], job: job.name, jobNamespace: job.namespace}]->(output)")}
     WITH job, item, lineage WHERE output IS NULL MATCH (source:${dataset})-[:FEEDS|FED]->(lineage)
     WITH DISTINCT job, item[1] AS output, source CREATE (job)-[:USES {output: output}]->(source)`,
  );
  await Promise.all([givenUp, takenUp]);
}
