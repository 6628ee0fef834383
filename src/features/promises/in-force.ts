import { ENVIRONMENTS_ROW } from "../../graph/environments.js";
import type { Reading } from "../../graph/read/reading.js";
import { createContentCache, createRowCache, Records } from "../../graph/store/records.js";
import { DEED_GROUPS } from "../../model/deeds.js";
import { DIGESTS_ROW, type Digests, noDigests } from "../../model/digests.js";
import { Environments } from "../../model/environments.js";
import { keyOf } from "../../model/hash.js";
import { endOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import { Catalog } from "./catalog.js";
import { AppliedDocuments, PROMISE, type PromiseDocument } from "./documents.js";
import { NameResolver } from "./name-resolver.js";
import { type Promises, resolvePromises } from "./resolve.js";

/** Promises, and all that they were worked out from. */
interface Match {
  promises: Promises;
  names: Catalog["names"];
  columnsRead: NameResolver["columnsRead"];
  settings: string;
}

/**
 * The revision changes with every event, and promises only with the documents and the datasets' names and columns. So this
 * thread keeps what it last worked out, under the digests of what it read. Readings here must see the whole graph.
 */
const kept: { documents: AppliedDocuments; catalog: Catalog; version?: string; match?: Match } = {
  documents: new AppliedDocuments(),
  catalog: new Catalog(),
};
const underWay = new Map<string, Promise<Promises>>();
const content = createContentCache();

/** They have no request's deadline, since other requests wait for the same work, and no row of an earlier revision. */
function recordsOf({ store }: Reading): Records {
  return new Records(store, { rows: createRowCache(), content });
}

async function digestsOf(records: Records): Promise<Digests> {
  return (await records.get("digests", DIGESTS_ROW)) ?? noDigests();
}

/** As the store has them at this moment. */
export async function appliedDocuments(whole: Reading): Promise<PromiseDocument[]> {
  const records = recordsOf(whole);
  const documents = await kept.documents.updated(records, (await digestsOf(records)).deeds[PROMISE.name]);
  kept.documents = documents;
  return documents.all;
}

export async function nameResolverOf(whole: Reading): Promise<NameResolver> {
  const records = recordsOf(whole);
  const [digests, environments] = await Promise.all([digestsOf(records), records.get("environments", ENVIRONMENTS_ROW)]);
  const catalog = await kept.catalog.updated(records, digests.datasets);
  kept.catalog = catalog;
  return new NameResolver(catalog, records, new Environments(environments), whole.naming);
}

function perRevision<Result>(whole: Reading, name: string, work: () => Promise<Result>): Promise<Result> {
  return whole.once(name, () => whole.cached(name, work, () => 1));
}

export function hasContracts(whole: Reading): Promise<boolean> {
  return perRevision(whole, "has contracts", async () => (await appliedDocuments(whole)).some(({ contract }) => contract));
}

/** The documents of a time, matched to today's datasets. */
export async function promisesAt(whole: Reading, asOf: Micros | undefined): Promise<Promises> {
  return (await promisesBefore(whole, asOf)) ?? wholePromises(whole);
}

/** Nothing if no document has changed since. */
export async function promisesBefore(whole: Reading, asOf: Micros | undefined): Promise<Promises | undefined> {
  if (asOf === undefined) return undefined;
  const group = DEED_GROUPS.ofKind(PROMISE.name);
  const [next] = await whole.once(`promise after|${asOf}`, () => whole.scan("deeds", { group, from: endOf(asOf), limit: 1 }));
  if (!next) return undefined;
  return whole.once(`promises before|${next.order}`, async () => {
    const rows = await whole.scan("deeds", { group, to: next.order });
    const newest = new Map(rows.map(({ value }) => [value.subject, value]));
    const documents = await new AppliedDocuments().of(whole, [...newest.values()]);
    return resolvePromises(documents.all, await nameResolverOf(whole));
  });
}

function stillHolds({ names, columnsRead }: Match, catalog: Catalog): boolean {
  return names === catalog.names && [...columnsRead].every(([key, columns]) => catalog.columnsOf(key) === columns);
}

export function wholePromises(whole: Reading): Promise<Promises> {
  return perRevision(whole, "promises", async () => {
    const records = recordsOf(whole);
    const [digests, environments] = await Promise.all([digestsOf(records), records.get("environments", ENVIRONMENTS_ROW)]);
    const versionOf = (documents: string | undefined, datasets: Digests["datasets"]): string =>
      keyOf(
        documents,
        Object.entries(datasets)
          .filter(([, digest]) => digest)
          .sort(),
        environments,
        whole.naming,
      );
    const wanted = versionOf(digests.deeds[PROMISE.name], digests.datasets);
    if (kept.match && kept.version === wanted) return kept.match.promises;

    const work = async (): Promise<Promises> => {
      const [documents, catalog] = await Promise.all([
        kept.documents.updated(records, digests.deeds[PROMISE.name]),
        kept.catalog.updated(records, digests.datasets),
      ]);
      const settings = versionOf(documents.digest, {});
      let { match } = kept;
      if (!match || match.settings !== settings || !stillHolds(match, catalog)) {
        const resolver = new NameResolver(catalog, records, new Environments(environments), whole.naming);
        const promises = await resolvePromises(documents.all, resolver);
        match = { promises, names: catalog.names, columnsRead: resolver.columnsRead, settings };
      }
      Object.assign(kept, { documents, catalog, match, version: versionOf(documents.digest, catalog.digests) });
      return match.promises;
    };
    const result = underWay.get(wanted) ?? work().finally(() => underWay.delete(wanted));
    underWay.set(wanted, result);
    return result;
  });
}
