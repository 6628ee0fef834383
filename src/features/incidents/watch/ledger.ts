import { isDatasetGroup } from "../../../derive/lineage/job-sources.js";
import { ALL_RUNS, FAILED_RUNS, FAILURES } from "../../../graph/store/listings.js";
import type { Change } from "../../../graph/store/store.js";
import { flowOfGroup } from "../../../graph/walk/effective-lineage.js";
import type { Key } from "../../../model/hash.js";
import { JOINED_RUNS } from "../../../model/observed.js";
import { once } from "../../../model/once.js";
import { NO_OUTPUT, type Statement, type Touch } from "../../../model/records.js";
import { timeOf } from "../../../model/stamp.js";
import { type Micros, now } from "../../../model/time.js";
import { isFailure } from "../../changes/run-changes.js";
import { departsFrom, isAlike, VOLUMES_COMPARED, volumeOf } from "../../changes/volumes.js";
import { isRunReading } from "../../reads/reading-runs.js";
import type { Reshaping } from "../../reshapes/shapes.js";
import { type Examined, unexamined } from "../examine/examine.js";
import { hasChangedLately } from "../examine/schemas.js";
import { paceHoldsUntil, WRITES_KEPT } from "../examine/writes.js";
import { type Finding, LIFETIME } from "../findings.js";

const LISTS_OF_RUNS = new Set([ALL_RUNS, FAILED_RUNS, FAILURES, JOINED_RUNS]);
const MOST_EVIDENCE = 200;

/** Adds to a list, oldest first, that keeps the newest so many. It is done for every run, so the list is changed in place. */
function withNewest<Item>(list: Item[], item: Item, timeOfItem: (item: Item) => Micros, most: number): Item[] {
  list.splice(list.findLastIndex((one) => timeOfItem(one) <= timeOfItem(item)) + 1, 0, item);
  if (list.length > most) list.shift();
  return list;
}

/**
 * What is known of each dataset, kept in step with the graph's commits. A run that went as usual is noted from the commit alone.
 * Only a dataset that gives cause is read from the store again.
 */
export class Ledger {
  readonly datasets = new Map<Key, Examined>();
  /** Those that have findings or a habit. */
  readonly suspects = new Set<Key>();
  /** To be examined, each with the orders of the touches that gave cause. */
  readonly doubted = new Map<Key, string[]>();
  /** The jobs that are to be examined, or whose outputs are. */
  readonly doubtedJobs = new Set<Key>();
  /** Those whose sources were known, and are to be traced again. */
  readonly untraced = new Set<Key>();
  /** Being examined. What is noted of them meanwhile would be lost. */
  readonly inHand = new Set<Key>();
  /** The jobs of the runs that have failed, and are not made good. */
  #failedJobs = new Set<Key | undefined>();
  /** By job: the failures of those with no known output. */
  readonly jobFailures = new Map<Key, Finding>();
  /** By the run of each of those: its job. */
  #failedParents: ReadonlyMap<Key | undefined, Key> = new Map();
  /** Lineage, names, columns or tags have changed. */
  isReshaped = true;
  /** Something was declared or corrected, which may end any finding. */
  isCorrected = true;
  /** Something has changed that the evaluator goes by. */
  hasNews = true;
  hasDbtPromises = false;
  /** The datasets that are late in an open incident. */
  late: ReadonlySet<Key | undefined> = new Set();

  doubt(key: Key, ...evidence: string[]): void {
    const known = once(this.doubted, key, () => []);
    for (const order of evidence) if (known.push(order) > MOST_EVIDENCE) known.shift();
  }

  put(key: Key, facts: Examined): void {
    if (!facts.sources && this.datasets.get(key)?.sources) this.untraced.add(key);
    this.datasets.set(key, facts);
    if (facts.findings.length > 0 || facts.habit || facts.mayDrift) this.suspects.add(key);
    else this.suspects.delete(key);
    this.hasNews ||= facts.hasDbtPromises === true && !this.hasDbtPromises;
    this.hasDbtPromises ||= facts.hasDbtPromises === true;
  }

  /** Its next run may come before the round has ended. */
  watchJob(job: Key): void {
    this.#failedJobs.add(job);
  }

