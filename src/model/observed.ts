import type { Limits } from "./access.js";
import type { CostFacts } from "./costs.js";
import { HOUR } from "./durations.js";
import { type Key, keyOf } from "./hash.js";
import type { Name } from "./names.js";
import { aliasedNamespace, type NamingRules, normalNamespace } from "./naming.js";
import { limitsOf, scopeOf } from "./sender.js";
import type { Stamp } from "./stamp.js";
import type { Micros } from "./time.js";

/** What an importer saw in another system, as opposed to what a pipeline says of its own work. */

export const CATALOG_PRODUCER = "urn:headwater:catalog";
export const HISTORY_PRODUCER = "urn:headwater:history";

/** The `integration` of the job of a query's shape. */
export const QUERY_HISTORY = "QUERY_HISTORY";

/**
 * `catalog`: a definition as a database lists it. The others are queries from a history: one that defines a view, one that the
 * history says is scheduled, one that bears dbt's comment, and any other.
 */
export type Observed = "catalog" | "definition" | "scheduled" | "dbt" | "query";

export interface ObservedFacts extends CostFacts {
  observed: Observed;
  /** It is an imported item or a declared report, which is sent again only when it changes. */
  standing: true;
  /** It is a catalog's item, and the catalog does not say since when it has been so. */
  undated: true;
  /** The activity is a history's record of a query, which another run may have reported under one of these `queryMark`s. */
  query: { marks: Key[]; node?: Key; isTest?: true; senderLimits?: Limits };
  /** Under `ran:MARK`, each query that the run says it sent. */
  [query: `ran:${Key}`]: true;
  /** The `nodeMark` of the dbt node that it runs. */
  node: Key;
}

/** Under `usedBy:KEY`, each who has run a query of this shape. The stamp is that of their last. */
export type QueryUsers = Record<`usedBy:${Key}`, string>;

/** The group of `jobRuns` that has the queries which are part of another run, and so in no other group. */
export const JOINED_RUNS = "joined";

/** A shorter id is a counter, which another warehouse has too. */
const SHORTEST_UNIQUE_ID = 20;

/** dbt calls a BigQuery job `project:location.id`. */
const PLACE_OF_JOB = /^.*:[\w-]+\./;

export function queryMark(given: string, source: string): Key {
  const id = source.toLowerCase().startsWith("bigquery") ? given.replace(PLACE_OF_JOB, "") : given;
  return keyOf("query", id.length < SHORTEST_UNIQUE_ID ? normalNamespace(source) : "", id.toLowerCase());
}

/** The same for `model.shop.orders`, and for `shop.orders`, with which that model's job name ends. */
export function nodeMark(node: string): Key {
  return keyOf("node", node.replace(/^(?:model|snapshot|seed|test|operation)\./, ""));
}

/** The group of `queryLinks` that has the queries which a run sent. */
export function queriesGroup(activity: Key): string {
  return `of.${activity}`;
}

/** One thing that an importer has sent, such as a table or a dashboard. */
export interface ImportedItem {
  neighbours?: Neighbours;
  id: string;
  /** Of what was sent. Left out once the thing has gone. */
  digest?: string;
  /** The datasets that go with it. */
  owns: Name[];
  job?: Name;
  /** Its job may use any dataset whose name starts so, without naming it. */
  mayUse?: Name;
  /** In an `untracedGroup`, the group and order of the item's own row. The copy holds while their stamps agree. */
  copyOf?: [group: Key, order: Key];
  stamp: Stamp;
}

/** What stood beside an item in its source, when it was sent. */
export interface Neighbours {
  before?: string;
  after?: string;
}

/** The type of a symlink to the name that a dataset had until now. */
export const FORMER_NAME = "FORMER_NAME";

/** The group of `importedItems` that has a copy of each item which may use any dataset of a namespace. */
export function untracedGroup(namespace: string, rules: NamingRules): Key {
  return keyOf("untraced", sourcesGroup(namespace, rules));
}

/** An importer drops what its items own, so a limited sender's items are kept apart from everybody else's. */
export function itemsGroup(source: string, sender: Limits | undefined): Key {
  const limits = limitsOf(sender);
  return keyOf("items", source, limits && scopeOf(limits));
}

export type Period = [from: Micros, to: Micros];

/** A history of the queries in one namespace, as far as it has been imported. */
export interface ReadSource {
  name: string;
  /** Oldest first. */
  periods: Period[];
}

export function sourcesGroup(namespace: string, rules: NamingRules): Key {
  return keyOf("sources", normalNamespace(aliasedNamespace(namespace, rules)));
}

/** A file begins with its first query and ends with its last, so two that follow each other are a little apart. */
const LONGEST_LULL = HOUR;

/** The same in whatever order and groups the periods are united. */
export function united(periods: readonly Period[]): Period[] {
  const all: Period[] = [];
  for (const [from, to] of periods.toSorted(([a], [b]) => a - b)) {
    const last = all.at(-1);
    if (last && from - last[1] <= LONGEST_LULL) last[1] = Math.max(last[1], to);
    else all.push([from, to]);
  }
  return all;
}
