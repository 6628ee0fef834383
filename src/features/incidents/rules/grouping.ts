import { groupedBy } from "../../../model/groups.js";
import type { Key } from "../../../model/hash.js";
import { INCIDENT_KINDS, type Incident, type Symptom, spreads, symptomId } from "../../../model/incidents.js";
import { compareText } from "../../../model/names.js";
import { once } from "../../../model/once.js";
import type { Micros } from "../../../model/time.js";
import type { Finding } from "../findings.js";
import { sourcesFirst } from "../sources-first.js";
import { explains, isStoppage } from "./causes.js";

/** The symptoms of one cause. */
export interface Group {
  /** The incident that they were part of. */
  before?: Incident;
  /** The `symptomId` of the cause. */
  cause: string;
  live: Map<string, Finding>;
  ended: Map<string, Symptom>;
}

/**
 * Puts each finding with its cause. A symptom stays in its incident, but for one that outlasts the cause and has another.
 * A cause that shows only after its symptoms takes over their incident.
 */
export class Grouping {
  readonly groups: Group[] = [];
  readonly #sourcesOf: (key: Key) => readonly Key[] | undefined;
  readonly #now: Micros;
  readonly #byDataset: Map<Key | undefined, Finding[]>;
  readonly #homes = new Map<Finding, Group>();
  readonly #bySharedCause = new Map<string | undefined, Group>();
  /** By dataset and by job: the incidents in which it was stopped, and is no longer. */
  readonly #mended = new Map<Key | undefined, { group: Group; at: Micros }>();
  readonly #upstream = new Map<Key, Key[]>();
  /** By finding: the open incidents whose causes it would explain. */
  #heirs: Map<Finding, Group[]> | undefined;

  constructor(
    open: readonly Incident[],
    findings: readonly Finding[],
    sourcesOf: (key: Key) => readonly Key[] | undefined,
    now: Micros,
  ) {
    this.#sourcesOf = sourcesOf;
    this.#now = now;
    this.#byDataset = groupedBy(findings, ({ dataset }) => dataset);
    const live = new Map(findings.map((finding) => [symptomId(finding), finding]));
    for (const incident of open.toSorted((a, b) => a.openedAt - b.openedAt)) this.#resume(incident, live);
    const unsettled = findings.filter((finding) => {
      const home = this.#homes.get(finding);
      return !home?.live.has(home.cause);
    });
    const depths = new Map(unsettled.map((one) => [one, one.path?.length ?? this.#upstreamOf(one).length]));
    const rank = ({ kind }: Finding): number => INCIDENT_KINDS.indexOf(kind);
    unsettled.sort(
      (a, b) =>
        (depths.get(a) ?? 0) - (depths.get(b) ?? 0) ||
        Number(a.heldUpBy !== undefined) - Number(b.heldUpBy !== undefined) ||
        rank(a) - rank(b) ||
        a.since - b.since ||
        compareText(symptomId(a), symptomId(b)),
    );
    for (const finding of unsettled) this.#place(finding);
  }

  #resume(incident: Incident, live: ReadonlyMap<string, Finding>): void {
    const group: Group = { before: incident, cause: symptomId(incident.symptoms[0]), live: new Map(), ended: new Map() };
    this.groups.push(group);
    for (const symptom of incident.symptoms) {
      const { endedAt = this.#now } = symptom;
      const finding = symptom.endedAt === undefined ? live.get(symptomId(symptom)) : undefined;
      if (finding) this.#join(finding, group);
      else group.ended.set(symptomId(symptom), { ...symptom, endedAt });
      // Its job may fail once more, and only then name what it writes.
      if (!finding && !symptom.dataset && symptom.job && endedAt === this.#now)
        this.#bySharedCause.set(`job ${symptom.job}`, group);
      if (!finding && isStoppage(symptom))
        for (const key of [symptom.dataset, symptom.job]) if (key) this.#mended.set(key, { group, at: endedAt });
    }
  }

  #join(finding: Finding, group: Group): void {
    const id = symptomId(finding);
    this.#homes.set(finding, group);
    group.live.set(id, finding);
    group.ended.delete(id);
    if (finding.sharedCause && !this.#bySharedCause.has(finding.sharedCause)) this.#bySharedCause.set(finding.sharedCause, group);
  }

  #place(finding: Finding): void {
    const id = symptomId(finding);
    const home = this.#homes.get(finding);
    const explained = this.#causesOf(finding).flatMap((cause) => this.#homes.get(cause) ?? []);
    const [other] = explained;
    if (!home) this.#join(finding, other ?? this.#homeOfCause(finding));
    if (!home || !other?.live.has(other.cause) || explained.includes(home)) return;
    const stored = home.before?.symptoms.find((symptom) => symptomId(symptom) === id);
    home.live.delete(id);
    if (stored) home.ended.set(id, { ...stored, endedAt: this.#now });
    this.#join(finding, other);
  }

  /** For a new finding that no other explains. */
  #homeOfCause(finding: Finding): Group {
    const known = this.#bySharedCause.get(finding.sharedCause) ?? this.#catchingUp(finding);
    if (known) return known;
    const heir = this.#heirsOf(finding).find((group) => group.before && group.cause === symptomId(group.before.symptoms[0]));
    const group = heir ?? { cause: "", live: new Map(), ended: new Map() };
    group.cause = symptomId(finding);
    if (!heir) this.groups.push(group);
    return group;
  }

  /** The incident whose cause was mended after this late table was last written, or whose job has yet to come to it. */
  #catchingUp(finding: Finding): Group | undefined {
    if (finding.kind !== "LATE") return undefined;
    const ofJob = this.#mended.get(finding.job);
    if (ofJob && finding.since < ofJob.at) return ofJob.group;
    const above = this.#upstreamOf(finding).filter((key) => key !== finding.dataset);
    return above.map((key) => this.#mended.get(key)).find((one) => one && (finding.lastWrite ?? -Infinity) < one.at)?.group;
  }

  #heirsOf(finding: Finding): Group[] {
    if (!this.#heirs) {
      this.#heirs = new Map();
      for (const group of this.groups) {
        const cause = group.before && group.live.get(group.cause);
        for (const above of cause ? this.#causesOf(cause) : []) once(this.#heirs, above, () => []).push(group);
      }
    }
    return this.#heirs.get(finding) ?? [];
  }

  /** The likeliest first. */
  #causesOf(effect: Finding): Finding[] {
    if (effect.heldUpBy) return this.#byDataset.get(effect.heldUpBy)?.filter(({ kind }) => kind === "LATE") ?? [];
    const above = this.#upstreamOf(effect).flatMap((key) => this.#byDataset.get(key) ?? []);
    const isOwn = ({ dataset }: Finding): number => Number(dataset === effect.dataset);
    return above.filter((cause) => explains(cause, effect)).sort((a, b) => isOwn(b) - isOwn(a) || b.since - a.since);
  }

  /** With its own dataset, or the job that stands in for one. */
  #upstreamOf(finding: Finding): Key[] {
    const { dataset, job, reads } = finding;
    const own = dataset ?? job;
    if (!own || !spreads(finding)) return [];
    return once(this.#upstream, own, () => sourcesFirst([own], (key) => (key === job ? reads : this.#sourcesOf(key))));
  }
}