  /** Says whose next runs matter, after the findings have changed. */
  watchFailures(): void {
    const findings = [...this.suspects].flatMap((key) => this.datasets.get(key)?.findings ?? []);
    this.#failedJobs = new Set([
      ...this.jobFailures.keys(),
      ...findings.flatMap(({ kind, job }) => (kind === "RUN_FAILED" ? job : [])),
    ]);
    this.#failedParents = new Map([...this.jobFailures].map(([job, { activity }]) => [activity, job]));
  }

  note(change: Change): void {
    const { table, group, order, value } = change;
    if (table === "touches") {
      if (value && isDatasetGroup(group)) this.#noteTouch(group, order, value);
    } else if (table === "statements" || table === "bareWrites") this.#noteWrite(flowOfGroup(group), order, value);
    else if (table === "jobRuns") {
      if (!LISTS_OF_RUNS.has(group) && (isFailure(value?.state) || this.#failedJobs.has(group))) this.doubtedJobs.add(group);
    } else if (table === "children") {
      const job = this.#failedParents.get(group);
      if (job) this.doubtedJobs.add(job);
    } else if (table === "declarations") {
      this.doubtedJobs.add(group);
      this.isCorrected = true;
    } else if (table === "corrections") this.isCorrected = true;
    else if (table === "readSources") for (const [key, { knownUntil }] of this.datasets) if (knownUntil) this.doubt(key);
  }

  noteReshaping({ records, flows, strays, unsettled }: Reshaping): void {
    for (const { output } of [...flows, ...strays]) this.#forgetSources(output, this.#factsOf(output));
    for (const output of unsettled) this.#forgetSources(output, this.#factsOf(output));
    for (const { key, record } of records) {
      if (this.#factsOf(key).isExamined || (record && hasChangedLately(record, now()))) this.doubt(key);
      this.hasDbtPromises ||= Boolean(record?.about.dbtPromises?.[1]);
    }
    this.isReshaped ||= records.length + flows.length + strays.length > 0;
  }

  #factsOf(key: Key): Examined {
    if (this.inHand.has(key)) this.doubt(key);
    return once(this.datasets, key, unexamined);
  }

  #noteTouch(key: Key, order: string, touch: Touch): void {
    const { role, state, assertions, job } = touch;
    const facts = this.#factsOf(key);
    const isTroubled = facts.findings.length > 0;
    if (isRunReading(touch)) {
      facts.lastReadAt = Math.max(facts.lastReadAt ?? -Infinity, timeOf(order));
      this.hasNews ||= facts.habit !== undefined;
    }
    const hasFailed = (role === "write" && isFailure(state)) || assertions?.some(({ success }) => !success);
    if (hasFailed || (assertions && (isTroubled || this.doubted.has(key)))) this.doubt(key, order);
    else if (role === "read" ? facts.mayDrift : isTroubled) this.doubt(key);

    const volume = volumeOf(order, touch);
    const last = facts.volumes.at(-1);
    if (!volume || (volume.at === last?.at && volume.rowCount === last.rowCount)) return;
    const volumes = withNewest(facts.volumes, volume, ({ at }) => at, VOLUMES_COMPARED + 1);
    const newest = volumes.at(-1) ?? volume;
    const isMixed = facts.hasSeveralWriters || (facts.job ?? job) !== job;
    const isSteady = !isMixed && volumes.every(({ rowCount }) => isAlike(newest.rowCount, rowCount));
    if (isSteady || newest.at <= now() - LIFETIME) return;
    if (isMixed || departsFrom(volumes.slice(0, -1), newest.rowCount) !== undefined) this.doubt(key);
  }

  #noteWrite([job, key]: [Key, Key], order: string, write: Statement | undefined): void {
    if (key === NO_OUTPUT) return;
    const facts = this.#factsOf(key);
    const time = timeOf(order);
    const isKnown = facts.writes.includes(time);
    if (write ? write.streaming || write.observed || facts.follows !== (write.view === true) : isKnown) this.doubt(key);
    if (!write || isKnown) return;
    // The write may be an old one, after which it is as late as it was.
    if (this.late.has(key)) this.doubt(key);
    facts.hasSeveralWriters ||= (facts.job ?? job) !== job;
    withNewest(facts.writes, time, Number, WRITES_KEPT);
    if (time === facts.writes.at(-1)) facts.job = job;
    // A write that keeps the pace only puts deadlines off, and the evaluator will look again at the old ones.
    const mayMatter = this.late.size > 0 || facts.paceHoldsUntil === undefined || facts.hasSeveralWriters === true;
    this.hasNews ||= (facts.sources !== undefined && mayMatter) || facts.habit !== undefined;
    facts.habit = undefined;
    facts.paceHoldsUntil = facts.follows ? undefined : paceHoldsUntil(facts.writes);
    // One of its jobs may have taken over from another by now.
    if (facts.hasSeveralWriters) this.#forgetSources(key, facts);
  }

  #forgetSources(key: Key, facts: Examined): void {
    if (facts.sources) this.untraced.add(key);
    facts.sources = undefined;
  }
}
