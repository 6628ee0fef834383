import { EnvironmentScope, environmentOfDataset, environmentOfJob, requireEnvironment } from "../../graph/environments.js";
import { type Asset, assetOf, datasetAt } from "../../graph/read/assets.js";
import { badInput } from "../../graph/read/errors.js";
import { type Job, jobByKey } from "../../graph/read/find.js";
import { type Page, type PageRequest, pageOfList } from "../../graph/read/paging.js";
import type { Reading } from "../../graph/read/reading.js";
import { describedBy, namesOf } from "../../graph/store/datasets.js";
import { partOfWord } from "../../graph/store/store.js";
import { type Completeness, completenessOf, type Gap } from "../../graph/walk/completeness.js";
import type { DatasetKind } from "../../model/dataset-kinds.js";
import { ALL_ENVIRONMENTS } from "../../model/environments.js";
import { type Key, keyOf } from "../../model/hash.js";
import { compareNames, compareText, type Name } from "../../model/names.js";
import { aliasedNamespace, normalNamespace } from "../../model/naming.js";
import { once } from "../../model/once.js";
import type { Column } from "../../model/records.js";
import { JOB_MARK, nameMark, namespaceMark, ownName, wholeNameMark } from "../../model/search-marks.js";
import { currentValues } from "../../model/stamp.js";
import { isSoughtInside, typedWords } from "../../model/words.js";
import { kindOf } from "../catalog/kinds.js";
import { findRun, type Run } from "../catalog/runs.js";
import { findTerms } from "../glossary/finding-terms.js";
import { columnsOfTerm, type Term } from "../glossary/terms.js";
import { contractOwnersOf, labelledByContracts } from "../promises/contract-labels.js";
import { type AssetTag, labelled, ownTags } from "../tags/labels.js";
import { fits, reachOf, type TagFilter, tagsOfJob } from "../tags/tags.js";
import { fieldsOf, fieldsOfColumn, scoreOf, tagField, worths } from "./search-rank.js";

export type SearchKind = "DATASET" | "COLUMN" | "JOB" | "RUN";

export interface SearchRequest {
  text: string;
  kinds?: readonly SearchKind[] | null;
  datasetKinds?: readonly DatasetKind[] | null;
  namespace?: string | null;
  tag?: string | null;
  tagValue?: string | null;
  environment?: string | null;
}

export interface SearchHit {
  kind: SearchKind;
  asset?: Asset;
  job?: Job;
  run?: Run;
  description?: string;
  term?: Term;
  score: number;
}

interface Found {
  hits: SearchHit[];
  terms: Term[];
  truncated: boolean;
  gaps: Gap[];
}

const KINDS: SearchKind[] = ["DATASET", "COLUMN", "JOB", "RUN"];
const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;
/** For each question to the index. */
const CANDIDATES = 2000;
const WORDS_FOR_INDEX = 16;
const MOST_TERMS = 20;
const MOST_WORDS = 1000;
/** What a word is worth to a dataset when only one of its columns has it. */
const SCATTERED = 0.5;

export async function search(
  reading: Reading,
  request: SearchRequest,
  page: PageRequest,
): Promise<Page<SearchHit> & { total: number; terms: Term[]; completeness: Completeness }> {
  const { text, kinds, namespace, tag, tagValue } = request;
  if (typeof tagValue === "string" && typeof tag !== "string") throw badInput("`tagValue` needs `tag`.");
  const { hits, terms, truncated, gaps } = await reading.cached(
    `search|${keyOf(text, kinds, namespace, tag, tagValue)}`,
    () => new Search(reading, request).run(),
    (found) => found.hits.length,
  );
  const wanted = request.environment ?? (typeof tag === "string" ? ALL_ENVIRONMENTS : undefined);
  const scope = new EnvironmentScope(reading, await requireEnvironment(reading, wanted));
  const listed = await Promise.all(
    hits.map(async (hit) => (await isOfKind(reading, hit, request)) && isListed(reading, scope, hit)),
  );
  const shown = hits.filter((_, index) => listed[index]);
  const completeness = { ...completenessOf(reading, truncated, gaps), leftOut: scope.leftOut() };
  return { ...pageOfList(shown, page), total: shown.length, terms, completeness };
}

async function isOfKind(reading: Reading, { asset }: SearchHit, { datasetKinds }: SearchRequest): Promise<boolean> {
  return !datasetKinds?.length || (asset !== undefined && datasetKinds.includes(await kindOf(reading, asset.dataset)));
}

async function isListed(reading: Reading, scope: EnvironmentScope, { asset, job, run }: SearchHit): Promise<boolean> {
  if (run) return true;
  if (job) return scope.lists("jobs", job.key, await environmentOfJob(reading, job.key));
  return !asset || scope.lists("datasets", asset.dataset.key, await environmentOfDataset(reading, asset.dataset.key));
}

function nameOf({ asset, job }: SearchHit): Name & { column?: string } {
  return asset ?? job ?? { namespace: "", name: "" };
}

