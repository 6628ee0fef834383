import { versionGroup } from "../../../derive/activities/activity-rows.js";
import { environmentsOf } from "../../../graph/environments.js";
import { Reading, type ReadingParts } from "../../../graph/read/reading.js";
import { isUnnamed } from "../../../graph/read/unnamed.js";
import { ALL_RUNS, FAILED_RUNS, FAILURES } from "../../../graph/store/listings.js";
import { createContentCache, createRowCache } from "../../../graph/store/records.js";
import type { Address, Store } from "../../../graph/store/store.js";
import type { Tables } from "../../../graph/store/tables.js";
import { flowOfGroup } from "../../../graph/walk/effective-lineage.js";
import type { Limits } from "../../../model/access.js";
import { PRODUCTION } from "../../../model/environments.js";
import type { Key } from "../../../model/hash.js";
import type { Statement } from "../../../model/records.js";
import { veiledEntry, WITHHELD_QUERY } from "./events.js";
import { marked, veiledLineage, veiledLogic, withoutMark } from "./lineages.js";
import { HIDDEN_TEXT, OutsideNames } from "./outside-names.js";
import { withProseHidden } from "./prose.js";
import { NO_COLUMNS, veiledActivity, veiledDataset, veiledJob, veiledTouch, WITHHELD_SQL } from "./records.js";
import { type RowRules, ruledStore } from "./row-rules.js";
import { every, Territory } from "./territory.js";

/**
 * The one place where limits on what a reader sees are enforced. Every question reads the store and the log through this, and
 * gets no name, column or text of what lies outside: only stand-ins, with the edges between them.
 */
export function veiled(parts: ReadingParts, limits: Limits, isForCheck = false): ReadingParts {
  const territory = new Territory(new Reading(parts), limits, isForCheck);
  const { log } = parts;
  return {
    ...parts,
    store: new Veil(territory).store(),
    log: {
      head: () => log.head(),
      entries: async (numbers) =>
        Promise.all((await log.entries(numbers)).map((entry) => entry && veiledEntry(territory, entry))),
    },
    veil: {
      limits,
      whole: territory.whole,
      hasDataset: (key) => territory.hasDataset(key),
      columnFor: (column) => territory.columnFor(column),
      nameHider: () => nameHider(territory),
    },
    // The shared caches hold rows as they are.
    caches: { rows: createRowCache(), content: createContentCache() },
  };
}

async function nameHider(territory: Territory): Promise<(text: string) => string> {
  const names = await OutsideNames.of(territory);
  return (text) => names.hide(text);
}

const MADE_UP = new Map<Key, Tables["columnLists" | "sqlTexts"]>([
  [NO_COLUMNS, []],
  [WITHHELD_SQL, { template: WITHHELD_QUERY }],
]);

function mapValues<Value>(record: Record<string, Value>, change: (value: Value) => Value): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}

class Veil {
  readonly #territory: Territory;
  /** By the group that a question will ask `versionedWrites` for, having read a version in an activity. */
  readonly #versions = new Map<string, { group: string; dataset: Key }>();

  constructor(territory: Territory) {
    this.#territory = territory;
  }

  store(): Store {
    const territory = this.#territory;
    const { store } = territory.whole;
    const ruled = ruledStore(this.#byShownKeys(store), this.#rules());
    return {
      ...ruled,
      findWords: (words, limit) => this.#findWords(words, limit),
      // Questions count only the rows of a dataset, or of one of its flows.
      async count(table, ranges) {
        const counts = await store.count(table, ranges);
        const seen = await Promise.all(ranges.map(({ group }) => territory.hasDataset(group.split(".")[0] ?? "")));
        return counts.map((count, index) => (seen[index] ? count : 0));
      },
    };
  }

  /** The rows as they are, under the keys that veiled rows point to. */
  #byShownKeys(store: Store): Store {
    const stored = <Place extends { group: string }>(place: Place): Place => ({
      ...place,
      group: this.#versions.get(place.group)?.group ?? withoutMark(place.group),
    });
    return {
      ...ruledStore(store, {}),
      get: async (table, addresses) =>
        Promise.all(
          addresses
            .map(stored)
            .map(
              ({ group, order }) =>
                (MADE_UP.get(group) as Tables[typeof table] | undefined) ?? this.#territory.whole.get(table, group, order),
            ),
        ),
      async scan(table, ranges) {
        const pages = await store.scan(table, ranges.map(stored));
        return pages.map((rows, index) => rows.map((row) => ({ ...row, group: ranges[index]?.group ?? row.group })));
      },
    };
  }

