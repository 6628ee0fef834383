import type { Key } from "../../model/hash.js";
import type { Lineage } from "../../model/lineage.js";
import { once } from "../../model/once.js";
import { type EffectiveLineage, type Flow, NO_OUTPUT, type Statement } from "../../model/records.js";
import { endOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import { EnvironmentScope, environmentsOf, type LeftOut } from "../environments.js";
import { type Dataset, datasetAt, todaysDatasets } from "../read/assets.js";
import type { Reading } from "../read/reading.js";
import { sourceIn } from "./column-steps.js";
import { effectiveLineageBefore } from "./effective-lineage.js";
import { flowsInto, flowsOfJob, flowsOutOf } from "./flows.js";
import { KnownLinks } from "./known-links.js";
import { isActiveSince, isRedefined, oneOffsAmong } from "./observed-lineage.js";
import { asProductionRanIt } from "./production-runs.js";
import { takenOverAt } from "./takeover.js";

/** One statement of how a job builds an output. */
export interface Link {
  job: Key;
  /** `NO_OUTPUT` for a job that only reads. */
  output: Key;
  statement: Statement;
  lineage: Lineage;
  provisional: boolean;
}

/** What a walk moves over. */
export interface Graph {
  dataset(key: Key): Promise<Dataset>;
  /** The links that build a dataset. */
  into(key: Key): Promise<Link[]>;
  /** The links that read it. */
  outOf(key: Key): Promise<Link[]>;
  /** The readers in other environments that `outOf` has not given. */
  leftOut?(): LeftOut[];
  /** What `dataset` and `outOf` would give, if that is known already. A large walk would otherwise wait for thousands. */
  datasetAtHand?(key: Key): Dataset | undefined;
  readersAtHand?(key: Key): Link[] | undefined;
}

export interface Moment {
  asOf?: Micros;
  /** Leaves out lineage that no event has confirmed since, but for what is told only once. */
  activeSince?: Micros;
  /** Whose readers are followed. Production, unless given. What builds a dataset is never left out. */
  environment?: string;
  /** Leaves people's one-off queries out of the readers. */
  withoutOneOffs?: boolean;
  /** Its links have only the outlines of their lineages, which is all that a walk of datasets needs. */
  withoutColumns?: boolean;
}

export async function linkOf(reading: Reading, statement: Statement, output: Key, provisional = false): Promise<Link> {
  return { job: statement.job, output, statement, lineage: await reading.content("lineages", statement.lineage), provisional };
}

/** The lineage that holds at one time. */
export class GraphAt implements Graph {
  readonly #reading: Reading;
  readonly #moment: Moment;
  readonly #bound: string;
  readonly #scope: EnvironmentScope;
  readonly #known: KnownLinks;
  readonly #datasets = new Map<Key, Promise<Dataset>>();
  readonly #into = new Map<Key, Promise<Link[]>>();
  readonly #outOf = new Map<Key, Promise<Link[]>>();
  readonly #lists = new Map<readonly Flow[], Promise<Link[]>>();
  readonly #links = new Map<string, Promise<Link[]>>();
  #today: ReadonlyMap<Key, Dataset> | undefined;

  constructor(reading: Reading, moment: Moment = {}) {
    this.#reading = reading;
    this.#moment = moment;
    this.#bound = endOf(moment.asOf);
    this.#scope = new EnvironmentScope(reading, moment.environment);
    const isToday = moment.asOf === undefined && moment.activeSince === undefined;
    const make = (): KnownLinks => new KnownLinks();
    this.#known = isToday ? reading.shared(moment.withoutColumns ? "today's outlines" : "today's links", make) : make();
  }

  dataset(key: Key): Promise<Dataset> {
    return once(this.#datasets, key, () => datasetAt(this.#reading, key, this.#moment.asOf));
  }

  into(key: Key): Promise<Link[]> {
    return once(this.#into, key, () =>
      this.#recall(this.#known.into, key, async () => this.linksOf(await flowsInto(this.#reading, key))),
    );
  }

  outOf(key: Key): Promise<Link[]> {
    return once(this.#outOf, key, () => {
      const all = this.#recall(this.#known.outOf, key, () => this.#everyReader(key));
      const wanted = this.#moment.withoutOneOffs ? all.then((links) => this.#withoutOneOffs(links)) : all;
      return wanted.then((links) => this.#scope.admitted(key, links));
    });
  }

  datasetAtHand(key: Key): Dataset | undefined {
    this.#today ??= todaysDatasets(this.#reading);
    return this.#moment.asOf === undefined ? this.#today.get(key) : undefined;
  }

  readersAtHand(key: Key): Link[] | undefined {
    return this.#scope.admitsAll && !this.#moment.withoutOneOffs ? this.#known.outOf.get(key) : undefined;
  }

  leftOut(): LeftOut[] {
    return this.#scope.leftOut();
  }

  linksOf(flows: readonly Flow[]): Promise<Link[]> {
    return once(this.#lists, flows, async () => (await Promise.all(flows.map((flow) => this.linksOfFlow(flow)))).flat());
  }

  linksOfFlow(flow: Flow): Promise<Link[]> {
    const id = flow.output + flow.job;
    return once(this.#links, id, () => this.#known.ofFlow(id, () => this.#loadLinks(flow)));
  }

  /** What is known already takes a step too, so that a walk which reads nothing still makes way for others. */
  #recall(known: Map<Key, Link[]>, key: Key, load: () => Promise<Link[]>): Promise<Link[]> {
    const links = known.get(key);
    if (links) return this.#reading.compute(() => links);
    return load().then((loaded) => once(known, key, () => loaded));
  }

  async #everyReader(key: Key): Promise<Link[]> {
    const links = await this.linksOf(await flowsOutOf(this.#reading, key));
    return links.filter(({ lineage }) => sourceIn(lineage, key));
  }

  async #withoutOneOffs(links: readonly Link[]): Promise<Link[]> {
    const oneOffs = await oneOffsAmong(this.#reading, links);
    return links.filter(({ job }) => !oneOffs.has(job));
  }

  async #loadLinks(flow: Flow): Promise<Link[]> {
    const [stated, { areSeveral }] = await Promise.all([this.#effectiveLineage(flow), environmentsOf(this.#reading)]);
    const effective = stated && areSeveral ? await asProductionRanIt(this.#reading, flow, stated) : stated;
    const { activeSince = -Infinity } = this.#moment;
    if (!effective?.statements.some((statement) => isActiveSince(statement, activeSince))) return [];
    if (await (flow.output === NO_OUTPUT ? this.#isOutdatedReader(flow.job, effective) : this.#isTakenOver(flow, effective)))
      return [];
    const [first] = effective.statements;
    if (first?.observed && (await isRedefined(this.#reading, flow.output, first, this.#bound))) return [];
    const { output } = flow;
    const { provisional } = effective;
    return Promise.all(
      effective.statements.map(async (statement) =>
        this.#moment.withoutColumns
          ? { job: statement.job, output, statement, lineage: await this.#reading.outline(statement.lineage), provisional }
          : linkOf(this.#reading, statement, output, provisional),
      ),
    );
  }

  async #effectiveLineage({ job, output, head, settledAt }: Flow): Promise<EffectiveLineage | null> {
    return settledAt < this.#bound ? head : (await effectiveLineageBefore(this.#reading, job, output, this.#bound)).effective;
  }

  /** A stream that goes on needs no further run to be alive. */
  async #isTakenOver({ job, output }: Flow, { statements }: EffectiveLineage): Promise<boolean> {
    if ((await takenOverAt(this.#reading, job, output, this.#bound)) === undefined) return false;
    const streams = statements
      .filter(({ streaming }) => streaming)
      .map(({ activity }) => this.#reading.get("activities", activity));
    return (await Promise.all(streams)).every((run) => run?.end && run.end[0] < this.#bound);
  }

  /** A run that failed before it named its outputs does not make its job one that only reads, and a later run has its own leftovers. */
  async #isOutdatedReader(job: Key, { statements, provisional }: EffectiveLineage): Promise<boolean> {
    const newest = statements.reduce((a, b) => (a.stamp > b.stamp ? a : b));
    if (!provisional && !newest.leftover) return false;
    const all = await Promise.all((await flowsOfJob(this.#reading, job)).map((flow) => this.#effectiveLineage(flow)));
    const stated = all.flatMap((effective) => (effective && !effective.provisional ? effective.statements : []));
    if (provisional) return stated.length > 0;
    return stated.some(({ stamp, parent }) => stamp > newest.stamp && (parent === undefined || parent !== newest.parent));
  }
}
