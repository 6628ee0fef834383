import { assetOf, datasetAt } from "../../graph/read/assets.js";
import { QueryError } from "../../graph/read/errors.js";
import type { Reading } from "../../graph/read/reading.js";
import { DAY } from "../../model/durations.js";
import type { Key } from "../../model/hash.js";
import { sortedUnique } from "../../model/names.js";
import { once } from "../../model/once.js";
import type { Score, Tally } from "../../model/scorecard.js";
import { PERSONAL_DATA } from "../../model/tag-suggestions.js";
import { keyId, SENSITIVITY, type TagValue } from "../../model/tags.js";
import { type Micros, now } from "../../model/time.js";
import { ownersOf, type Sketch } from "../catalog/sketches.js";
import { TOUCHES_SEARCHED } from "../catalog/test-results.js";
import { writeTimes } from "../catalog/write-times.js";
import type { ChecklistItem } from "../generated/types.js";
import { deadlinesBetween, endOfLifeOf, timelinessOf } from "../incidents/deadlines.js";
import { allOpen } from "../incidents/seen.js";
import type { Requirement } from "../promises/governance/tiers.js";
import { promisesOf } from "../promises/promises.js";
import { type Promises, targetsOf } from "../promises/resolve.js";
import { COLUMN_LINEAGE_GAPS } from "../reports/coverage.js";
import { reachOf, tagsOfAsset } from "../tags/tags.js";
import { Foundations, type Weakness } from "./foundations.js";
import { type Quality, qualityOf } from "./quality.js";
import { RECENT_TESTS, testsOf } from "./tests.js";

export interface Period {
  from?: Micros | null;
  to?: Micros | null;
}

export interface DatasetScore extends Score {
  key: Key;
  quality?: Quality;
  checklist: { item: ChecklistItem; met: boolean; required: boolean }[];
  restsOn: Weakness[];
}

/** What is read for all datasets together. */
interface Findings {
  late: boolean;
  isClassified: boolean;
  tests: Tally;
  hasGaps: boolean;
}

/** What is read for a dataset of which something is promised. */
interface Standing {
  owners: string[];
  deadlines?: Tally;
  weaknesses: Weakness[];
}

const USUAL_PERIOD = 30 * DAY;
const MOST_WRITES = 10_000;
const MOST_FOLLOWED_UP = 30;
const WEAKNESSES_LISTED = 20;
const CLASSIFYING_TAGS = [SENSITIVITY, PERSONAL_DATA, "classification"];

const ITEMS: [Requirement, ChecklistItem][] = [
  ["owner", "OWNER"],
  ["description", "DESCRIPTION"],
  ["classification", "CLASSIFICATION"],
  ["columnLineage", "COLUMN_LINEAGE"],
  ["retention", "RETENTION"],
  ["contract", "CONTRACT"],
  ["tests", "TESTS"],
];

const retainedBy = new WeakMap<Promises, Set<Key>>();

/** Scores the datasets of one question. */
export class Scorer {
  readonly from: Micros;
  readonly to: Micros;
  readonly promises: Promises;
  /** A dataset had more writes, or a tag reached further, than was read. */
  truncated = false;
  readonly #reading: Reading;
  readonly #foundations: Foundations;
  readonly #isForMany: boolean;
  /** Thousands of datasets have the same. */
  readonly #checklists = new Map<string, DatasetScore["checklist"]>();

  private constructor(reading: Reading, promises: Promises, { from, to }: Period, isForMany: boolean) {
    // A deadline that is still ahead is not missed.
    this.to = Math.min(to ?? Infinity, now());
    this.from = from ?? this.to - USUAL_PERIOD;
    if (this.from > this.to) throw new QueryError("BAD_USER_INPUT", "`from` must be in the past, and not after `to`.");
    this.promises = promises;
    this.#reading = reading;
    this.#foundations = new Foundations(reading, promises);
    this.#isForMany = isForMany;
  }

  static async of(reading: Reading, period: Period, isForMany: boolean): Promise<Scorer> {
    return new Scorer(reading, await promisesOf(reading), period, isForMany);
  }

