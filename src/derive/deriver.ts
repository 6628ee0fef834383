import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { deadLetterAddress, WORK_LETTERS } from "../graph/dead-letters.js";
import type { Log } from "../graph/log.js";
import { agendaSize, backlog, GRAPH_GENERATION, GRAPH_REVISION, progressChanges, readProgress } from "../graph/progress.js";
import type { SqlReading } from "../graph/read/reading.js";
import type { Store } from "../graph/store/store.js";
import type { Progress } from "../graph/store/tables.js";
import { agendaOf, entriesIn, workId } from "../graph/work.js";
import type { Key } from "../model/hash.js";
import { parseTime } from "../model/time.js";
import { clearGraph } from "./clear.js";
import type { Crew } from "./crew/crew.js";
import { Draft, MOST_ENTRIES_EMBEDDED } from "./draft.js";
import type { RowChanges } from "./row-changes.js";
import { FLOOD, Step } from "./step.js";
import { type EntriesRead, readEntries, readInParts } from "./tasks/read-entries.js";
import { StepTasks } from "./tasks/step-tasks.js";
import type { RunTask } from "./tasks/task.js";
import { Workshop, type WorkshopParts } from "./tasks/workshop.js";

export const MOST_ENTRIES_IN_A_STEP = 1000;
/** In a flood of events, a step waits this long for more to share its calls to the store. */
const GATHERING_MILLISECONDS = 150;
/** Less content than this waits for the step's own commit. */
const LEAST_SAVED_EARLY = 100;
/** With less work waiting than this share of a step, the next one waits for the commit, and for what arrives meanwhile. */
const LEAST_WORKED_AHEAD = 0.1;

/** Where a step starts from. */
export interface Plan {
  progress: Progress;
  revision: number;
  logSize: number;
}

export interface DeriverOptions {
  /** The workers that share its tasks. */
  crew?: Crew;
  /** How many milliseconds a step waits while none of its tasks ends. Left out, it waits for them all. */
  patience?: number;
  mostEntries?: number;
}

/** What carries over from one step to the next, for as long as nobody else changes the graph. */
interface Series {
  workshop: Workshop;
  run: RunTask;
  revision: number;
  setAside: Set<string>;
  /** How often each activity has been derived since the last new entry. A step that is lost takes its count with it. */
  rounds: Map<Key, number>;
  /** The next step, worked out while the last was committed. Its failure is that step's, and so is kept for it. */
  ahead?: Promise<WorkedOut | undefined>;
  gatherUntil: number;
}

/** A step that is worked out, and not yet committed. */
interface WorkedOut {
  rows: RowChanges;
  next: Progress;
}

/**
 * Makes the graph follow the log, one atomic step at a time. What a step leaves undone is stored with it, so any process
 * can take over. Each commit is guarded by the graph's revision: of two derivers that race, one loses and starts afresh.
 */
export class Deriver {
  readonly #parts: WorkshopParts;
  readonly #options: DeriverOptions;
  readonly #mostEntries: number;
  #series: Series | undefined;

  constructor(store: Store, log: Log, sql: SqlReading, options: DeriverOptions = {}) {
    this.#parts = { store, log, sql };
    this.#options = options;
    this.#mostEntries = options.mostEntries ?? (options.crew ? MOST_ENTRIES_IN_A_STEP : MOST_ENTRIES_EMBEDDED);
  }

  /** False when there was nothing to do. */
  async step(): Promise<boolean> {
    const plan = await this.plan();
    if (plan) await this.carryOut(plan);
    return plan !== undefined;
  }