  /** The other tables that questions read hold only keys, times and numbers. */
  #rules(): RowRules {
    const territory = this.#territory;
    const { whole } = territory;
    const noteVersion = (dataset: Key, version: string, shown: string): unknown =>
      this.#versions.set(versionGroup(dataset, shown), { group: versionGroup(dataset, version), dataset });
    const ofFlow = <Row extends Pick<Statement, "job" | "lineage">>(row: Row, { group }: Address): Promise<Row> =>
      marked(territory, row, flowOfGroup(group)[1]);
    const byOutput = async <Value extends Statement | null>(statements: Record<Key, Value>): Promise<Record<Key, Value>> =>
      Object.fromEntries(
        await Promise.all(
          Object.entries(statements).map(async ([output, one]) => [output, one && (await marked(territory, one, output))]),
        ),
      );
    // The rules' patterns are hidden, so each record says where they put it.
    const placed = async <Shown extends object>(shown: Shown, environment: string): Promise<Shown> => {
      const names = environment !== PRODUCTION && isUnnamed(shown) ? await OutsideNames.of(territory) : undefined;
      return Object.assign(shown, { environment: names?.environment(environment) ?? environment });
    };
    return {
      datasets: async (record, { group }) =>
        placed(await veiledDataset(territory, record, group), (await environmentsOf(whole)).ofDataset(record)),
      jobs: async (record, { group }) =>
        placed(await veiledJob(territory, record, group), (await environmentsOf(whole)).ofJob(record)),
      async environments({ rules, projects }) {
        const names = (await environmentsOf(whole)).areSeveral ? await OutsideNames.of(territory) : undefined;
        const shown = (environment: string): string => names?.environment(environment) ?? environment;
        return {
          rules: mapValues(rules, (rule) => ({ ...rule, pattern: HIDDEN_TEXT, environment: shown(rule.environment) })),
          projects: mapValues(projects, (places) => mapValues(places, shown)),
        };
      },
      dbtProjects: (places) =>
        mapValues(places, (place) =>
          territory.hasSchema(place) ? place : { ...place, namespace: HIDDEN_TEXT, schema: HIDDEN_TEXT },
        ),
      async dbtMembers(member) {
        // A sender is named only for a project of which some job and table can be seen.
        if (member.role === "sender") return member;
        return (await (member.role === "job" ? territory.hasJob(member.key) : territory.hasDataset(member.key)))
          ? member
          : undefined;
      },
      corrections: () => undefined,
      async deeds(deed) {
        const isSeen = deed.about?.length && (await every(deed.about, (name) => territory.hasDatasetNamed(name)));
        return isSeen ? withProseHidden(deed, await nameHider(territory)) : undefined;
      },
      outbox: () => undefined,
      channelNames: () => undefined,
      // `incidents/seen.ts` reads these whole, and keeps the symptoms of the datasets inside.
      incidents: () => undefined,
      principalRuns: () => undefined,
      async importedItems(item) {
        const hasJob = !item.job || (await territory.hasJobNamed(item.job));
        return hasJob && (await every(item.owns, (name) => territory.hasDatasetNamed(name))) ? item : undefined;
      },
      costs: async (charge) => (charge.job && (await territory.hasJob(charge.job)) ? charge : undefined),
      activities: (activity, { group }) => veiledActivity(territory, activity, group, noteVersion),
      touches: (touch, { group }) => veiledTouch(territory, touch, group),

      lineages: (lineage, { group }) => veiledLineage(territory, lineage, group),
      logics: (logic, { group }) => veiledLogic(territory, logic, group),
      statedLineages: () => ({ sources: [], columns: [] }),
      sqlTexts: async (text) => ((await OutsideNames.of(territory)).areIn(text.template) ? { template: WITHHELD_QUERY } : text),
      async columnLists(columns) {
        const names = columns.some(({ description }) => description) ? await OutsideNames.of(territory) : undefined;
        return columns.map((column) => ({ ...column, description: column.description && names?.hide(column.description) }));
      },

      statements: ofFlow,
      attempts: ofFlow,
      bareWrites: ofFlow,
      partialWrites: ofFlow,
      deposits: (deposit, { group }) => marked(territory, deposit, group.split(".")[0] ?? ""),
      versionedWrites: (statement, { group }) => marked(territory, statement, this.#versions.get(group)?.dataset ?? ""),
      fillings: (filling) => marked(territory, filling, filling.output),
      clearings: async (clearing, { group }) => ({
        ...clearing,
        view: clearing.view && (await marked(territory, clearing.view, group)),
      }),
      declarations: byOutput,
      children: async (child) => ({ ...child, statements: await byOutput(child.statements) }),
      async flows({ head, ...flow }) {
        const statements = await Promise.all(head?.statements.map((one) => marked(territory, one, flow.output)) ?? []);
        return { ...flow, head: head && { ...head, statements } };
      },

      listings: async (key, { group }) =>
        (await (group === "jobs" ? territory.hasJob(key) : territory.hasDataset(key))) ? key : undefined,
      async jobRuns(row, { group }) {
        if (group !== ALL_RUNS && group !== FAILED_RUNS && group !== FAILURES) return row;
        const job = (await territory.whole.get("activities", row.activity))?.facts.job?.[1];
        return job && (await territory.hasJob(job)) ? row : undefined;
      },
      // A tag is still traced from a hidden dataset, but its key is not listed for it.
      tagIndex: async (row) =>
        (await territory.hasDataset(row.dataset)) ? row : row.tagKey === undefined ? undefined : { dataset: row.dataset },
    };
  }

  /** Hidden matches do not use up the limit, which would show as an answer that is cut off. */
  async #findWords(words: readonly string[], limit: number): Promise<string[]> {
    const territory = this.#territory;
    for (let asked = limit; ; asked *= 4) {
      const ids = await territory.whole.store.findWords(words, asked);
      const seen = await Promise.all(
        ids.map((id) => (id.startsWith("j") ? territory.hasJob(id.slice(1)) : territory.hasDataset(id.slice(1)))),
      );
      const found = ids.filter((_, index) => seen[index]);
      if (found.length >= limit || ids.length < asked) return found.slice(0, limit);
    }
  }
}
