import { isDeepStrictEqual } from "node:util";
import { ENVIRONMENTS_ROW } from "../../../graph/environments.js";
import type { Reading } from "../../../graph/read/reading.js";
import type { Change, Store } from "../../../graph/store/store.js";
import { MINUTE, SECOND } from "../../../model/durations.js";
import type { EnvironmentRecord } from "../../../model/environments.js";
import type { Key } from "../../../model/hash.js";
import { type Incident, lateSymptoms, spreads, symptomId } from "../../../model/incidents.js";
import { startOf, timeOf } from "../../../model/stamp.js";
import { type Micros, now } from "../../../model/time.js";
import { posting } from "../../channels/outbox.js";
import { appliedDocuments } from "../../promises/in-force.js";
import { promisesOf } from "../../promises/promises.js";
import type { Reshaping, Shapes } from "../../reshapes/shapes.js";
import type { Finding } from "../findings.js";
import {
  endOfRestore,
  INCIDENTS_COUNTER,
  incidentById,
  incidentChanges,
  latelyResolved,
  openIncidents,
  restoreUnderWay,
} from "../rows.js";
import { type Evaluation, evaluate, incidentId } from "../rules/evaluate.js";
import { type Telling, tell } from "./alerts.js";
import { GovernanceWatch } from "./governance-watch.js";
import { OLD, type OldEvents } from "./old-events.js";
import { type Occasion, Survey } from "./survey.js";
import { UseTally } from "./use-tally.js";

export interface WatchParts {
  store: Store;
  shapes: Shapes;
  oldEvents: OldEvents;
  /** Whether every commit since the watch began has been noted. */
  isUnbroken(): Promise<boolean>;
  report(error: unknown): void;
}

const RESTORE_ENDS_AFTER = 4 * SECOND;
const INCIDENTS_AT_ONCE = 200;
/** Between two looks at whom all open incidents reach: at least a while, and so many times as long as a look takes. */
const REACH_PAUSE = { least: MINUTE / 2, factor: 50 };

const isUnchanged = (incident: Incident, before: Incident | undefined): boolean =>
  JSON.stringify(incident) === JSON.stringify(before);
const liveIds = ({ symptoms }: Incident): string[] => symptoms.filter(({ endedAt }) => endedAt === undefined).map(symptomId);

/** The incidents of one unbroken stretch of the graph's commits. It is thrown away when a commit is missed, or anything fails. */
export class Watch {
  readonly #parts: WatchParts;
  readonly #survey: Survey;
  readonly #use = new UseTally();
  #open = new Map<string, Incident>();
  readonly #lateUntil = new Map<Key | undefined, Micros>();
  #counter = 0;
  #environments: string | undefined;
  #wakeAt = -Infinity;
  readonly #governance: GovernanceWatch;
  /** People have applied promises or muted something, so other channels may be due to hear. */
  #hasDeeds = true;
  #mutedUntil = Infinity;
  /** Any commit may bring lineage, an owner or a tier by which an open incident reaches another channel. */
  #mayReachMore = false;
  #reachPausedUntil = -Infinity;
  /** Something has happened that calls for a new watch. */
  isSpent = false;

  constructor(parts: WatchParts) {
    this.#parts = parts;
    this.#survey = new Survey(parts.shapes, parts.report);
    this.#governance = new GovernanceWatch(parts.store, parts.report);
  }

  get isSweeping(): boolean {
    return this.#survey.isSweeping;
  }

  async begin(read: () => Reading): Promise<void> {
    const reading = read();
    this.#counter = await this.#parts.store.counter(INCIDENTS_COUNTER);
    const [open, environments] = await Promise.all([openIncidents(reading), reading.get("environments", ENVIRONMENTS_ROW)]);
    this.#open = new Map(open.map((incident) => [incident.id, incident]));
    this.#environments = environmentsText(environments);
    for (const incident of [...(await latelyResolved(reading)), ...open]) this.#noteEnds(incident);
    const lasting = open
      .flatMap(({ symptoms }) => symptoms)
      .filter((one) => one.dataset && !spreads(one) && one.endedAt === undefined);
    this.#governance.findings = lasting.map((symptom) => ({ ...symptom, newsUntil: -Infinity }));
    await this.#survey.begin(read, open, now());
  }