  /** Nothing, when there is nothing to do. */
  async plan(): Promise<Plan | undefined> {
    const { store, log } = this.#parts;
    const pause = (this.#series?.gatherUntil ?? 0) - performance.now();
    if (pause > 0) await sleep(pause);
    const revision = await store.counter(GRAPH_REVISION);
    const [progress, { size }] = await Promise.all([readProgress(store), log.head()]);
    return backlog(progress, size) > 0 ? { progress, revision, logSize: size } : undefined;
  }

  async carryOut({ progress, revision, logSize }: Plan): Promise<void> {
    const kept = this.#series?.revision === revision ? this.#series : undefined;
    this.#series = undefined;
    if (progress.clearing) return clearGraph(this.#parts.store, progress, revision);
    const series = kept ?? (await this.#begin(progress, revision));
    if (!series) return;
    const step = (await series.ahead) ?? (await this.#workOut(series, progress, logSize));
    const changes = step.rows.all().concat(progressChanges(step.next));
    const committed = series.workshop.commit(changes, { counter: GRAPH_REVISION, expected: revision });
    // An embedded store commits on this very thread. And suspects would be blamed for what fails in the step after them.
    const ahead = this.#options.crew && !progress.suspects ? this.#workAhead(series, step) : undefined;
    await Promise.allSettled([committed, ahead]);
    if (!(await committed)) return;
    const taken = step.next.cursor - progress.cursor;
    const isBehind = logSize - step.next.cursor >= this.#mostEntries / 2 || (await ahead?.catch(() => true));
    const gatherUntil = !isBehind && taken >= FLOOD ? performance.now() + GATHERING_MILLISECONDS : 0;
    this.#series = { ...series, ahead, revision: revision + 1, gatherUntil };
  }

  async #workAhead(series: Series, { rows, next }: WorkedOut): Promise<WorkedOut | undefined> {
    const { size } = await this.#parts.log.head();
    return backlog(next, size) >= LEAST_WORKED_AHEAD * this.#mostEntries ? this.#workOut(series, next, size, rows) : undefined;
  }

  async #workOut(series: Series, progress: Progress, logSize: number, underWay?: RowChanges): Promise<WorkedOut> {
    const { workshop, run, setAside, rounds } = series;
    const tasks = new StepTasks(run, workshop, progress.suspects ? undefined : this.#options.patience);
    const draft = new Draft(this.#parts.store, workshop.memory, progress.naming, tasks, underWay);
    // What fails to be saved early is part of the commit.
    const afterWave = (): void => void workshop.save(LEAST_SAVED_EARLY).catch(() => undefined);
    const step = new Step({ draft, tasks, setAside, rounds, afterWave });
    const next = await (progress.suspects
      ? this.#trySuspects(step, draft, series, progress)
      : this.#advance(step, series, progress, logSize));
    return { rows: draft.rowChanges, next: isRebuilt(progress, next) ? { ...next, rebuildTo: undefined } : next };
  }

  /** Nothing, when the graph has changed since the plan. */
  async #begin({ naming }: Progress, revision: number): Promise<Series | undefined> {
    const { store } = this.#parts;
    const [generation, [letters = []]] = await Promise.all([
      store.counter(GRAPH_GENERATION),
      store.scan("deadLetters", [WORK_LETTERS]),
    ]);
    // The generation may be that of a rebuild which is still emptying the tables, and would remove a part of what is saved.
    if ((await store.counter(GRAPH_REVISION)) !== revision) return undefined;
    const workshop = new Workshop(this.#parts, { id: randomUUID(), naming, generation, entriesInAStep: this.#mostEntries });
    const setAside = new Set(letters.flatMap(({ value }) => (value.work ? workId(value.work) : [])));
    const run = this.#options.crew?.sharing(workshop) ?? workshop.run;
    return { workshop, run, revision, setAside, rounds: new Map(), gatherUntil: 0 };
  }

  async #advance(step: Step, series: Series, progress: Progress, logSize: number): Promise<Progress> {
    const { cursor, agenda } = progress;
    const takesEntries = (await step.resume(agenda)) && cursor < logSize;
    const span = { first: cursor + 1, last: Math.min(logSize, cursor + this.#mostEntries) };
    const read = takesEntries ? await readInParts(series.run, span, this.#options.crew?.size() ?? 1) : undefined;
    if (read || agendaSize(agenda) === 0) series.rounds.clear();
    await step.advance(read);
    return { ...progress, cursor: read?.last ?? cursor, agenda: step.agenda(), purgedBefore: horizonAfter(read, progress) };
  }

  /** Does the first batch of suspects and nothing else. */
  async #trySuspects(step: Step, draft: Draft, { setAside, rounds }: Series, progress: Progress): Promise<Progress> {
    const [batch = [], ...rest] = progress.suspects ?? [];
    // What fails again gets a new letter.
    for (const work of batch) {
      draft.add({
        table: "deadLetters",
        ...deadLetterAddress(work[0] === "entries" ? { entry: work[1] } : { work }),
        value: undefined,
      });
      setAside.delete(workId(work));
    }
    const entries = (await this.#parts.log.entries(entriesIn(batch))).filter((entry) => entry !== undefined);
    const read = readEntries(entries, draft.memory);
    if (entries.length > 0 || agendaSize(progress.agenda) === 0) rounds.clear();
    await step.tryAlone(agendaOf(batch), read);
    draft.followUp.add(progress.agenda);
    const suspects = rest.length > 0 ? rest : undefined;
    return { ...progress, agenda: step.agenda(), purgedBefore: horizonAfter(read, progress), suspects, failures: undefined };
  }
}

/** The latest time before which retention has purged. */
function horizonAfter(read: EntriesRead | undefined, { purgedBefore }: Progress): Progress["purgedBefore"] {
  const horizons = [purgedBefore, ...(read?.purges ?? []).map(({ before }) => parseTime(before))].filter(
    (time) => time !== undefined,
  );
  return horizons.length > 0 ? Math.max(...horizons) : undefined;
}

/** While events keep coming the agenda is never empty, but its rescans, which can take long, do run out. */
function isRebuilt({ cursor, rebuildTo = 0 }: Progress, next: Progress): boolean {
  if (next.suspects) return false;
  return (next.cursor >= rebuildTo && agendaSize(next.agenda) === 0) || (cursor > rebuildTo && next.agenda.rescans.length === 0);
}
