import { ALL_RUNS, FAILED_RUNS, FAILURES } from "../../graph/store/listings.js";
import type { Change } from "../../graph/store/store.js";
import { flowGroup } from "../../graph/walk/effective-lineage.js";
import { runOf, startStampOf, stateOf } from "../../model/activity.js";
import { type Key, keyOf } from "../../model/hash.js";
import type { Name } from "../../model/names.js";
import {
  type Activity,
  type Child,
  type DatasetUse,
  type Declaration,
  NO_JOB_PREFIX,
  NO_OUTPUT,
  type Statement,
  type Touch,
} from "../../model/records.js";
import { currentValues, type Stamp, timeOf } from "../../model/stamp.js";
import { inputObservation, type Outcome } from "../lineage/outcomes.js";
import type { MergedEvent } from "./merged-event.js";

const REPLACING = new Set(["OVERWRITE", "CREATE", "TRUNCATE", "RENAME"]);

/** When an activity's writes count: a streaming run's from its start, any other's from its end. */
export function effectStamp(activity: Activity): Stamp {
  const streaming = activity.facts.mode?.[1] === "streaming";
  return streaming || !activity.end ? startStampOf(activity) : activity.end[0];
}

/** At one stamp, reading comes before writing. */
export function touchOrder(stamp: Stamp, role: Touch["role"]): string {
  return stamp + (role === "read" ? "r" : role === "retire" ? "s" : "w");
}

export function versionGroup(dataset: Key, version: string): Key {
  return keyOf(dataset, version);
}

/** Every row that follows from one activity. `leftToDescendants` are the outputs for which a run below it speaks. Pure. */
export function rowsOf(
  key: Key,
  activity: Activity,
  merged: MergedEvent,
  outcomes: readonly Outcome[],
  guesses: ReadonlyMap<Key, Name>,
  leftToDescendants: ReadonlySet<Key>,
): Change[] {
  const rows = new ActivityRows(
    key,
    activity,
    merged,
    guesses,
    outcomes.filter(({ output }) => !leftToDescendants.has(output)),
  );
  return [...rows.touches(outcomes), ...(activity.kind === "run" ? rows.ofRun(outcomes) : rows.ofDeclaration())];
}

class ActivityRows {
  readonly #key: Key;
  readonly #activity: Activity;
  readonly #merged: MergedEvent;
  readonly #guesses: ReadonlyMap<Key, Name>;
  readonly #own: readonly Outcome[];
  readonly #job: Key;
  readonly #start: Stamp;
  readonly #effect: Stamp;
  readonly #streaming: boolean;
  /** It took effect: it completed, or it streams, or it is no run. */
  readonly #counts: boolean;

  constructor(key: Key, activity: Activity, merged: MergedEvent, guesses: ReadonlyMap<Key, Name>, own: readonly Outcome[]) {
    this.#key = key;
    this.#activity = activity;
    this.#merged = merged;
    this.#guesses = guesses;
    this.#own = own;
    this.#job = activity.facts.job?.[1] ?? `${NO_JOB_PREFIX}${[...merged.outputs.keys()][0]}`;
    this.#start = startStampOf(activity);
    this.#effect = effectStamp(activity);
    this.#streaming = activity.kind === "run" && activity.facts.mode?.[1] === "streaming";
    this.#counts = activity.kind !== "run" || this.#streaming || stateOf(activity) === "COMPLETED";
  }