  async scores(sketches: readonly Sketch[]): Promise<DatasetScore[]> {
    const reading = this.#reading;
    const keys = sketches.map(({ key }) => key);
    const [late, classified, tests, gaps] = await Promise.all([
      lateDatasets(reading),
      this.#classifiedAmong(sketches),
      this.#isForMany
        ? RECENT_TESTS.getAll(reading, keys)
        : Promise.all(keys.map((key) => testsOf(reading, key, TOUCHES_SEARCHED.forOne))),
      COLUMN_LINEAGE_GAPS.getAll(reading, keys),
    ]);
    const promised = sketches.filter(({ key }) => this.promises.datasets.has(key) || this.promises.contractsOf.has(key));
    const standings = new Map(
      await Promise.all(promised.map(async (sketch) => [sketch, await this.#standingOf(sketch)] as const)),
    );
    return sketches.map((sketch, index) =>
      this.#score(sketch, standings.get(sketch) ?? { owners: sortedUnique(sketch.owners), weaknesses: [] }, {
        late: late.has(sketch.key),
        isClassified: classified.has(sketch.key),
        tests: tests[index] as Tally,
        hasGaps: gaps[index] !== undefined,
      }),
    );
  }

  async #standingOf(sketch: Sketch): Promise<Standing> {
    const { key } = sketch;
    const [owners, deadlines, weaknesses] = await Promise.all([
      ownersOf(this.#reading, sketch),
      this.#deadlines(key),
      this.promises.datasets.get(key)?.tier === "gold" ? this.#foundations.of(key) : [],
    ]);
    return { owners, deadlines, weaknesses };
  }

  #score(
    sketch: Sketch,
    { owners, deadlines, weaknesses }: Standing,
    { late, isClassified, tests, hasGaps }: Findings,
  ): DatasetScore {
    const { key, quality } = sketch;
    const { tier, schemas = [], serviceLevels = [] } = this.promises.datasets.get(key) ?? {};
    const promisedTexts = (this.promises.contractsOf.get(key) ?? []).flatMap(({ description, objects }) =>
      objects
        .filter(({ datasets }) => datasets.some((one) => one.key === key))
        .map((object) => object.description ?? description),
    );
    const met: Record<Requirement, boolean> = {
      owner: owners.length > 0,
      description: sketch.isDescribed || promisedTexts.some((text) => text?.trim()),
      classification: isClassified,
      columnLineage: !hasGaps,
      retention: serviceLevels.some(({ kind }) => kind === "RETENTION") || this.#retained().has(key),
      contract: schemas.length > 0,
      tests: tests.total > 0,
    };
    const required = this.promises.governance.tiers.flatMap(({ name, requires }) => (name === tier ? requires : []));
    return {
      key,
      tier,
      owners,
      deadlines,
      late,
      tests,
      quality: quality && qualityOf(quality.metrics, quality.at),
      checklist: once(this.#checklists, `${tier}|${Object.values(met)}`, () =>
        ITEMS.map(([word, item]) => ({ item, met: met[word], required: required.includes(word) })),
      ),
      restsOn: weaknesses.slice(0, WEAKNESSES_LISTED),
      restsOnTotal: weaknesses.length,
    };
  }

  /** By today's promises. Nothing for a dataset that has no deadline, or no writes of its own. */
  async #deadlines(key: Key): Promise<Tally | undefined> {
    const promised = this.promises.datasets.get(key);
    const levels = timelinessOf(promised, this.from);
    if (!promised || levels.length === 0) return undefined;
    const to = Math.min(this.to, endOfLifeOf(promised));
    const writes = await writeTimes(this.#reading, key, { from: this.from, to, limit: MOST_WRITES });
    if (!writes?.times.length) return undefined;
    this.truncated ||= writes.wholeFrom !== undefined;
    const deadlines = levels.flatMap((level) => deadlinesBetween(level, writes.times, writes.wholeFrom ?? this.from, to));
    return { met: deadlines.filter(({ isMet }) => isMet).length, total: deadlines.length };
  }

  #retained(): Set<Key> {
    const { promises } = this;
    const patterns = (): Parameters<typeof targetsOf>[1] => promises.governance.retention.flatMap(({ datasets }) => datasets);
    const keys = retainedBy.get(promises) ?? new Set(targetsOf(promises, patterns()).map(({ dataset }) => dataset.key));
    retainedBy.set(promises, keys);
    return keys;
  }

  /** They or a column have such a tag, their own or inherited. A few datasets are followed up, and for many the tags are followed down. */
  async #classifiedAmong(sketches: readonly Sketch[]): Promise<ReadonlySet<Key>> {
    if (sketches.length > MOST_FOLLOWED_UP) return this.#allClassified();
    const reading = this.#reading;
    const found = sketches.map(async ({ key }) => {
      const dataset = await datasetAt(reading, key);
      const assets = [undefined, ...dataset.columns.map(({ name }) => name)].map((column) => assetOf(dataset, column));
      const tags: TagValue[] = (await Promise.all(assets.map((asset) => tagsOfAsset(reading, asset)))).flat();
      return tags.some((tag) => CLASSIFYING_TAGS.includes(keyId(tag.key))) ? [key] : [];
    });
    try {
      return new Set((await Promise.all(found)).flat());
    } catch (error) {
      // Too many columns lie upstream.
      if (error instanceof QueryError && this.#isForMany) return this.#allClassified();
      throw error;
    }
  }

  #allClassified(): Promise<Set<Key>> {
    return this.#reading.once("classified", async () => {
      const reaches = await Promise.all(CLASSIFYING_TAGS.map((key) => reachOf(this.#reading, key)));
      this.truncated ||= reaches.some(({ truncated }) => truncated);
      return new Set(reaches.flatMap(({ tags }) => tags.map(({ asset }) => asset.dataset.key)));
    });
  }
}

/** By an open incident. Hidden ones are among them. */
async function lateDatasets(reading: Reading): Promise<Set<Key | undefined>> {
  const symptoms = (await allOpen(reading)).flatMap((incident) => incident.symptoms);
  return new Set(symptoms.flatMap(({ kind, endedAt, dataset }) => (kind === "LATE" && endedAt === undefined ? dataset : [])));
}
