import { mergedEventOf } from "../../../derive/activities/merged-event.js";
import type { Reading } from "../../../graph/read/reading.js";
import { columnList } from "../../../graph/store/datasets.js";
import { sourceIn } from "../../../graph/walk/column-steps.js";
import type { Graph, Link } from "../../../graph/walk/graph-at.js";
import { isExposure } from "../../../model/exposures.js";
import type { Key } from "../../../model/hash.js";
import { once } from "../../../model/once.js";
import { NO_OUTPUT } from "../../../model/records.js";
import type { SqlFinding } from "../../../sql-lineage/types.js";
import { isArchived } from "../../catalog/kinds.js";
import { isDbtJob } from "../../changes/dbt-jobs.js";
import { type ColumnsOf, newRefusals } from "../../impact/refusals.js";
import type { Binder, ShapeOf } from "./binder.js";
import type { Build } from "./build.js";
import type { MergedProject, Table } from "./merged-project.js";
import { isHook } from "./production.js";

/** A reader that the merge deletes, one that it replaces with SQL that has been bound, or one that stays as it is. */
type Fate = "deleted" | "bound" | "stays";

/** Today's readers of the project's tables, and what the merge does to each. */
export class Readers {
  readonly #reading: Reading;
  readonly #project: MergedProject;
  readonly #today: Graph;
  readonly #binder: Binder;
  readonly #exposures: Map<string, Set<Key | undefined>>;
  readonly #areTestsBound: boolean;
  readonly #fates = new Map<Key, Promise<{ link: Link; fate: Fate }[]>>();
  readonly #refusals = new Map<string, Promise<SqlFinding[]>>();

  constructor(reading: Reading, project: MergedProject, today: Graph, binder: Binder) {
    this.#reading = reading;
    this.#project = project;
    this.#today = today;
    this.#binder = binder;
    // An exposure that names the same node still reads the table that the node had.
    const tablesOf = (id: string): (Key | undefined)[] => [
      project.nodes.get(id)?.table?.dataset.key,
      project.production.built.get(id)?.dataset.key,
    ];
    this.#exposures = new Map(project.input.exposures.map(({ id, nodes }) => [id, new Set(nodes.flatMap(tablesOf))]));
    this.#areTestsBound = [...project.nodes.values()].every(({ kind, forms }) => kind !== "test" || forms.length > 0);
  }

  /** Today's graph without what the merge deletes. Of the bound readers of `root`, only those that `isBroken` are left. */
  graph(root?: Key, isBroken: (link: Link) => boolean = () => false): Graph {
    return {
      dataset: (key) => this.#today.dataset(key),
      into: (key) => this.#today.into(key),
      outOf: async (key) =>
        (await this.of(key)).flatMap(({ link, fate }) =>
          fate === "stays" || (fate === "bound" && (key !== root || isBroken(link))) ? link : [],
        ),
    };
  }

  of(key: Key): Promise<{ link: Link; fate: Fate }[]> {
    return once(this.#fates, key, async () => {
      const review = async (link: Link): Promise<{ link: Link; fate: Fate }> => {
        const fate = await this.#fateOf(link, key);
        return { link: fate === "stays" ? await this.#withListedColumns(link, key) : link, fate };
      };
      return Promise.all((await this.#today.outOf(key)).map(review));
    });
  }

  /** The id of the node that a job belongs to. */
  nodeOf({ job, output }: Link): string | undefined {
    const table = this.#project.tables.get(output);
    return table?.today?.link.job === job ? table.node?.id : this.#project.production.nodeOfJob.get(job);
  }

  async #fateOf(link: Link, source: Key): Promise<Fate> {
    const { job, output, lineage } = link;
    const { tables, nodes, production, input } = this.#project;
    const dataset = output === NO_OUTPUT ? undefined : await this.#today.dataset(output);
    if (dataset && (await isArchived(this.#reading, dataset))) return "deleted";
    // A person may have declared the report since, with its columns.
    if (dataset && isExposure(dataset) && dataset.name.startsWith(`exposure.${input.name}.`))
      return lineage.gaps.length === 0 || this.#exposures.get(dataset.name)?.has(source) ? "stays" : "deleted";
    const table = tables.get(output);
    if (table?.today?.link.job === job) {
      if (!table.node) return "deleted";
      // An edit that dbt did not compile is in doubt already, and may be what mends this reader.
      return table.node.forms.length > 0 || table.node.unseen === "edited" ? "bound" : "stays";
    }
    const id = production.nodeOfJob.get(job);
    const name = (await this.#reading.get("jobs", job))?.name ?? "";
    const isOwn = id !== undefined || (!dataset && name.includes(`.${input.name}.`) && (await isDbtJob(this.#reading, job)));
    if (!isOwn) return "stays";
    const node = nodes.get(id ?? "");
    if (id !== undefined && !node) return "deleted";
    if (await isHook(this.#reading, job)) {
      // One that names no table is listed under all of them, and would put every change in doubt.
      if (node?.kind === "operation" && !dataset && lineage.sources.length >= production.built.size) return "deleted";
      // A hook's `this` moves with its node.
      if (production.built.get(id ?? "")?.dataset.key === source && node?.table?.dataset.key !== source) return "deleted";
      return node?.input.hasUnreadHooks ? "stays" : "bound";
    }
    // What is left is a test, or the job that a node had before it moved.
    return dataset ? "deleted" : this.#areTestsBound ? "bound" : "stays";
  }

  /** A job with no SQL and no column lineage, whose input lists only some of the table's columns, reads just those. */
  async #withListedColumns(link: Link, key: Key): Promise<Link> {
    const { lineage, statement } = link;
    const table = this.#project.tables.get(key);
    const source = sourceIn(lineage, key);
    const blind = lineage.gaps.filter(
      ({ kind, sources }) => kind === "NO_COLUMN_LINEAGE" && (sources.length === 0 || sources.includes(key)),
    );
    const activity = blind.length > 0 && (await this.#reading.get("activities", statement.activity));
    if (!table || !source || !activity) return link;
    const { schema } = (await mergedEventOf(this.#reading, activity)).inputs.get(key) ?? {};
    const listed = schema && !schema.partial ? (await columnList(this.#reading, schema.columns)).map(({ name }) => name) : [];
    const names = new Set(listed.map((name) => name.toLowerCase()));
    const written = table.today?.link.lineage.columns ?? [];
    if (listed.length === 0 || written.every((name) => names.has(name.toLowerCase()))) return link;
    const gaps = lineage.gaps.flatMap((gap) =>
      blind.includes(gap) ? listed.map((sourceColumn) => ({ ...gap, sources: [key], sourceColumn })) : gap,
    );
    const sources = lineage.sources.map((one) => (one === source ? { ...one, named: [...one.named, ...listed] } : one));
    return { ...link, lineage: { ...lineage, sources, gaps } };
  }

  /** Why the database would refuse the SQL of a reader that stays, after any of these builds and not today. */
  refusalsOf({ statement }: Link, builds: readonly Build[]): Promise<SqlFinding[]> {
    const byKey =
      (shapeOf: ShapeOf): ColumnsOf =>
      async (key) => {
        const table = await this.#table(key);
        return table && shapeOf(table);
      };
    const afterwards = builds.map(({ shapeOf }) => byKey(shapeOf));
    return once(this.#refusals, statement.activity, () =>
      newRefusals(this.#reading, statement, byKey(this.#binder.today), afterwards),
    );
  }

  async #table(key: Key): Promise<Table | undefined> {
    const own = this.#project.tables.get(key);
    return own ?? ((await this.#reading.get("datasets", key)) && { dataset: await this.#today.dataset(key) });
  }
}
