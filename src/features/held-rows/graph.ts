import type { Dataset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { sourceIn } from "../../graph/walk/column-steps.js";
import { flowsInto, flowsOutOf } from "../../graph/walk/flows.js";
import { type Graph, GraphAt, type Link, linkOf, type Moment } from "../../graph/walk/graph-at.js";
import { depositGroup, type Filling, fillingId, fillingOf } from "../../model/deposits.js";
import type { Key } from "../../model/hash.js";
import { once } from "../../model/once.js";
import { type Flow, NO_OUTPUT } from "../../model/records.js";
import { endOf, LAST } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import { ALWAYS, Crossings, removes, type Span } from "./crossings.js";

/** A way by which rows get from sources to an output, or once did. */
export interface Passage extends Link {
  /** It is today's lineage, so what its sources hold now will arrive, if it has not yet. */
  current: boolean;
}

/**
 * Today's lineage, and every earlier one that moved rows. `cross` says whether given rows took a passage, and how long they stayed.
 * With `asOf`, that time is today, and nothing later has happened.
 */
export class HeldGraph implements Graph {
  readonly #reading: Reading;
  readonly #asOf: Micros | undefined;
  readonly #today: GraphAt;
  readonly #crossings: Crossings;
  readonly #ofFlow = new Map<string, Promise<Passage[]>>();
  readonly #into = new Map<Key, Promise<Passage[]>>();
  readonly #outOf = new Map<Key, Promise<Passage[]>>();
  readonly #crossed = new Map<Passage, Map<string, Promise<Span | undefined>>>();

  constructor(reading: Reading, detail: Pick<Moment, "withoutColumns" | "asOf"> = {}) {
    this.#asOf = detail.asOf;
    this.#reading = reading;
    this.#today = new GraphAt(reading, detail);
    this.#crossings = new Crossings(reading);
  }

  dataset(key: Key): Promise<Dataset> {
    return this.#today.dataset(key);
  }

  into(key: Key): Promise<Passage[]> {
    return once(this.#into, key, async () => this.#passagesOf(await flowsInto(this.#reading, key)));
  }

  outOf(key: Key): Promise<Passage[]> {
    return once(this.#outOf, key, async () => {
      const passages = await this.#passagesOf(await flowsOutOf(this.#reading, key));
      return passages.filter(({ lineage }) => sourceIn(lineage, key));
    });
  }

  /** When the output holds what a source held during `span`. Nothing if no run read it then. */
  cross(passage: Passage, span: Span): Promise<Span | undefined> {
    const known = once(this.#crossed, passage, () => new Map());
    return once(known, `${span.since}|${span.until}`, async () => {
      const filling = fillingOf(passage.statement, passage.output);
      const future = (this.#asOf ?? Infinity) + 1;
      if (!passage.current || span.until < Infinity) {
        const held = (await this.#crossings.of(filling, { ...span, until: Math.min(span.until, future) }))?.span;
        if (!held || held.since >= future) return undefined;
        return held.until < future ? held : { since: held.since, until: Infinity };
      }
      const first = await this.#crossings.first(filling, span.since);
      const standsIn = passage.provisional ? Math.max(span.since, passage.statement.startedAt) : Infinity;
      return { since: first?.span.since ?? standsIn, until: Infinity };
    });
  }

  /** The passages by which a dataset got the rows that it has now, or will get its next. */
  async behind(key: Key): Promise<Passage[]> {
    const passages = await this.into(key);
    if (passages.every(({ current }) => current)) return passages;
    const spans = await Promise.all(passages.map((passage) => (passage.current ? undefined : this.cross(passage, ALWAYS))));
    return passages.filter(({ current }, index) => current || spans[index]?.until === Infinity);
  }

  async #passagesOf(flows: readonly Flow[]): Promise<Passage[]> {
    return (await Promise.all(flows.map((flow) => once(this.#ofFlow, flow.output + flow.job, () => this.#load(flow))))).flat();
  }

  async #load(flow: Flow): Promise<Passage[]> {
    const [links, fillings] = await Promise.all([this.#today.linksOfFlow(flow), fillingsOf(this.#reading, flow)]);
    const today = new Map(links.map((link) => [fillingId(link.statement), link]));
    const passages = await Promise.all([
      ...[...today.values()].map(async (link) => ({ ...link, current: !(await this.#isRedefined(link)) })),
      ...fillings.filter((filling) => !today.has(fillingId(filling))).map((filling) => this.#past(filling)),
    ]);
    return passages.filter((passage) => passage !== undefined);
  }

  async #past(filling: Filling): Promise<Passage | undefined> {
    const newest = await this.#reading.newest("deposits", depositGroup(filling));
    return newest && { ...(await linkOf(this.#reading, newest.value, filling.output)), current: false };
  }

  /** A view has one definition, whichever job gave it. */
  async #isRedefined({ statement, output, provisional }: Link): Promise<boolean> {
    const newest =
      statement.view && !provisional ? (await this.#reading.newest("clearings", output, endOf(this.#asOf)))?.value : undefined;
    return newest !== undefined && !newest.drops && removes(newest, statement, statement.confirmedAt);
  }
}

/** The one that a request's walks share. */
export function heldGraphOf(reading: Reading): Promise<HeldGraph> {
  return reading.once("held graph", async () => new HeldGraph(reading));
}

/** Every lineage by which a job has filled an output. Some may have no deposit left. */
export function fillingsOf(reading: Reading, { job, output }: Pick<Flow, "job" | "output">): Promise<Filling[]> {
  if (output === NO_OUTPUT) return Promise.resolve([]);
  const load = async (): Promise<Filling[]> =>
    (await reading.scan("fillings", { group: output, from: `${job}.`, to: `${job}.${LAST}` })).map(({ value }) => value);
  return reading.cached(`fillings|${output}|${job}`, load, (fillings) => fillings.length);
}
