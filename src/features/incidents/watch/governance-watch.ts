import { TAGGED } from "../../../graph/store/listings.js";
import { type Change, isOutage, type Store } from "../../../graph/store/store.js";
import { flowOfGroup } from "../../../graph/walk/effective-lineage.js";
import { MINUTE, SECOND } from "../../../model/durations.js";
import type { Key } from "../../../model/hash.js";
import { type Micros, now } from "../../../model/time.js";
import { ruledStore } from "../../access/veil/row-rules.js";
import type { Promises } from "../../promises/resolve.js";
import type { Reshaping } from "../../reshapes/shapes.js";
import type { Finding } from "../findings.js";
import { governanceVerdict, subjectsOfRules } from "../governance/governance.js";
import type { Occasion } from "./survey.js";

/** Following the rules is followed by a pause of so many times its length, within a bound that depends on what may be found. */
const PAUSE = { factor: 20, ifBreachMayBegin: 10 * SECOND, ifBreachMayEnd: 5 * MINUTE };
/** Rows may leave a dataset with no change of lineage. */
const EVERY = 30 * MINUTE;
const MOST_LINEAGES_LOOKED_AT = 2000;

/** The findings of the governance rules. They are worked out again only after a change to something that the rules had reached. */
export class GovernanceWatch {
  readonly #store: Store;
  readonly #report: (error: unknown) => void;
  findings: Finding[] = [];
  /** Every dataset that was read for those findings. */
  #reached = new Set<Key>();
  #breached = new Set<Key | undefined>();
  /** Those whose breach is history, and is news again once a run repeats it. */
  #dormant = new Set<Key | undefined>();
  /** What was reshaped since the last round. */
  #changed = { datasets: new Set<Key>(), lineages: new Set<Key>() };
  #promises: { all: Promises | undefined; subjects: Key } | undefined;
  #mayBegin = true;
  #mayEnd = false;
  #last = { endedAt: -Infinity, took: 0, holdsUntil: Infinity };

  constructor(store: Store, report: (error: unknown) => void) {
    this.#store = store;
    this.#report = report;
  }

  /** When the rules are next to be followed, by what is known so far. */
  get dueAt(): Micros {
    const { endedAt, took, holdsUntil } = this.#last;
    const after = (longest: Micros): Micros => endedAt + Math.min(longest, PAUSE.factor * took);
    if (this.#mayBegin) return after(PAUSE.ifBreachMayBegin);
    return Math.min(Math.max(holdsUntil, after(PAUSE.ifBreachMayBegin)), this.#mayEnd ? after(PAUSE.ifBreachMayEnd) : Infinity);
  }

  note({ table, group }: Change): void {
    if (table === "overwrites" || table === "clearings") this.#mayEnd ||= this.#breached.has(group);
    else if (table === "statements") this.#mayBegin ||= this.#dormant.size > 0 && this.#dormant.has(flowOfGroup(group)[1]);
    else if (table === "corrections" || (table === "tagIndex" && group === TAGGED)) this.#mayBegin = true;
  }

  noteReshaping({ records, flows, strays, unsettled }: Reshaping): void {
    const { datasets, lineages } = this.#changed;
    for (const { key } of records) datasets.add(key);
    for (const { output, flow } of flows) {
      datasets.add(output);
      for (const { lineage } of flow?.head?.statements ?? []) lineages.add(lineage);
    }
    for (const { output, lineage } of strays) {
      datasets.add(output);
      lineages.add(lineage);
    }
    this.#mayEnd ||= unsettled.some((key) => this.#reached.has(key));
  }

  async update(occasion: Occasion): Promise<void> {
    if (await this.#isAffected(occasion)) this.#mayBegin = true;
    if (occasion.now < this.dueAt) return;
    this.#mayBegin = this.#mayEnd = false;
    const startedAt = now();
    const reached = new Set<Key>();
    const store = ruledStore(this.#store, { datasets: (record, { group }) => reached.add(group) && record });
    const { findings, holdsUntil } = await governanceVerdict(occasion.read(store), occasion.promises, occasion.now).catch(
      (error: unknown) => {
        if (isOutage(error)) throw error;
        this.#report(error);
        for (const key of this.#reached) reached.add(key);
        return { findings: this.findings, holdsUntil: Infinity };
      },
    );
    this.findings = findings;
    this.#reached = reached;
    this.#breached = new Set(findings.map(({ dataset }) => dataset));
    const isDormant = ({ kind, newsUntil }: Finding): boolean => kind !== "EXPOSURE" && newsUntil <= occasion.now;
    this.#dormant = new Set(findings.filter(isDormant).map(({ dataset }) => dataset));
    this.#last = { endedAt: now(), took: now() - startedAt, holdsUntil: Math.min(holdsUntil, occasion.now + EVERY) };
  }

  async #isAffected({ read, promises }: Occasion): Promise<boolean> {
    const { datasets, lineages } = this.#changed;
    this.#changed = { datasets: new Set(), lineages: new Set() };
    const before = this.#promises;
    this.#promises = before && before.all === promises ? before : { all: promises, subjects: subjectsOfRules(promises) };
    if (before?.all?.documents !== promises?.documents || before?.subjects !== this.#promises.subjects) return true;
    const reached = this.#reached;
    if (this.#mayBegin || reached.size === 0) return false;
    if (lineages.size > MOST_LINEAGES_LOOKED_AT || [...datasets].some((key) => reached.has(key))) return true;
    const reading = read();
    const stated = await Promise.all([...lineages].map((key) => reading.get("lineages", key)));
    return stated.some((lineage) => lineage?.sources.some(({ dataset }) => reached.has(dataset)));
  }
}
