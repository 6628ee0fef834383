import { columnList } from "../../graph/store/datasets.js";
import type { Records } from "../../graph/store/records.js";
import { spellerOf } from "../../model/columns.js";
import { type Environments, PRODUCTION } from "../../model/environments.js";
import type { Key } from "../../model/hash.js";
import { wildcardTest } from "../../model/name-patterns.js";
import { compareNames, compareText } from "../../model/names.js";
import { aliasedNamespace, type NamingRules, normalNamespace, platformOf } from "../../model/naming.js";
import { once } from "../../model/once.js";
import type { Column } from "../../model/records.js";
import type { Catalog, CatalogDataset, CatalogName } from "./catalog.js";
import type { NamePattern } from "./name-pattern.js";

/** A dataset, or one of its columns as the dataset spells it. */
export interface Target {
  dataset: CatalogDataset;
  column?: string;
}

export interface Resolution {
  /** By namespace, name and column. */
  targets: Target[];
  /** The name has no `*`, and could be any one of the targets. */
  isAmbiguous: boolean;
}

const SERVER = /^([a-z][\w+.-]*):\/\/([^/]*)\/?(.*)$/is;
const DEEPEST_FIELD = 12;

/** Finds what names mean as the command line does, but in memory, and with `*` for any characters. */
export class NameResolver {
  readonly catalog: Catalog;
  readonly naming: NamingRules;
  /** By dataset: each list of columns that its answers so far rest on. */
  readonly columnsRead = new Map<Key, Key | undefined>();
  readonly #records: Records;
  readonly #environments: Environments;
  readonly #resolved = new Map<string, Promise<Resolution>>();

  constructor(catalog: Catalog, records: Records, environments: Environments, naming: NamingRules) {
    this.catalog = catalog;
    this.naming = naming;
    this.#records = records;
    this.#environments = environments;
  }

  resolve({ text, kind }: Pick<NamePattern, "text" | "kind">): Promise<Resolution> {
    return once(this.#resolved, `${kind} ${text}`, async () => {
      const isWild = text.includes("*");
      const ofNamespace = kind === "places" ? this.#matching(`${text}/*`, true) : [];
      if (ofNamespace.length > 0 && !isWild) return resolution(ofNamespace.map(targetOf), false);
      const names = kind === "columns" ? [] : [...ofNamespace, ...this.#named(text)];
      if (names.length > 0 || kind === "datasets" || kind === "places")
        return isWild || isNamespace(text) ? resolution(names.map(targetOf), false) : this.theOneOf(names, text);
      return isWild ? resolution(await this.#columnsMatching(text), false) : this.#column(text);
    });
  }

  /** Of several, production's is meant, and one that is not dropped, then one with the whole name, then one in this very case. */
  theOneOf(names: readonly (CatalogName & { column?: string })[], typed: string): Resolution {
    const wholeIn = new Set(names.flatMap(({ lower, normal }) => (lower === typed.toLowerCase() ? normal : [])));
    const preferences: ((name: CatalogName) => boolean)[] = [
      ({ dataset }) => this.#environments.ofDataset(dataset) === PRODUCTION,
      ({ dataset }) => !dataset.isDropped,
      ({ lower, normal }) => lower === typed.toLowerCase() || !wholeIn.has(normal),
    ];
    const best = preferences.reduce((left, isPreferred) => (left.some(isPreferred) ? left.filter(isPreferred) : left), names);
    const spellings = new Set(best.map(({ normal, lower }) => `${normal} ${lower}`));
    const exact = spellings.size === 1 ? best.filter(({ name }) => name.endsWith(typed)) : [];
    return resolution((exact.length > 0 ? exact : best).map(targetOf), true);
  }

  #columnsOf({ key }: CatalogDataset): Promise<Column[]> {
    const list = this.catalog.columnsOf(key);
    this.columnsRead.set(key, list);
    return columnList(this.#records, list);
  }

  #named(text: string): CatalogName[] {
    if (isNamespace(text)) return this.#matching(`${text.replace(/\/$/, "")}/*`, true);
    if (text.includes("*") || SERVER.test(text)) return this.#matching(text, false);
    const names = this.catalog.endingIn(text);
    return names.length === 0 && text.includes("/") ? this.#matching(text, true) : names;
  }

