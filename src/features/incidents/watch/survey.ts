import type { Reading } from "../../../graph/read/reading.js";
import { isOutage, type Store } from "../../../graph/store/store.js";
import { inBatches } from "../../../model/groups.js";
import { type Key, keyOf } from "../../../model/hash.js";
import { type Incident, spreads } from "../../../model/incidents.js";
import type { Micros } from "../../../model/time.js";
import type { DatasetPromises, PromisedSchema } from "../../promises/dataset-promises.js";
import type { Promises } from "../../promises/resolve.js";
import type { Shapes } from "../../reshapes/shapes.js";
import { endOfLifeOf, timelinessOf } from "../deadlines.js";
import { Examiner, unexamined } from "../examine/examine.js";
import { jobsFailedLately } from "../examine/job-failures.js";
import { LEAST_GRACE, type PromisedTimes } from "../rules/lateness.js";
import { Ledger } from "./ledger.js";

/** One round's view of the graph. */
export interface Occasion {
  /** Each reading holds on to all that it has read, so long work takes several. */
  read(through?: Store): Reading;
  promises: Promises | undefined;
  now: Micros;
  /** The graph has every event that was accepted by then. */
  knownUntil: Micros;
}

/** What so few have read is garbage before the collector has had to move it. */
const DATASETS_AT_ONCE = 80;
const SWEPT_IN_A_ROUND = 2000;

function endsOf(promises: DatasetPromises): Micros[] {
  return [endOfLifeOf(promises), ...promises.deprecations.map(({ endOfLife = Infinity }) => endOfLife)];
}

/** Promises are matched anew whenever a dataset arrives, but a contract's own lists stay. */
const columnDigests = new WeakMap<object, Key>();

function digestOf({ promisedIn, columns }: PromisedSchema): string {
  const digest = columnDigests.get(columns) ?? keyOf(columns);
  columnDigests.set(columns, digest);
  return promisedIn + digest;
}

/** Brings the ledger up to date from the store, as far as the evaluator needs it. */
export class Survey {
  readonly ledger = new Ledger();
  promised = new Map<Key, PromisedTimes>();
  /** When a promise next ends by itself. */
  promisesHoldUntil = Infinity;
  /** The datasets that have not been looked at since the worker began to lead. */
  readonly #unswept = new Set<Key>();
  readonly #report: (error: unknown) => void;
  readonly #shapes: Shapes;
  #promises: Promises | undefined;
  #schemas = new Map<Key, string>();
  /** No habit matters before a dataset has been quiet for so long. */
  #leastQuiet = LEAST_GRACE;

  constructor(shapes: Shapes, report: (error: unknown) => void) {
    this.#shapes = shapes;
    this.#report = report;
  }

  get isSweeping(): boolean {
    return this.#unswept.size > 0;
  }

  async begin(read: () => Reading, open: readonly Incident[], now: Micros): Promise<void> {
    const { ledger } = this;
    for await (const { value } of read().rows("listings", { group: "datasets" })) this.#unswept.add(value);
    for (const job of await jobsFailedLately(read, now)) ledger.doubtedJobs.add(job);
    for (const symptom of open.flatMap(({ symptoms }) => symptoms)) {
      if (symptom.endedAt !== undefined || !spreads(symptom)) continue;
      if (symptom.dataset) ledger.doubt(symptom.dataset, ...(symptom.evidence ?? []));
      else if (symptom.job) ledger.doubtedJobs.add(symptom.job);
    }
  }

