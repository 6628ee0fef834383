import { type Asset, assetOf, type Dataset } from "../../../graph/read/assets.js";
import type { Reading } from "../../../graph/read/reading.js";
import { edgesFrom, names, sourceIn } from "../../../graph/walk/column-steps.js";
import type { Graph, Link } from "../../../graph/walk/graph-at.js";
import { spellerOf } from "../../../model/columns.js";
import { DAY } from "../../../model/durations.js";
import { groupedBy } from "../../../model/groups.js";
import { sortedUnique } from "../../../model/names.js";
import { platformOf } from "../../../model/naming.js";
import { type DatasetRecord, NO_OUTPUT } from "../../../model/records.js";
import { LAST, startOf, timeOf } from "../../../model/stamp.js";
import type { Micros } from "../../../model/time.js";
import type { FoundChange } from "../../changes/change.js";
import { schemaChanges } from "../../changes/schema-changes.js";
import { typesDiffer } from "../../checks/column-types.js";
import { departuresFrom } from "../../contracts/departures.js";
import type { DatasetPromises } from "../../promises/dataset-promises.js";
import type { Governance } from "../../promises/governance/governance.js";
import { type Promises, targetsOf } from "../../promises/resolve.js";
import { endOfLifeOf } from "../deadlines.js";
import { type Finding, LIFETIME, listed, NEWS, words } from "../findings.js";

/** A new type with which every reader has run is accepted after so long. */
const NEW_TYPE_SETTLES = 3 * DAY;

export function hasChangedLately({ history }: DatasetRecord, now: Micros): boolean {
  const last = history.at(-1);
  return last !== undefined && (history.length > 1 || last.dropped === true) && last.order > startOf(now - LIFETIME);
}

export function readsColumn({ lineage }: Link, asset: Asset): boolean {
  const source = sourceIn(lineage, asset.dataset.key);
  return source !== undefined && (names(source, asset) || edgesFrom(source, asset).length > 0);
}

/** The columns that went away or changed type, are still so, and are read. `changed` says that there are any, read or not. */
export async function driftOf(
  reading: Reading,
  graph: Graph,
  dataset: Dataset,
  promises: Promises | undefined,
  now: Micros,
): Promise<{ finding?: Finding; changed: boolean }> {
  const changes = await schemaChanges(reading, dataset, { from: startOf(now - LIFETIME), to: LAST });
  if (dataset.state?.dropped) {
    const drop = changes.find(({ asset }) => asset.column === undefined);
    return { finding: drop && (await lossOf(graph, drop, promises)), changed: drop !== undefined };
  }
  const lasting = [...groupedBy(changes, ({ asset }) => asset.id).values()].flatMap((all) => {
    const [was, last] = [all.find(({ before }) => before !== undefined), all.at(-1)];
    const column = last?.asset.column;
    if (!was || !last || column === undefined) return [];
    const spelled = spellerOf(dataset.columns).find(column);
    const type = dataset.columns.find(({ name }) => name === spelled)?.type;
    // A column of no known type is given by its name.
    if (spelled !== undefined && (was.before === column || !typesDiffer(was.before, type))) return [];
    const what = spelled === undefined ? "went away" : `changed its type from ${was.before} to ${type}`;
    return [{ ...last, column, at: timeOf(last.stamp), isGone: spelled === undefined, what }];
  });
  const links = lasting.length > 0 ? await graph.outOf(dataset.key) : [];
  const drifts = lasting.flatMap((change) => {
    const readers = links.filter((link) => link.output !== dataset.key && readsColumn(link, assetOf(dataset, change.column)));
    const consumers = promises ? consumersOfColumn(promises, dataset, change.column).length : 0;
    const haveCoped =
      !change.isGone && readers.every(({ statement }) => statement.declared || timeOf(statement.stamp) > change.at);
    const until = change.at + (haveCoped ? NEW_TYPE_SETTLES : LIFETIME);
    return readers.length + consumers > 0 && until > now ? [{ ...change, until }] : [];
  });
  const [first] = drifts.sort((a, b) => a.at - b.at);
  if (!first) return { changed: lasting.length > 0 };
  const all = listed(drifts.map(({ column, what }) => `${column} ${what}`));
  const finding: Finding = {
    kind: "SCHEMA_DRIFT",
    dataset: dataset.key,
    job: first.jobKey,
    activity: first.activity,
    columns: drifts.map(({ column }) => column),
    words: words`Columns of ${{ dataset: dataset.key }} that are read have changed: ${all}.`,
    since: first.at,
    newsUntil: Math.max(...drifts.map(({ at }) => at)) + NEWS.ofEvent,
    until: Math.max(...drifts.map(({ until }) => until)),
    sharedCause: `schema ${first.activity}`,
  };
  return { finding, changed: true };
}