  #matching(pattern: string, startsWithNamespace: boolean): CatalogName[] {
    const fits = this.#tester(pattern, startsWithNamespace);
    return this.catalog.names.filter((name) => fits(name, name.lower));
  }

  /** A pattern fits the last parts of a name, or if it has a slash, all of `NAMESPACE/NAME`. */
  #tester(pattern: string, startsWithNamespace: boolean): (name: CatalogName, text: string) => boolean {
    const lower = pattern.toLowerCase();
    const bare = lower.replace(/^\/+/, "");
    const byName = startsWithNamespace || SERVER.test(pattern) ? [] : [bare, `*.${bare}`, `*/${bare}`].map(wildcardTest);
    const inFull = pattern.includes("/")
      ? [...new Set([lower, this.#normalSpelling(pattern).toLowerCase()])].map(wildcardTest)
      : [];
    return ({ namespace, normal }, text) =>
      byName.some((fits) => fits(text)) ||
      inFull.some((fits) => fits(`${normal.toLowerCase()}/${text}`) || fits(`${namespace.toLowerCase()}/${text}`));
  }

  #normalSpelling(pattern: string): string {
    const [, scheme, server = "", rest] = SERVER.exec(pattern) ?? [];
    if (!scheme) return pattern;
    if (server.includes("*")) return `${platformOf(`${scheme}:`)}://${server}/${rest}`;
    return `${normalNamespace(aliasedNamespace(`${scheme}://${server}`, this.naming))}/${rest}`;
  }

  /** Any dot may be the one between the dataset and the column, since a nested field has dots of its own. */
  async #column(text: string): Promise<Resolution> {
    const dots = [...text.matchAll(/\./g)].map(({ index }) => index).slice(-DEEPEST_FIELD);
    const splits = await Promise.all(
      dots.reverse().map(async (dot) => {
        const table = text.slice(0, dot);
        const names = await Promise.all(
          (isNamespace(table) ? [] : this.#named(table)).map(async (name) => ({
            ...name,
            column: spellerOf(await this.#columnsOf(name.dataset)).find(text.slice(dot + 1)),
          })),
        );
        return this.theOneOf(
          names.filter(({ column }) => column !== undefined),
          table,
        );
      }),
    );
    return splits.find(({ targets }) => targets.length > 0) ?? resolution([], false);
  }

  async #columnsMatching(pattern: string): Promise<Target[]> {
    const fits = this.#tester(pattern, false);
    const start = /^([^*./]+)\./.exec(pattern)?.[1]?.toLowerCase() ?? "";
    const names = this.catalog.names.filter(({ lower }) => pattern.includes("/") || lower.includes(start));
    const end = /[^*.]*$/.exec(pattern.toLowerCase())?.[0] ?? "";
    const lists = await Promise.all(names.map(({ dataset }) => this.#columnsOf(dataset)));
    return names.flatMap((name, index) =>
      (lists[index] ?? [])
        .filter((column) => column.name.toLowerCase().endsWith(end))
        .filter((column) => fits(name, `${name.lower}.${column.name.toLowerCase()}`))
        .map((column) => ({ dataset: name.dataset, column: column.name })),
    );
  }
}

/** Such as `s3://ml`, with no name after it. */
function isNamespace(text: string): boolean {
  return SERVER.exec(text)?.[3] === "";
}

function targetOf({ dataset, column }: Target): Target {
  return column === undefined ? { dataset } : { dataset, column };
}

function resolution(found: readonly Target[], isOneMeant: boolean): Resolution {
  const targets = [...new Map(found.map((target) => [`${target.dataset.key}${target.column ?? ""}`, target])).values()];
  targets.sort((a, b) => compareNames(a.dataset, b.dataset) || compareText(a.column ?? "", b.column ?? ""));
  return { targets, isAmbiguous: isOneMeant && targets.length > 1 };
}
