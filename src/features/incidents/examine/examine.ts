import { environmentOfDataset } from "../../../graph/environments.js";
import type { Dataset } from "../../../graph/read/assets.js";
import type { Reading } from "../../../graph/read/reading.js";
import { columnList, describedBy, namesOf } from "../../../graph/store/datasets.js";
import type { Row } from "../../../graph/store/store.js";
import { flowGroup } from "../../../graph/walk/effective-lineage.js";
import { flowsInto } from "../../../graph/walk/flows.js";
import { GraphAt } from "../../../graph/walk/graph-at.js";
import { PRODUCTION } from "../../../model/environments.js";
import type { Key } from "../../../model/hash.js";
import { compareText } from "../../../model/names.js";
import { type DatasetRecord, NO_OUTPUT, type Statement } from "../../../model/records.js";
import { timeOf } from "../../../model/stamp.js";
import type { Micros } from "../../../model/time.js";
import type { DatasetHead } from "../../catalog/kinds.js";
import { VOLUMES_COMPARED, volumesOf, type Written } from "../../changes/volumes.js";
import { timeOfWrite } from "../../changes/writers.js";
import type { Promises } from "../../promises/resolve.js";
import { isRunReading } from "../../reads/reading-runs.js";
import type { Shapes } from "../../reshapes/shapes.js";
import { type DatasetFacts, type Finding, LIFETIME } from "../findings.js";
import { sourcesOf } from "../neighbours.js";
import { failureOf } from "./failures.js";
import { failureWithoutOutput } from "./job-failures.js";
import { brokenContractOf, driftOf, hasChangedLately } from "./schemas.js";
import { failedTestsOf } from "./tests.js";
import { volumeJumpOf } from "./volume.js";
import { freshnessOf, habitOf, newestAmong, WRITES_KEPT, type WriteList, writeLists } from "./writes.js";

/** A dataset's facts, and what tells whether a later change to it calls for another look. */
export interface Examined extends DatasetFacts {
  /** The last volumes of `job`. */
  volumes: Written[];
  /** It has been read from the store, and not only noted from commits. */
  isExamined?: true;
  hasSeveralWriters?: boolean;
  /** It has lately lost a column, or one has changed type. */
  mayDrift?: boolean;
  hasDbtPromises?: boolean;
}

const TOUCHES_SEARCHED = 30;

export const unexamined = (): Examined => ({ isWatched: false, follows: false, writes: [], volumes: [], findings: [] });

/** Without the columns that only an unfinished or failed run has shown. */
function settled(record: DatasetRecord): DatasetRecord {
  const { history } = record;
  return history.at(-1)?.provisional ? { ...record, history: history.filter(({ provisional }) => !provisional) } : record;
}

/** Reads what the graph says of single datasets. Those that are examined together share their calls to the store. */
export class Examiner {
  readonly #reading: Reading;
  readonly #graph: GraphAt;
  readonly #promises: Promises | undefined;
  readonly #now: Micros;

  constructor(reading: Reading, promises: Promises | undefined, now: Micros) {
    this.#reading = reading;
    this.#graph = new GraphAt(reading, { withoutOneOffs: true });
    this.#promises = promises;
    this.#now = now;
  }