  /** The datasets that have fallen quiet between two times. */
  quietBetween(from: Micros, to: Micros): Key[] {
    const quiet: Key[] = [];
    for (const [key, { paceHoldsUntil, writes }] of this.ledger.datasets) {
      const at = paceHoldsUntil === undefined ? Infinity : Math.max(paceHoldsUntil, (writes.at(-1) ?? 0) + this.#leastQuiet);
      if (at >= from && at <= to) quiet.push(key);
    }
    return quiet;
  }

  /** Examines what has given cause, what has fallen quiet since `quietFrom`, and the next part of the sweep. */
  async update(occasion: Occasion, quietFrom: Micros): Promise<void> {
    const { ledger } = this;
    const { isReshaped, isCorrected } = ledger;
    ledger.isReshaped = ledger.isCorrected = false;
    const arePromisesNew = this.#takePromises(occasion);
    const jobs = [...ledger.doubtedJobs];
    ledger.doubtedJobs.clear();
    await this.#inParts(occasion, jobs, (examiner, job) => this.#examineJob(examiner, job));
    const troubled = [...(isReshaped || isCorrected ? ledger.suspects : [])].filter((key) => {
      const facts = ledger.datasets.get(key);
      return facts?.mayDrift || (isCorrected && facts?.findings.length);
    });
    const swept = [...this.#unswept].slice(0, SWEPT_IN_A_ROUND);
    const keys = new Set([...ledger.doubted.keys(), ...troubled, ...this.quietBetween(quietFrom, occasion.knownUntil), ...swept]);
    await this.#inParts(occasion, [...keys], (examiner, key) => this.#examine(examiner, key));
    const untraced = [...ledger.untraced];
    ledger.untraced.clear();
    await this.traceAbove(occasion, arePromisesNew ? [...this.promised.keys(), ...untraced] : untraced);
  }

  /** Makes sure that these datasets and all above them are known. False when they were. */
  async traceAbove(occasion: Occasion, starts: Iterable<Key>): Promise<boolean> {
    const { datasets } = this.ledger;
    const sourcesOf = (key: Key): Key[] | undefined => datasets.get(key)?.sources;
    const met = new Set<Key>();
    let hasTraced = false;
    const unknownFrom = (keys: Iterable<Key>): Key[] => {
      const unknown: Key[] = [];
      const stack = [...keys];
      for (let key = stack.pop(); key !== undefined; key = stack.pop()) {
        if (met.has(key)) continue;
        met.add(key);
        const sources = sourcesOf(key);
        if (!sources) unknown.push(key);
        else for (const source of sources) stack.push(source);
      }
      return unknown;
    };
    const above = (keys: Key[]): Key[] => keys.flatMap((key) => sourcesOf(key) ?? []);
    for (let frontier = unknownFrom(starts); frontier.length > 0; frontier = unknownFrom(above(frontier))) {
      hasTraced = true;
      await this.#inParts(occasion, frontier, async (examiner, key) => {
        // Should this fail, the next round tries again.
        this.ledger.untraced.add(key);
        if (!datasets.get(key)?.isExamined) await this.#examine(examiner, key);
        const sources = await examiner.sourcesOf(key);
        this.ledger.put(key, Object.assign(datasets.get(key) ?? unexamined(), { sources }));
        this.ledger.untraced.delete(key);
      });
    }
    return hasTraced;
  }

  /** False when they are as they were. */
  #takePromises({ promises, now }: Occasion): boolean {
    if (promises === this.#promises && now < this.promisesHoldUntil) return false;
    this.#promises = promises;
    const all = [...(promises?.datasets ?? [])];
    const ends = all.flatMap(([, one]) => endsOf(one));
    this.promisesHoldUntil = ends.reduce((first, end) => (end > now ? Math.min(first, end) : first), Infinity);
    this.promised = new Map();
    this.#leastQuiet = LEAST_GRACE;
    const schemas = new Map<Key, string>();
    for (const [key, one] of all) {
      const levels = timelinessOf(one, now);
      const applied = promises?.contractsOf.get(key)?.flatMap(({ document }) => document.applied?.at ?? []) ?? [];
      if (levels.length > 0) this.promised.set(key, { levels, appliedAt: applied.length > 0 ? Math.min(...applied) : undefined });
      for (const level of levels) if ("duration" in level) this.#leastQuiet = Math.min(this.#leastQuiet, level.duration.micros);
      const ended = endsOf(one).filter((end) => end <= now);
      if (one.schemas.length > 0) schemas.set(key, [...one.schemas.map(digestOf), ...ended].join());
    }
    for (const key of [...schemas.keys(), ...this.#schemas.keys()])
      if (schemas.get(key) !== this.#schemas.get(key)) this.ledger.doubt(key);
    this.#schemas = schemas;
    return true;
  }

  async #examineJob(examiner: Examiner, job: Key): Promise<void> {
    const { ledger } = this;
    ledger.watchJob(job);
    const { outputs, failure } = await examiner.examineJob(job);
    for (const output of outputs) ledger.doubt(output);
    if (failure) ledger.jobFailures.set(job, failure);
    else ledger.jobFailures.delete(job);
  }

  async #examine(examiner: Examiner, key: Key): Promise<void> {
    const { ledger } = this;
    const before = ledger.datasets.get(key);
    const evidence = [
      ...(before?.findings.flatMap((finding) => finding.evidence ?? []) ?? []),
      ...(ledger.doubted.get(key) ?? []),
    ];
    ledger.doubted.delete(key);
    this.#unswept.delete(key);
    // Should it fail, it is not tried again until it changes.
    if (before) before.paceHoldsUntil = undefined;
    const [facts] = await Promise.all([examiner.examine(key, evidence), examiner.teach(this.#shapes, key)]);
    ledger.put(key, facts);
  }

  /** A dataset that cannot be examined stays as it was known, and holds up no other. */
  async #inParts(occasion: Occasion, keys: Key[], work: (examiner: Examiner, key: Key) => Promise<void>): Promise<void> {
    const { inHand } = this.ledger;
    for (const part of inBatches(keys, DATASETS_AT_ONCE)) {
      const examiner = new Examiner(occasion.read(), occasion.promises, occasion.now);
      for (const key of part) inHand.add(key);
      const results = await Promise.allSettled(part.map((key) => work(examiner, key)));
      inHand.clear();
      const errors = results.flatMap((result): unknown[] => (result.status === "rejected" ? [result.reason] : []));
      if (errors.some(isOutage)) throw errors.find(isOutage);
      if (errors.length > 0) this.#report(errors[0]);
    }
  }
}