  *touches(outcomes: readonly Outcome[]): Generator<Change> {
    const { inputs, outputs } = this.#merged;
    const readBy = new Map([...inputs.keys()].map((dataset): [Key, Key[]] => [dataset, []]));
    for (const [lineage, sources] of new Map(outcomes.map((outcome) => [outcome.lineage, outcome.sources]))) {
      for (const source of sources) {
        const lineages = readBy.get(source) ?? [];
        lineages.push(lineage);
        readBy.set(source, lineages);
      }
    }
    for (const [dataset, lineages] of readBy) {
      const use = inputs.get(dataset) ?? {};
      yield this.#touch(dataset, "read", use, { lineages, observation: inputObservation(use) });
    }
    const role = this.#activity.kind === "dataset" ? "describe" : "write";
    const startedAt = timeOf(this.#start);
    for (const { output, lineage, shows, dropped } of outcomes.filter((outcome) => outcome.output !== NO_OUTPUT)) {
      const use = outputs.get(output) ?? {};
      const isWritten = this.#counts && (this.#activity.kind === "run" || use.lifecycle !== undefined);
      const observation = {
        ...shows,
        typedByWriter: this.#activity.kind === "run" || use.exactTypes ? shows.typedByWriter : undefined,
        provisional: this.#counts ? undefined : (true as const),
        dropped: isWritten ? dropped && !use.partitioned : undefined,
        forgets: use.schema ? undefined : use.schemaDeleted,
      };
      yield this.#touch(output, role, use, { startedAt, lineages: [lineage], observation });
      if (use.renamedFrom && use.renamedFrom !== output && this.#counts && !use.keepsOldName && !outputs.has(use.renamedFrom)) {
        yield this.#touch(use.renamedFrom, "retire", {}, { observation: { dropped: true } });
      }
    }
    for (const [dataset, use] of outputs) {
      if (use.lifecycle !== "DROP") continue;
      const dropsWhole = this.#counts && !use.partitioned && !use.hearsay;
      const abandoned = this.#activity.facts.abandons?.[1] ?? undefined;
      yield this.#touch(dataset, "retire", {}, { observation: dropsWhole ? { dropped: true, abandoned } : undefined });
    }
  }

  *ofRun(outcomes: readonly Outcome[]): Generator<Change> {
    const { parent, root, parentNamedBy: namedBy } = currentValues(this.#activity.facts);
    const order = this.#effect;
    const claims = outcomes.flatMap(({ output, speaks }) => (speaks && output !== NO_OUTPUT ? output : []));
    const child: Child = { activity: this.#key, attemptOf: this.#activity.attemptOf, claims, namedBy, statements: {} };
    const state = stateOf(this.#activity);
    for (const group of [this.#job, ALL_RUNS, ...(state === "FAILED" ? [FAILED_RUNS] : [])]) {
      yield { table: "jobRuns", group, order: this.#start, value: { activity: this.#key, state } };
    }
    const [end] = this.#activity.end ?? [];
    if (end && (state === "FAILED" || state === "ABORTED"))
      yield { table: "jobRuns", group: FAILURES, order: end, value: { activity: this.#key, state } };
    for (const outcome of this.#own) {
      const { output, speaks } = outcome;
      const value = this.#statement(outcome);
      const group = flowGroup(this.#job, output);
      const { version, rowCount, bytes } = this.#merged.outputs.get(output) ?? {};
      if (speaks && this.#counts) {
        child.statements[output] = value;
        yield { table: "statements", group, order, value };
      } else if (speaks || outcome.blind) yield { table: "attempts", group, order, value };
      if (!this.#counts && (rowCount ?? bytes ?? 0) > 0) yield { table: "partialWrites", group, order, value };
      if (!this.#counts || output === NO_OUTPUT) continue;
      if (!speaks && !outcome.dropped) yield { table: "bareWrites", group, order, value };
      if (value.overwrites) yield { table: "overwrites", group: output, order, value: value.startedAt };
      if (version !== undefined) yield { table: "versionedWrites", group: versionGroup(output, version), order, value };
    }
    const place = `${this.#job}.${order}`;
    const run = runOf(this.#key, this.#activity);
    if (parent && parent !== run) yield { table: "children", group: parent, order: place, value: child };
    if (root && root !== parent && root !== run && child.claims.length > 0) {
      yield { table: "children", group: root, order: place, value: { ...child, statements: {} } };
    }
  }

  /** A JobEvent that names no dataset, and a DatasetEvent that states no lineage, declare nothing. */
  *ofDeclaration(): Generator<Change> {
    const declares =
      this.#activity.kind === "job"
        ? this.#own.length > 0 || this.#activity.facts.retires
        : this.#own.some(({ speaks, blind }) => speaks || blind);
    const value: Declaration = {};
    if (!declares) {
      if (this.#deletesLineage()) yield { table: "declarations", group: this.#job, order: this.#effect, value };
      return;
    }
    for (const outcome of this.#own) value[outcome.output] = outcome.speaks || outcome.blind ? this.#statement(outcome) : null;
    yield { table: "declarations", group: this.#job, order: this.#effect, value };
  }

  /** Deleting the facet ends what earlier DatasetEvents stated with it. */
  #deletesLineage(): boolean {
    const { kind, outputs } = this.#activity;
    return kind === "dataset" && Object.values(outputs).some((use) => (use.lineage ?? use.columnLineage)?.[1] === null);
  }

  #statement(outcome: Outcome): Statement {
    const use = this.#merged.outputs.get(outcome.output) ?? {};
    const isRun = this.#activity.kind === "run";
    const completed = isRun && this.#counts && !this.#streaming;
    const replaces = (completed && this.#replacesWhole(outcome, use)) || undefined;
    const rebuilds =
      outcome.output !== NO_OUTPUT && (this.#merged.onlySql || (use.lifecycle === "OVERWRITE" && !use.partitioned));
    return {
      activity: this.#key,
      job: this.#job,
      lineage: outcome.lineage,
      logic: outcome.logic,
      stamp: this.#effect,
      startedAt: timeOf(this.#start),
      confirmedAt: timeOf(this.#activity.last),
      parent: this.#activity.facts.parent?.[1] ?? undefined,
      declared: !isRun || undefined,
      imported: this.#activity.facts.imported && true,
      observed: this.#activity.facts.observed?.[1] ?? undefined,
      standing: this.#activity.facts.standing && true,
      streaming: this.#streaming || undefined,
      view: outcome.view || use.view,
      replaces,
      overwrites: outcome.sources.length > 0 ? replaces : undefined,
      amends: (isRun && outcome.amends && !replaces) || undefined,
      rebuilds: (completed && !replaces && rebuilds && !outcome.partitioned) || undefined,
      attemptOf: this.#activity.attemptOf,
      blind: outcome.blind || undefined,
      leftover: (outcome.output === NO_OUTPUT && this.#merged.outputs.size > 0) || undefined,
    };
  }

  #replacesWhole(outcome: Outcome, { lifecycle, partitioned }: Partial<DatasetUse>): boolean {
    if (partitioned || outcome.partitioned) return false;
    // Spark says OVERWRITE for one partition too, so there only the SQL can tell.
    const doubtful = this.#merged.engine === "spark" && lifecycle === "OVERWRITE";
    return outcome.replaces || (REPLACING.has(lifecycle ?? "") && !doubtful);
  }

  #touch(dataset: Key, role: Touch["role"], use: Partial<DatasetUse>, more: Partial<Touch>): Change {
    const { rowCount, bytes, assertions } = use;
    const isRun = this.#activity.kind === "run";
    const value = {
      activity: this.#key,
      role,
      job: this.#activity.facts.job?.[1] ?? undefined,
      state: isRun ? stateOf(this.#activity) : undefined,
      rowCount,
      bytes,
      assertions,
      guess: this.#guesses.get(dataset),
      ...more,
    };
    if (use.hearsay) value.observation = undefined;
    return { table: "touches", group: dataset, order: touchOrder(role === "read" ? this.#start : this.#effect, role), value };
  }
}