  /** `evidence` are the orders of touches to look at, besides the newest. */
  async examine(key: Key, evidence: readonly string[]): Promise<Examined> {
    const [reading, now] = [this.#reading, this.#now];
    const names = await namesOf(reading, key);
    const [record] = names;
    if (!record?.exists || record.members[0] !== key) return { ...unexamined(), isExamined: true };
    const dataset = { key, namespace: record.namespace, name: record.name, record: settled(record) };
    const [environment, lists] = await Promise.all([
      environmentOfDataset(reading, key),
      writeLists(reading, key, VOLUMES_COMPARED + 1),
    ]);
    const writes = newestAmong(lists, WRITES_KEPT);
    const facts: Examined = {
      ...unexamined(),
      ...(await freshnessOf(reading, dataset, writes)),
      isExamined: true,
      isWatched: environment === PRODUCTION && !dataset.record.history.at(-1)?.dropped,
      hasSeveralWriters: record.writer === true,
      hasDbtPromises: describedBy(names).dbtPromises !== undefined,
    };
    if (!facts.isWatched) facts.paceHoldsUntil = undefined;
    else if ((facts.paceHoldsUntil ?? Infinity) <= now)
      Object.assign(facts, await habitOf(reading, key), { paceHoldsUntil: undefined });
    const promised = environment === PRODUCTION ? this.#promises?.datasets.get(key) : undefined;
    const mayHaveDrifted = environment === PRODUCTION && hasChangedLately(dataset.record, now);
    const whole = promised || mayHaveDrifted ? await this.#withColumns(dataset) : undefined;
    const [ofRuns, drift, broken] = await Promise.all([
      facts.isWatched ? this.#examineRuns(facts, key, { writes, lists }, evidence) : undefined,
      whole && mayHaveDrifted ? driftOf(reading, this.#graph, whole, this.#promises, now) : undefined,
      whole && promised && brokenContractOf(reading, whole, promised, facts.writes.at(-1), now),
    ]);
    facts.mayDrift = drift?.changed;
    facts.findings = [ofRuns?.failure, ofRuns?.tests, drift?.finding, ofRuns?.jump, broken]
      .filter((one) => one !== undefined)
      .filter(({ until = Infinity }) => until > now);
    return facts;
  }

  /** The failures of a job show in its outputs, if it has any. */
  async examineJob(job: Key): Promise<{ outputs: Key[]; failure?: Finding }> {
    const flows = await this.#reading.scan("jobFlows", { group: job });
    const outputs = flows.flatMap(({ order }) => (order === NO_OUTPUT ? [] : order));
    const failure = outputs.length === 0 ? await failureWithoutOutput(this.#reading, job) : undefined;
    return { outputs, failure: (failure?.until ?? 0) > this.#now ? failure : undefined };
  }

  sourcesOf(key: Key): Promise<Key[]> {
    return sourcesOf(this.#reading, key);
  }

  /** Tells them of the rows that it has read in any case. */
  async teach(shapes: Shapes, key: Key): Promise<void> {
    const [record, flows] = await Promise.all([this.#reading.get("datasets", key), flowsInto(this.#reading, key)]);
    if (record) shapes.learn(key, record, flows);
  }

  async #withColumns(head: DatasetHead): Promise<Dataset> {
    const state = head.record.history.at(-1);
    return { ...head, state, columns: await columnList(this.#reading, state?.columns) };
  }

  /** It also notes the volumes and the last read in `facts`. */
  async #examineRuns(
    facts: Examined,
    key: Key,
    { writes, lists }: { writes: Statement[]; lists: readonly WriteList[] },
    evidence: readonly string[],
  ): Promise<Record<"failure" | "tests" | "jump", Finding | undefined>> {
    const [reading, now] = [this.#reading, this.#now];
    const touches = await this.#touches(key, evidence);
    const lastWrites = [...new Map(writes.map((write) => [write.job, write])).values()].filter(
      (write) => timeOfWrite(write) > now - LIFETIME,
    );
    const jumpOf = async (write: Statement): ReturnType<typeof volumeJumpOf> => {
      const group = flowGroup(write.job, key);
      const volumes = await volumesOf(reading, key, lists.filter(([row]) => row?.group === group).flat(), touches);
      if (write.job === facts.job) facts.volumes = volumes;
      const isReplaced = writes.some((later) => later.stamp > write.stamp && (later.replaces || later.rebuilds));
      return isReplaced ? undefined : volumeJumpOf(reading, key, write, volumes);
    };
    const [failure, tests, jumps] = await Promise.all([
      failureOf(reading, key, writes, touches),
      failedTestsOf(reading, key, touches, now),
      Promise.all(lastWrites.map(jumpOf)),
    ]);
    const lastRead = touches.findLast(({ value }) => isRunReading(value));
    facts.lastReadAt = lastRead && timeOf(lastRead.order);
    return { failure, tests, jump: jumps.find(Boolean) };
  }

  /** Oldest first. */
  async #touches(group: Key, evidence: readonly string[]): Promise<Row<"touches">[]> {
    const newest = await this.#reading.scan("touches", { group, descending: true, limit: TOUCHES_SEARCHED });
    const buried = [...new Set(evidence)].filter((order) => order < (newest.at(-1)?.order ?? ""));
    const values = await Promise.all(buried.map((order) => this.#reading.get("touches", group, order)));
    const found = buried.flatMap((order, index) => (values[index] ? [{ group, order, value: values[index] }] : []));
    return [...newest, ...found].sort((a, b) => compareText(a.order, b.order));
  }
}
