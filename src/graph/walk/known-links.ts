import type { Key } from "../../model/hash.js";
import { edgeCount } from "../../model/packed-lineage.js";
import type { Link } from "./graph-at.js";

const EDGES_PER_ROW = 64;

/** The links that have been worked out for one moment. It holds no promise, since those of a stopped request never settle. */
export class KnownLinks {
  readonly into = new Map<Key, Link[]>();
  /** In every environment, and with one-offs. */
  readonly outOf = new Map<Key, Link[]>();
  readonly #ofFlow = new Map<string, Link[]>();
  #edges = 0;

  /** Roughly the rows that it holds. */
  get size(): number {
    return this.into.size + this.outOf.size + this.#ofFlow.size + this.#edges / EDGES_PER_ROW;
  }

  /** Where two requests work out one flow at once, both get the links of the first, so that a link is always one object. */
  async ofFlow(id: string, load: () => Promise<Link[]>): Promise<Link[]> {
    const links = this.#ofFlow.get(id) ?? (await load());
    const first = this.#ofFlow.get(id);
    if (first) return first;
    this.#ofFlow.set(id, links);
    for (const { lineage } of links) for (const source of lineage.sources) this.#edges += edgeCount(source);
    return links;
  }
}