/** Among equal matches, the shorter name has less in it that was not asked for. */
function bestFirst(hits: readonly SearchHit[]): SearchHit[] {
  return hits
    .map((hit) => ({ hit, name: nameOf(hit), length: (nameOf(hit).column ?? ownName(nameOf(hit).name)).length }))
    .sort(
      (a, b) =>
        b.hit.score - a.hit.score ||
        KINDS.indexOf(a.hit.kind) - KINDS.indexOf(b.hit.kind) ||
        a.length - b.length ||
        compareNames(a.name, b.name) ||
        compareText(a.name.column ?? "", b.name.column ?? ""),
    )
    .map(({ hit }) => hit);
}

/** The store's index only finds candidates. What matches, and how well, is decided here. */
class Search {
  readonly #reading: Reading;
  readonly #text: string;
  readonly #typed: string[];
  readonly #words: string[];
  readonly #kinds: readonly SearchKind[];
  readonly #namespace: string | undefined;
  readonly #tag: TagFilter | undefined;
  /** By description and name. A warehouse has the same columns in many tables. */
  readonly #worths = new Map<string | undefined, Map<string, number[]>>();
  #truncated = false;

  constructor(reading: Reading, { text, kinds, namespace, tag, tagValue }: SearchRequest) {
    this.#reading = reading;
    this.#text = text.trim();
    this.#typed = typedWords(text);
    this.#words = [...new Set(this.#typed)];
    this.#kinds = kinds?.length ? kinds : KINDS;
    this.#namespace = namespace ?? undefined;
    this.#tag = typeof tag === "string" ? { key: tag, value: tagValue } : undefined;
    if (this.#words.length > MOST_WORDS) throw badInput(`A search may have up to ${MOST_WORDS} words.`);
  }

  async run(): Promise<Found> {
    if (this.#words.length === 0 && !this.#tag) return { hits: [], terms: [], truncated: false, gaps: [] };
    const [assets, jobs, runs, glossary] = await Promise.all([this.#assets(), this.#jobs(), this.#runs(), this.#terms()]);
    const byTerm = new Map(glossary.hits.toReversed().map((hit) => [hit.asset?.id, hit]));
    const own = assets.hits.map((hit) => {
      const { term, score = 0 } = byTerm.get(hit.asset?.id) ?? {};
      return byTerm.delete(hit.asset?.id) ? { ...hit, term, score: Math.max(score, hit.score) } : hit;
    });
    const hits = bestFirst([...own, ...byTerm.values(), ...jobs].filter(({ kind }) => this.#kinds.includes(kind)));
    return { hits: [...runs, ...hits], terms: glossary.terms, truncated: this.#truncated, gaps: assets.gaps };
  }

  /** A column is found by its term too. */
  async #terms(): Promise<Pick<Found, "hits" | "terms">> {
    const found = this.#tag ? [] : await findTerms(this.#reading, this.#text);
    this.#truncated ||= found.splice(MOST_TERMS).length > 0;
    const namespace = this.#namespace && aliasedNamespace(this.#namespace, this.#reading.naming);
    const hits = found.map(async ({ term, score }) =>
      (await columnsOfTerm(this.#reading, term))
        .filter(({ asset }) => isIn(namespace, [asset]))
        .map(({ asset }): SearchHit => {
          const description = asset.dataset.columns.find(({ name }) => name === asset.column)?.description;
          return { kind: "COLUMN", asset, term, score, description: description ?? term.definition };
        }),
    );
    return { hits: (await Promise.all(hits)).flat(), terms: found.map(({ term }) => term) };
  }

  async #assets(): Promise<Pick<Found, "hits" | "gaps">> {
    if (!this.#kinds.includes("DATASET") && !this.#kinds.includes("COLUMN")) return { hits: [], gaps: [] };
    const namespace = this.#namespace === undefined ? undefined : aliasedNamespace(this.#namespace, this.#reading.naming);
    const filter = this.#tag;
    const reach = filter && (await reachOf(this.#reading, filter.key));
    const carriers = filter && reach?.tags.filter((tag) => fits(tag, filter)).map(({ asset }) => asset);
    this.#truncated ||= reach?.truncated ?? false;
    const keys = carriers ? new Set(carriers.map(({ dataset }) => dataset.key)) : await this.#candidates("d", namespace, []);
    // The index has nothing of contracts.
    const promised = carriers ? [] : await labelledByContracts(this.#reading, this.#words);
    this.#truncated ||= promised.splice(CANDIDATES).length > 0;
    for (const key of promised) keys.add(key);
    const hits = (await Promise.all([...keys].map((key) => this.#inDataset(key, namespace)))).flat();
    const wanted = carriers && new Set(carriers.map(({ id }) => id));
    return { hits: hits.filter(({ asset }) => !wanted || wanted.has(asset?.id ?? "")), gaps: reach?.gaps ?? [] };
  }

  /** When too much matches, the index is asked again for what matches by name, so that the best is not cut off. */
  async #candidates(prefix: "d" | "j", namespace: string | undefined, more: readonly string[]): Promise<Set<Key>> {
    const words = this.#words.toSorted((a, b) => b.length - a.length).slice(0, WORDS_FOR_INDEX);
    const filters = [...more, ...(namespace === undefined ? [] : [namespaceMark(namespace)])];
    const find = async (wanted: readonly string[]): Promise<Key[]> =>
      (await this.#reading.store.findWords([...wanted, ...filters], CANDIDATES + 1))
        .filter((id) => id.startsWith(prefix))
        .map((id) => id.slice(1));
    const starting = await find(words);
    const isCrowded = starting.length > CANDIDATES;
    const further = await Promise.all(
      isCrowded
        ? [find(words.map(nameMark)), find([wholeNameMark(this.#typed)])]
        : words.some(isSoughtInside)
          ? [find(words.map((word) => (isSoughtInside(word) ? partOfWord(word) : word)))]
          : [],
    );
    this.#truncated ||= isCrowded || further.some((keys) => keys.length > CANDIDATES);
    return new Set([...starting, ...further.flat()]);
  }

  /** A column is a hit when it has one of the words, and its dataset has the rest. */
  async #inDataset(key: Key, namespace: string | undefined): Promise<SearchHit[]> {
    const [dataset, names] = await Promise.all([datasetAt(this.#reading, key), namesOf(this.#reading, key)]);
    if (!isIn(namespace, names)) return [];
    const described = describedBy(names);
    const about = { ...described, owners: [...(described.owners ?? []), ...(await contractOwnersOf(this.#reading, key))] };
    const tags = new Map<string, AssetTag[]>();
    for (const tag of ownTags(await labelled(this.#reading, dataset))) once(tags, tag.asset.id, () => []).push(tag);
    const own = worths(this.#words, fieldsOf(names, about, tags.get(key) ?? []));
    const scattered = [...own];
    const hits: SearchHit[] = [];
    const onlyTagged = [...tags.values()].flatMap(([tag]): Column[] => {
      const name = tag?.asset.column;
      return name === undefined || dataset.state?.complete || dataset.columns.some((one) => one.name === name) ? [] : [{ name }];
    });
    for (const column of [...dataset.columns, ...onlyTagged]) {
      const labels = tags.size > 0 && tags.get(assetOf(dataset, column.name).id);
      const worth = labels ? worths(this.#words, [...fieldsOfColumn(column), tagField(labels)]) : this.#worthOf(column);
      if (!this.#tag && !worth.some(Boolean)) continue;
      for (const [index, one] of worth.entries()) if (one > 0) scattered[index] ||= SCATTERED;
      const together = worth.map((one, index) => one || (own[index] ?? 0) / 2);
      const score = scoreOf(this.#typed, together, [`${dataset.name}.${column.name}`]);
      if (score !== undefined)
        hits.push({ kind: "COLUMN", asset: assetOf(dataset, column.name), description: column.description, score });
    }
    const columnsAnswer = hits.length > 0 && this.#kinds.includes("COLUMN") && !this.#tag;
    const score = scoreOf(
      this.#typed,
      columnsAnswer ? own : scattered,
      names.map(({ name }) => name),
    );
    if (score !== undefined) hits.push({ kind: "DATASET", asset: assetOf(dataset), description: about.description, score });
    return hits;
  }

  #worthOf(column: Column): number[] {
    const byName = once(this.#worths, column.description, () => new Map());
    return once(byName, column.name, () => worths(this.#words, fieldsOfColumn(column)));
  }

  /** By its whole id. A UUID may have other text around it, as in a line from a log. */
  async #runs(): Promise<SearchHit[]> {
    if (!this.#kinds.includes("RUN") || this.#tag) return [];
    const [uuid] = UUID.exec(this.#text) ?? [];
    const run = (await findRun(this.#reading, this.#text)) ?? (uuid ? await findRun(this.#reading, uuid) : undefined);
    const job = await jobByKey(this.#reading, run?.activity.facts.job?.[1] ?? undefined);
    return job && isIn(this.#namespace, [job]) ? [{ kind: "RUN", run, job, score: Infinity }] : [];
  }

  async #jobs(): Promise<SearchHit[]> {
    if (!this.#kinds.includes("JOB")) return [];
    const filter = this.#tag;
    const keys = await this.#candidates("j", this.#namespace, [
      JOB_MARK,
      ...typedWords(filter?.key ?? "").slice(0, WORDS_FOR_INDEX),
    ]);
    const jobs = await Promise.all([...keys].map((key) => jobByKey(this.#reading, key)));
    return jobs.flatMap((job): SearchHit[] => {
      if (!job || !isIn(this.#namespace, [job])) return [];
      const tags = tagsOfJob(job);
      if (filter && !tags.some((tag) => fits(tag, filter))) return [];
      const about = currentValues(job.record.about);
      const score = scoreOf(this.#typed, worths(this.#words, fieldsOf([job], about, tags)), [job.name]);
      return score === undefined ? [] : [{ kind: "JOB", job, description: about.description, score }];
    });
  }
}

function isIn(namespace: string | undefined, names: readonly Name[]): boolean {
  return namespace === undefined || names.some((name) => normalNamespace(name.namespace) === normalNamespace(namespace));
}