/** A dataset has gone, and something that is still there is built from it. A job that has run since does without it. */
async function lossOf(graph: Graph, drop: FoundChange, promises: Promises | undefined): Promise<Finding | undefined> {
  const [{ key }, at] = [drop.asset.dataset, timeOf(drop.stamp)];
  const waiting = (await graph.outOf(key)).filter(
    ({ output, statement: { declared, view, confirmedAt } }) =>
      output !== NO_OUTPUT && (declared || view || (confirmedAt < at && confirmedAt > at - LIFETIME)),
  );
  const outputs = await Promise.all(waiting.map(({ output }) => graph.dataset(output)));
  const isRegistered = promises?.governance.consumers.some(({ reads }) =>
    targetsOf(promises, reads).some(({ dataset }) => dataset.key === key),
  );
  if (!isRegistered && outputs.every(({ state }) => state?.dropped)) return undefined;
  return {
    kind: "SCHEMA_DRIFT",
    dataset: key,
    job: drop.jobKey,
    activity: drop.activity,
    words: words`${{ dataset: key }} was dropped, and is still read.`,
    since: at,
    newsUntil: at + NEWS.ofEvent,
    until: at + LIFETIME,
    sharedCause: `schema ${drop.activity}`,
  };
}

/** The name of a column that has gone matches nothing any more, so it is compared as it was written. */
export function consumersOfColumn(promises: Promises, { key, name }: Dataset, column: string): Governance["consumers"] {
  const whole = `.${name}.${column}`.toLowerCase();
  return promises.governance.consumers.filter(
    ({ reads }) =>
      targetsOf(promises, reads).some((target) => target.dataset.key === key && (target.column ?? column) === column) ||
      reads.some(({ text }) => text.includes(".") && whole.endsWith(`.${text.toLowerCase()}`)),
  );
}

/** How a dataset departs from the columns that are promised of it. A column that has reached its end of life may go. */
export async function brokenContractOf(
  reading: Reading,
  { key, namespace, state, columns }: Dataset,
  promised: DatasetPromises,
  lastWrite: Micros | undefined,
  now: Micros,
): Promise<Finding | undefined> {
  if (!state || state.abandoned || endOfLifeOf(promised) <= now) return undefined;
  const ended = new Set(promised.deprecations.flatMap(({ column, endOfLife = Infinity }) => (endOfLife <= now && column) || []));
  const broken = promised.schemas.flatMap(({ columns: wanted, promisedIn }) => {
    const kept = wanted.filter(({ name }) => !ended.has(name));
    const departures = departuresFrom(kept, { columns, complete: state.complete }, platformOf(namespace));
    return state.dropped || departures.length > 0 ? [{ promisedIn, departures }] : [];
  });
  if (broken.length === 0) return undefined;
  const departures = broken.flatMap((one) => one.departures);
  const how = state.dropped ? "it was dropped" : listed(sortedUnique(departures.map((one) => `${one.column} ${one.words}`)));
  const since = timeOf(state.order);
  return {
    kind: "CONTRACT_BROKEN",
    dataset: key,
    job: (await reading.get("touches", key, state.order))?.job,
    activity: state.activity,
    columns: state.dropped ? undefined : sortedUnique(departures.map(({ column }) => column)),
    words: words`${{ dataset: key }} breaks the contract ${listed(broken.map(({ promisedIn }) => promisedIn))}: ${how}.`,
    since,
    newsUntil: Math.max(since + NEWS.ofState, (lastWrite ?? since) + NEWS.ofEvent),
    until: endOfLifeOf(promised),
    isPromised: true,
    sharedCause: `schema ${state.activity}`,
  };
}
