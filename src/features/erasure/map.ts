import { type Asset, assetLabel, assetOf, type Dataset } from "../../graph/read/assets.js";
import { badInput, QueryError } from "../../graph/read/errors.js";
import { findDataset, requireAsset } from "../../graph/read/find.js";
import type { Reading } from "../../graph/read/reading.js";
import { REBUILDING, SET_ASIDE } from "../../graph/walk/completeness.js";
import { MOST_NODES } from "../../graph/walk/walk.js";
import { isCommonTrait, seemsPersonal } from "../../model/column-hints.js";
import { type ErasureMap, findingColumns, type Identifier, type MapRequest, type Place } from "../../model/erasure-map.js";
import { groupedBy, mapInBatches } from "../../model/groups.js";
import type { Key } from "../../model/hash.js";
import { compareNames, sortedUnique } from "../../model/names.js";
import { once } from "../../model/once.js";
import type { Column } from "../../model/records.js";
import { PERSONAL_DATA } from "../../model/tag-suggestions.js";
import { HeldGraph } from "../held-rows/graph.js";
import { doubtsBelow, ownersOf } from "../reports/erasure.js";
import { isPresent } from "../tags/labels.js";
import { reachOf } from "../tags/tags.js";
import { contactColumns } from "./contact-columns.js";
import { Copies } from "./copies.js";
import { DeclaredKeys } from "./declared-keys.js";
import type { IdentifierTrace, TraceParts } from "./identifier-trace.js";
import { Identifiers, personalTagsOf } from "./identifiers.js";
import { keyColumnsOf } from "./key-columns.js";
import { erasureRules, type Rule, requireReadableRules } from "./rules.js";
import { SeenJoins } from "./seen-joins.js";
import { directionsFor } from "./statements.js";
import { storageOf } from "./storage.js";

type Site = Pick<Place, "columns" | "doubt"> & { dataset: Dataset; rule?: Rule };

const NUMBER = /^(?:(?:big|small|tiny)?int|(?:big|small)?serial|long)/i;

/** Where one person's rows may be, how each dataset's are found, and what is to become of them. It is the same for every person. */
export async function erasureMap(reading: Reading, { of, tables }: MapRequest, showsLiterals: boolean): Promise<ErasureMap> {
  if (reading.rebuilding) throw new QueryError("UNAVAILABLE", REBUILDING);
  await requireReadableRules(reading);
  const graph = new HeldGraph(reading);
  const keys = await DeclaredKeys.of(reading, tables);
  const parts = { keys, copies: new Copies(graph), joins: new SeenJoins(reading, graph) };
  const root = await rootOf(reading, of, parts);
  const { tags } = await reachOf(reading, PERSONAL_DATA);
  const contacts = await contactColumns(reading, graph, keys, tags);
  const found = new Identifiers(reading, parts, async (wanted) =>
    contacts.flatMap(([contact, asset]) => (contact === wanted ? asset : [])),
  );
  await found.follow(root);
  const { traces } = found;
  const identifiers = traces.map((trace) => ({ name: nameOf(trace, root), kind: trace.kind }));
  const sites = await sitesOf(graph, keys, traces, showsLiterals);
  const rules = await erasureRules(
    reading,
    graph,
    keys.live.filter(({ record }) => !record.exists),
  );
  for (const site of sites) site.rule = rules.get(site.dataset.key);
  keepDetailsOfKeptRows(sites, identifiers);

  const tagged = groupedBy(tags, ({ asset }) => asset.dataset.key);
  const needed = new Set(sites.flatMap((site) => findingColumns(site.columns, identifiers).map(({ identifier }) => identifier)));
  const live = groupedBy([...keys.live.keys()], (index) => keys.live[index]?.key);
  // A warehouse has the same columns in many tables, whose lists share them.
  const verdicts = new Map<Column, boolean>();
  const isPersonal = (column: Column): boolean => once(verdicts, column, () => seemsPersonal(column));
  const placeOf = async ({ dataset, columns, doubt, rule = { action: "DELETE" } }: Site): Promise<Place> => {
    const [owners, storage, passages] = await Promise.all([
      ownersOf(reading, graph, dataset),
      storageOf(reading, dataset),
      graph.behind(dataset.key),
    ]);
    const personal = sortedUnique([
      ...(tagged.get(dataset.key) ?? []).flatMap(({ asset }) => asset.column ?? []),
      ...keys.columnsOf(dataset).flatMap((column) => (isPersonal(column) ? column.name : [])),
    ]).filter((name) => !columns.some(({ column }) => column === name));
    const subject = { ...rule, columns, doubt, personal };
    return {
      namespace: dataset.namespace,
      name: dataset.name,
      tables: live.get(dataset.key) ?? [],
      isInGraph: dataset.record.exists,
      isView: passages.length > 0 && passages.every(({ statement }) => statement.view),
      owners,
      ...subject,
      ...directionsFor({ ...subject, storage, needed }, identifiers),
    };
  };
  const places = await mapInBatches(await sourcesFirst(graph, sites), placeOf);
  return {
    identifiers,
    isNumber: NUMBER.test(keys.columnOf(root.dataset, root.column ?? "").type ?? ""),
    places,
    warnings: [
      ...(reading.pendingEvents > 0 ? [`${reading.pendingEvents} events are still pending, and may tell of more copies.`] : []),
      ...(reading.setAside > 0 ? [SET_ASIDE] : []),
    ],
  };
}

