import { assetOf } from "../../../graph/read/assets.js";
import { jobByKey } from "../../../graph/read/find.js";
import type { Reading } from "../../../graph/read/reading.js";
import { sourceIn } from "../../../graph/walk/column-steps.js";
import { walk } from "../../../graph/walk/walk.js";
import { columnsOverlap } from "../../../model/columns.js";
import type { Key } from "../../../model/hash.js";
import { once } from "../../../model/once.js";
import type { SqlFinding } from "../../../sql-lineage/types.js";
import { type Impact, ownersOf } from "../../impact/impact.js";
import type { Break } from "../../impact/refusals.js";
import { changeImpact, MOST_NODES_CHECKED } from "../change-impact.js";
import { withBreaks } from "../refused-readers.js";
import type { Alteration } from "../verdict.js";
import type { Build } from "./build.js";
import type { Readers } from "./readers.js";

/** What the changes of the project's tables do to their readers. */
export class Consequences {
  readonly #reading: Reading;
  readonly #readers: Readers;
  readonly #builds: readonly Build[];
  /** By the id of a node. */
  readonly #refused = new Map<string | undefined, SqlFinding[]>();

  constructor(reading: Reading, readers: Readers, builds: readonly Build[], refusals: readonly Alteration[]) {
    this.#reading = reading;
    this.#readers = readers;
    this.#builds = builds;
    for (const { node, sql, part } of refusals) if (sql && !part) once(this.#refused, node, () => []).push(sql);
  }

  /** Lays each refused reader of one table at the door of the changes that explain it. */
  async breaksBy(alterations: readonly Alteration[]): Promise<Map<Alteration, Break[]>> {
    const breaks = new Map<Alteration, Break[]>();
    const ofColumns = alterations.filter(({ column }) => column !== undefined);
    const isAnyRetyped = ofColumns.some(({ change }) => change === "RETYPE");
    const key = ofColumns[0]?.dataset.key;
    for (const { link, fate } of key === undefined ? [] : await this.#readers.of(key)) {
      if (fate === "deleted") continue;
      const findings =
        fate === "stays" ? await this.#readers.refusalsOf(link, this.#builds) : this.#refused.get(this.#readers.nodeOf(link));
      const { named = [], edges = [] } = sourceIn(link.lineage, key as Key) ?? {};
      const used = [...named, ...edges.map(({ from }) => from)];
      for (const finding of findings ?? []) {
        const isAboutName = finding.kind.endsWith("_COLUMN");
        const explains = ({ column = "", change }: Alteration): boolean => {
          if (isAboutName)
            return columnsOverlap(finding.name, column) && change === (finding.kind === "UNKNOWN_COLUMN" ? "DROP" : undefined);
          // Where today's type is not known, a new one shows only as new values.
          const mayRetype = change === "RETYPE" || (change === "VALUES" && fate === "stays" && !isAnyRetyped);
          if (finding.kind === "TYPE_MISMATCH" && mayRetype) return used.some((name) => columnsOverlap(name, column));
          // A column that comes or goes under a `*` shifts the others.
          return fate === "stays" && (change === "DROP" || !change) && edges.some(({ byStar }) => byStar);
        };
        for (const alteration of ofColumns.filter(explains)) once(breaks, alteration, () => []).push({ link, finding });
      }
    }
    return breaks;
  }

  async impactOf({ dataset, column, change }: Alteration, breaks: readonly Break[]): Promise<Impact | undefined> {
    const asset = assetOf(dataset, column);
    const broken = new Set(breaks.map(({ link }) => link.job));
    // Binding has told what a column's loss does to the project's own nodes.
    const graph = change === "DROP" ? this.#readers.graph(dataset.key, ({ job }) => broken.has(job)) : this.#readers.graph();
    const impact = change && (await changeImpact(this.#reading, graph, asset, change, "all"));
    return withBreaks(this.#reading, asset, impact, breaks);
  }

  /** In one walk of whole datasets. */
  async ownersBelow(alterations: readonly Alteration[]): Promise<string[]> {
    const roots = [...new Set(alterations.map(({ dataset }) => dataset))].map((dataset) => assetOf(dataset));
    const { visits, hops } = await walk(this.#readers.graph(), roots, { direction: "downstream", maxNodes: MOST_NODES_CHECKED });
    const jobs = await Promise.all([...new Set(hops.map(({ link }) => link.job))].map((key) => jobByKey(this.#reading, key)));
    return ownersOf(
      this.#reading,
      jobs.filter((job) => job !== undefined),
      visits.map(({ asset }) => asset.dataset.key),
    );
  }
}
