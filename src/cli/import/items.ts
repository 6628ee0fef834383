import { counted, plain } from "../../client/terminal.js";
import { redactEvent } from "../../ingest/events/redact.js";
import { keyOfText } from "../../model/hash.js";
import type { Name } from "../../model/names.js";
import { DEFAULT_NAMING, identifyDataset } from "../../model/naming.js";
import { FORMER_NAME, type Neighbours } from "../../model/observed.js";
import { formatTime, type Micros, now } from "../../model/time.js";
import type { Client } from "../client.js";
import { isForbidden } from "../dbt/known.js";
import { sendEvents, waitUntilVisible } from "../event-sender.js";
import type { JsonRecord } from "../files/json-records.js";
import { allNodes, PAGE_FIELDS } from "../pages.js";
import type { EventWriter } from "./events.js";

export type Described = Name & { facets?: object };

/** One thing in a source, as the body of the one DatasetEvent or JobEvent that says all of it. Equal things give equal JSON. */
export type Item = {
  /** The same in every import of its source. */
  id: string;
  /** The datasets to drop when it has gone. A DatasetEvent owns its dataset, and a JobEvent nothing, unless this says more. */
  owns?: Name[];
  /** Since when it has been as it is, if the source says. It dates the item's first event. */
  since?: Micros;
  /** Its job may use any dataset whose name starts so, without naming it. */
  mayUse?: Name;
  /** A change of these alone sends nothing. */
  neighbours?: Neighbours;
  /** The one dataset that it owns stays the same dataset under a new name. */
  keepsIdentity?: true;
} & ({ dataset: Described } | { job: Described; inputs?: Described[]; outputs?: Described[] });

/** One reading of a source. */
export interface Snapshot {
  /** Names the source for good, such as `superset https://bi.example.com`. It holds no secret. */
  source: string;
  writer: EventWriter;
  items: readonly Item[];
  /** Whether this reading would have had the item with this id, were it still there. After a partial read it is always false. */
  wouldList(id: string): boolean;
  /** Given all the ids that would be dropped, those to keep after all. */
  spared?(ids: readonly string[], known: readonly KnownItem[]): string[];
}

interface KnownItem {
  id: string;
  digest: string | null;
  owns: Name[];
  job: Name | null;
  neighbours: Neighbours | null;
}

const KNOWN_ITEMS = `query ($source: String!, $after: String) {
  page: importedItems(source: $source, first: 2000, after: $after) {
    nodes { id digest owns { namespace name } job { namespace name } neighbours { before after } } ${PAGE_FIELDS} } }`;
const NAMES_SHOWN = 20;

const keyOfName = (name: Name): string => identifyDataset(name, DEFAULT_NAMING).key;

/** What `ask` gives, or nothing if the key may only send events. */
export async function unlessForbidden<T>(ask: () => Promise<T>): Promise<T | undefined> {
  try {
    return await ask();
  } catch (error) {
    if (isForbidden(error)) return undefined;
    throw error;
  }
}

/** Sends the items that the server lacks or has otherwise, drops those that have gone, and prints what it did. */
export async function sendItems(client: Client, snapshot: Snapshot): Promise<void> {
  const { source, items, wouldList } = snapshot;
  await waitUntilVisible(client);
  const listed = await unlessForbidden(() => allNodes<KnownItem>(client, KNOWN_ITEMS, { source }));
  const known = new Map(listed?.nodes.map((item) => [item.id, item]));
  const changed = items
    .map((item) => ({ item, digest: digestOf(item) }))
    .filter(({ item, digest }) => known.get(item.id)?.digest !== digest);
  const ids = new Set(items.map(({ id }) => id));
  const unlisted = [...known.values()].filter(({ id, digest }) => digest !== null && !ids.has(id));
  const missing = unlisted.flatMap(({ id }) => (wouldList(id) ? id : []));
  const spared = new Set(snapshot.spared?.(missing, listed?.nodes.filter(({ digest }) => digest !== null) ?? []));
  const goneIds = new Set(missing.filter((id) => !spared.has(id)));
  const gone = unlisted.filter(({ id }) => goneIds.has(id));
  const stillOwned = [...items.flatMap(ownedBy), ...unlisted.flatMap(({ id, owns }) => (goneIds.has(id) ? [] : owns))];
  const events = new ItemEvents(snapshot, stillOwned, listed !== undefined);

  async function* records(): AsyncGenerator<JsonRecord> {
    const all = function* (): Generator<[string, object[]]> {
      for (const { item, digest } of changed) yield [item.id, events.ofChange(item, digest, known.get(item.id))];
      for (const item of gone) yield [item.id, events.ofEnd(item)];
    };
    for (const [where, own] of all()) for (const event of own) yield { where, text: redactEvent(JSON.stringify(event)) };
  }
  if (changed.length + gone.length > 0) {
    await sendEvents(client, { name: source, records: records() });
    await waitUntilVisible(client);
  }
  console.log(`Read ${counted(items.length, "item")}: ${changed.length} new or changed, ${gone.length} gone.`);
  for (const { id } of gone.slice(0, NAMES_SHOWN)) console.log(plain(`  gone: ${id}`));
  if (!listed) console.error("The key may not read, so all was sent again, and nothing that has gone was dropped.");
}