async function rootOf(reading: Reading, of: MapRequest["of"], { keys, copies }: TraceParts): Promise<Asset> {
  const dataset = await findDataset(reading, of);
  const live = dataset && keys.columnsOf(dataset).find(({ name }) => name === of.column);
  const root = live ? assetOf(dataset, live.name) : await requireAsset(reading, of);
  const refuse = (why: string): QueryError => badInput(`${assetLabel(root)} ${why}`);
  if (isCommonTrait(keys.columnOf(root.dataset, of.column), await personalTagsOf(reading, root)))
    throw refuse("holds what several people may share, and so identifies nobody. Start from an id or an e-mail address.");
  const made = (await copies.ancestryOf(root)).beyond.find(
    ({ effect }) => effect.kind === "changes" || (effect.kind === "hides" && effect.isHash),
  );
  if (made) throw refuse(`is computed from ${assetLabel(made.asset)}, which cannot be found from it. Start from that column.`);
  return root;
}

function nameOf({ kind, homes }: IdentifierTrace, root: Asset): string {
  const [home = root] = homes.values();
  return kind === "PERSON" || kind === "ALIAS" || kind === "ROW" ? assetLabel(home) : kind.toLowerCase();
}

/** The datasets with an identifier, those that are made from them or that they are made from, and every live table. */
async function sitesOf(
  graph: HeldGraph,
  keys: DeclaredKeys,
  traces: readonly IdentifierTrace[],
  showsLiterals: boolean,
): Promise<Site[]> {
  const sites = new Map<Key, Site>(
    keyColumnsOf(traces, (asset) => keys.isLive(asset.dataset) || isPresent(asset), showsLiterals),
  );
  const members = traces.flatMap((trace) => trace.members.filter(({ load }) => load.use === "OWN"));
  const below = await doubtsBelow(graph, members, sites, MOST_NODES);
  if (below.truncated || traces.some(({ truncated }) => truncated))
    throw new QueryError("LIMIT_EXCEEDED", `The person's data reaches more than ${MOST_NODES} columns.`);
  const above = traces.flatMap(({ sources }) => sources).filter((dataset) => isPresent(assetOf(dataset)));
  const others = [
    ...above.map((dataset) => ({ dataset, reason: "UNKNOWN_LINEAGE" as const })),
    ...below.doubts,
    ...keys.live.map((dataset) => ({ dataset, reason: undefined })),
  ];
  for (const { dataset, reason } of others)
    if (!sites.has(dataset.key)) sites.set(dataset.key, { dataset, columns: [], doubt: reason });
  for (const site of sites.values())
    if (site.columns.length > 0 && site.columns.every(({ use }) => use === "HIDDEN")) site.doubt = "NO_IDENTIFIER";
  return [...sites.values()].sort((a, b) => compareNames(a.dataset, b.dataset));
}

/** The lines of an order that must be kept are part of it, and are nobody's once it is. A rule of their own comes first. */
function keepDetailsOfKeptRows(sites: readonly Site[], identifiers: readonly Identifier[]): void {
  for (const [identifier, { kind }] of identifiers.entries()) {
    const has = ({ columns }: Site, gives: boolean): boolean =>
      columns.some((column) => column.identifier === identifier && column.use === "OWN" && Boolean(column.gives) === gives);
    const kept = kind === "ROW" && sites.find((site) => site.rule && site.rule.action !== "DELETE" && has(site, true));
    if (!kept) continue;
    for (const site of sites)
      if (!site.rule && has(site, false) && site.columns.every((column) => identifiers[column.identifier]?.kind === "ROW"))
        site.rule = { action: "ANONYMIZE", because: `its rows are part of those of ${kept.dataset.name}` };
  }
}

async function sourcesFirst(graph: HeldGraph, sites: readonly Site[]): Promise<Site[]> {
  const feeds = await mapInBatches(sites, ({ dataset }) => graph.behind(dataset.key));
  const waiting = new Map(sites.map((site, index) => [site.dataset.key, { site, passages: feeds[index] ?? [] }]));
  const ordered: Site[] = [];
  const visit = (key: Key): void => {
    const next = waiting.get(key);
    if (!next) return;
    waiting.delete(key);
    for (const { lineage } of next.passages) for (const { dataset } of lineage.sources) visit(dataset);
    ordered.push(next.site);
  };
  const isSource = (index: number): number => Number(feeds[index]?.every(({ lineage }) => lineage.sources.length === 0));
  for (const index of [...sites.keys()].sort((a, b) => isSource(b) - isSource(a))) visit(sites[index]?.dataset.key ?? "");
  return ordered;
}