  #noteEnds(incident: Incident): void {
    for (const { dataset, endedAt = -Infinity } of lateSymptoms(incident))
      if (endedAt > (this.#lateUntil.get(dataset) ?? -Infinity)) this.#lateUntil.set(dataset, endedAt);
  }

  note(changes: readonly Change[], reshaping: Reshaping): void {
    const { ledger } = this.#survey;
    ledger.noteReshaping(reshaping);
    this.#governance.noteReshaping(reshaping);
    const old = startOf(now() - OLD);
    let newestOld = "";
    for (const change of changes) {
      ledger.note(change);
      this.#governance.note(change);
      if (change.table === "activityEvents") {
        if (change.value !== undefined && change.order < old && change.order > newestOld) newestOld = change.order;
      } else if (change.table === "principalRuns") this.#use.note(change.order);
      else if (change.table === "deeds") this.#hasDeeds = true;
      else if (change.table === "environments") this.isSpent ||= environmentsText(change.value) !== this.#environments;
    }
    this.#mayReachMore = true;
    if (newestOld) this.#parts.oldEvents.note(now(), timeOf(newestOld));
  }

  /** Whether a round at this time could find anything new. */
  isDue(time: Micros): boolean {
    const { ledger, isSweeping, promisesHoldUntil } = this.#survey;
    const hasChanged =
      ledger.hasNews || ledger.isReshaped || ledger.isCorrected || ledger.doubted.size + ledger.doubtedJobs.size > 0;
    if (hasChanged || isSweeping || this.#hasDeeds || this.#use.isStale || this.#isReachDue(time)) return true;
    return (
      time >= Math.min(this.#wakeAt, this.#governance.dueAt, promisesHoldUntil) ||
      this.#survey.quietBetween(this.#quietFrom(time), time).length > 0
    );
  }

  #isReachDue(time: Micros): boolean {
    return this.#mayReachMore && this.#open.size > 0 && time >= this.#reachPausedUntil;
  }

  /** During an import, a dataset's last write so far says nothing of whether it has fallen quiet. */
  #quietFrom(time: Micros): Micros {
    return time < this.#parts.oldEvents.expectedUntil ? time - OLD : -Infinity;
  }

  /** Evaluates, and stores and tells what has changed. The graph has every event that was accepted by `knownUntil`. */
  async round(read: Occasion["read"], time: Micros, knownUntil = time): Promise<void> {
    const { ledger } = this.#survey;
    // A restore has brought incidents.
    this.isSpent ||= (await this.#parts.store.counter(INCIDENTS_COUNTER)) !== this.#counter;
    if (this.isSpent) return;
    const hasDeeds = this.#hasDeeds || time >= this.#mutedUntil;
    ledger.isCorrected ||= hasDeeds;
    const tellsAll = hasDeeds || this.#isReachDue(time);
    this.#mayReachMore &&= !tellsAll;
    this.#hasDeeds = ledger.hasNews = false;
    const reading = read();
    const documents = await appliedDocuments(reading);
    // Matching promises reads the names of all datasets.
    const mayHavePromises = documents.length > 0 || ledger.hasDbtPromises || this.#open.size > 0;
    const occasion = { read, promises: mayHavePromises ? await promisesOf(reading) : undefined, now: time, knownUntil };
    const quietFrom = this.#quietFrom(knownUntil);
    await this.#survey.update(occasion, quietFrom);
    await this.#governance.update(occasion);
    const others = [...this.#governance.findings, ...ledger.jobFailures.values(), ...(await this.#use.findings(read(), time))];
    const appliedAt = documents.reduce((latest, { applied }) => Math.max(latest, applied?.at ?? 0), 0);
    const promisedAt = appliedAt > Math.max(this.#parts.oldEvents.lastAt, time - OLD) ? appliedAt : undefined;
    const { incidents, wakeAt } = await this.#evaluate(occasion, others, promisedAt);
    this.#wakeAt = wakeAt;
    const startedAt = now();
    await this.#settle(occasion, incidents, tellsAll, quietFrom > -Infinity);
    if (tellsAll) this.#reachPausedUntil = time + Math.max(REACH_PAUSE.least, REACH_PAUSE.factor * (now() - startedAt));
    ledger.late = new Set(incidents.flatMap(lateSymptoms).flatMap(({ dataset, endedAt }) => (endedAt ? [] : dataset)));
    ledger.watchFailures();
  }

  /** A new symptom's cause may lie in datasets that nothing has yet called for. */
  async #evaluate(occasion: Occasion, others: readonly Finding[], promisedAt: Micros | undefined): Promise<Evaluation> {
    const { ledger, promised } = this.#survey;
    const { datasets, suspects } = ledger;
    const situation = {
      datasets,
      suspects,
      promised,
      others,
      open: [...this.#open.values()],
      lateUntil: this.#lateUntil,
      promisedAt,
      knownUntil: occasion.knownUntil,
    };
    const first = evaluate(situation, occasion.now);
    const troubled = first.incidents.flatMap(({ symptoms }) => symptoms.flatMap((one) => (spreads(one) && one.dataset) || []));
    const read = others.flatMap(({ reads = [] }) => reads);
    return (await this.#survey.traceAbove(occasion, [...troubled, ...read])) ? evaluate(situation, occasion.now) : first;
  }

  async #settle(occasion: Occasion, incidents: readonly Incident[], tellsAll: boolean, wasImporting: boolean): Promise<void> {
    const { store, oldEvents } = this.#parts;
    const time = occasion.now;
    const restore = await restoreUnderWay(store);
    const heldUntil = Math.max(oldEvents.expectedUntil, restore ? restore.latest + RESTORE_ENDS_AFTER : -Infinity);
    const isHolding = wasImporting || occasion.knownUntil < heldUntil;
    const isRestored = ({ id, symptoms }: Incident): boolean =>
      !this.#open.has(id) && symptoms[0].since < (restore?.began ?? -Infinity);
    const isHeld = (incident: Incident): boolean =>
      isHolding && !this.#open.has(incident.id) && (incident.symptoms[0].since < time - OLD || isRestored(incident));
    if (isHolding && (restore || incidents.some(isHeld))) this.#wakeAt = Math.min(this.#wakeAt, heldUntil);

    if (tellsAll) this.#mutedUntil = Infinity;
    const due = incidents.filter((incident) => {
      const before = this.#open.get(incident.id);
      return !isHeld(incident) && (!before || tellsAll || !isUnchanged(incident, before));
    });
    for (let start = 0; start < due.length && !this.isSpent; start += INCIDENTS_AT_ONCE) {
      const reading = occasion.read();
      const part = due.slice(start, start + INCIDENTS_AT_ONCE).map(async (incident): Promise<Telling> => {
        const telling = await this.#tell(reading, occasion, incident, tellsAll);
        return isRestored(incident) ? { ...telling, posts: [] } : telling;
      });
      await this.#commit(await Promise.all(part));
    }
    this.#wakeAt = Math.min(this.#wakeAt, this.#mutedUntil);
    if (restore && !isHolding && !this.isSweeping && !this.isSpent && (await restoreUnderWay(store))?.latest === restore.latest)
      await store.commit(endOfRestore());
  }

  async #tell(reading: Reading, { promises, now: time }: Occasion, incident: Incident, tellsAll: boolean): Promise<Telling> {
    const before = this.#open.get(incident.id);
    if (before && !tellsAll && before.isPast === incident.isPast && isDeepStrictEqual(liveIds(before), liveIds(incident)))
      return { incident, posts: [] };
    // A promise that was withdrawn and made again is broken from the same moment as before.
    const isTaken = !before && (await incidentById(reading, incident.id)) !== undefined;
    return tell(reading, promises, isTaken ? { ...incident, id: incidentId(incident.id, time) } : incident, time);
  }

  async #commit(tellings: readonly Telling[]): Promise<void> {
    const { store } = this.#parts;
    for (const { mutedUntil = Infinity } of tellings) this.#mutedUntil = Math.min(this.#mutedUntil, mutedUntil);
    const changed = tellings
      .map(({ incident }) => incident)
      .filter((incident) => !isUnchanged(incident, this.#open.get(incident.id)));
    if (changed.length === 0) return;
    const posts = tellings.flatMap((telling) => telling.posts);
    const changes = [...changed.flatMap(incidentChanges), ...(await posting(store, posts))];
    const guard = { counter: INCIDENTS_COUNTER, expected: this.#counter++ };
    this.isSpent ||= !(await this.#parts.isUnbroken()) || !(await store.commit(changes, guard));
    for (const incident of changed) {
      this.#noteEnds(incident);
      if (incident.resolvedAt === undefined) this.#open.set(incident.id, incident);
      else this.#open.delete(incident.id);
    }
  }
}

/** A dbt project with no place outside production changes nothing. */
function environmentsText(record: EnvironmentRecord | undefined): string {
  const { rules, projects } = record ?? { rules: {}, projects: {} };
  return JSON.stringify([rules, Object.values(projects).flatMap(Object.entries).sort()]);
}