/** Without secrets, so that none can be guessed from it. */
function digestOf({ since: _since, neighbours: _neighbours, ...item }: Item): string {
  return keyOfText(redactEvent(JSON.stringify(item)));
}

function ownedBy(item: Item): Name[] {
  return (item.owns ?? ("dataset" in item ? [item.dataset] : [])).map(({ namespace, name }) => ({ namespace, name }));
}

/** An item's own event comes last, so that a pass which is cut off before it does the rest again. */
class ItemEvents {
  readonly #source: string;
  readonly #writer: EventWriter;
  readonly #knowsState: boolean;
  readonly #stillOwned: Set<string>;
  /** All events of a kind share their time, so no job is read before the columns that came with it. */
  readonly #times = { life: now(), dataset: now(), job: now() };

  constructor({ source, writer }: Snapshot, stillOwned: readonly Name[], knowsState: boolean) {
    this.#source = source;
    this.#writer = writer;
    this.#knowsState = knowsState;
    this.#stillOwned = new Set(stillOwned.map(keyOfName));
  }

  ofChange(item: Item, digest: string, before: KnownItem | undefined): object[] {
    const { id, owns: _owns, since, mayUse, neighbours, keepsIdentity, ...body } = item;
    const owns = ownedBy(item);
    const had = new Set(before?.digest ? before.owns.map(keyOfName) : []);
    // It may have come back, or have taken a name that was dropped.
    const made = before ? owns.filter((name) => !had.has(keyOfName(name))) : [];
    const [[former], [own]] = [before?.owns ?? [], owns];
    const retitling = keepsIdentity && former && own && keyOfName(former) !== keyOfName(own) && this.#retitling(former, own);
    const lives = [...this.#drops(before?.digest ? before.owns : []), ...made.map((name) => this.#life(name, "CREATE"))];
    const formerJob = before?.digest ? before.job : undefined;
    const isRenamed =
      formerJob && !("job" in body && body.job.namespace === formerJob.namespace && body.job.name === formerJob.name);
    const mark = this.#mark({ id, digest, owns, mayUse, neighbours, since: since === undefined ? undefined : formatTime(since) });
    const dated = (time: Micros): Micros => (this.#knowsState && !before ? Math.min(since ?? time, time) : time);
    const marked = ({ facets, ...name }: Described): Described => ({ ...name, facets: { ...facets, ...mark } });
    return [
      ...(retitling ? [retitling] : []),
      ...(retitling && before?.digest ? [] : lives),
      ...(isRenamed ? [this.#retirement(formerJob, { id: `${id} as ${formerJob.name}`, owns: [] })] : []),
      "dataset" in body
        ? this.#writer.event("DatasetEvent", dated(this.#times.dataset), { dataset: marked(body.dataset) })
        : this.#writer.event("JobEvent", dated(this.#times.job), { ...body, job: marked(body.job) }),
    ];
  }

  ofEnd({ id, owns, job }: KnownItem): object[] {
    if (job) return [...this.#drops(owns), this.#retirement(job, { id, owns })];
    const facets = this.#mark({ id, owns });
    const ends = owns
      .slice(0, 1)
      .map((name) => this.#writer.event("DatasetEvent", this.#times.dataset, { dataset: { ...name, facets } }));
    return [...this.#drops(owns), ...ends];
  }

  #drops(names: readonly Name[]): object[] {
    return names.filter((name) => !this.#stillOwned.has(keyOfName(name))).map((name) => this.#life(name, "DROP"));
  }

  #life(name: Name, lifecycleStateChange: "CREATE" | "DROP"): object {
    const facets = { lifecycleStateChange: this.#writer.facet("LifecycleStateChangeDatasetFacet", { lifecycleStateChange }) };
    return this.#writer.event("DatasetEvent", this.#times.life, { dataset: { ...name, facets } });
  }

  #retitling(former: Name, name: Name): object {
    const symlinks = this.#writer.facet("SymlinksDatasetFacet", { identifiers: [{ ...former, type: FORMER_NAME }] });
    return this.#writer.event("DatasetEvent", this.#times.life, { dataset: { ...name, facets: { symlinks } } });
  }

  #retirement(job: Name, item: { id: string; owns: Name[] }): object {
    return this.#writer.event("JobEvent", this.#times.life, { job: { ...job, facets: this.#mark(item) } });
  }

  #mark(item: Pick<Item, "id" | "owns" | "mayUse" | "neighbours"> & { digest?: string; since?: string }): object {
    return { headwater_item: this.#writer.ownFacet({ source: this.#source, ...item }) };
  }
}
