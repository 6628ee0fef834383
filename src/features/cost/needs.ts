import type { Reading } from "../../graph/read/reading.js";
import { distinctGaps, type Gap } from "../../graph/walk/completeness.js";
import { groupedBy } from "../../model/groups.js";
import type { Key } from "../../model/hash.js";
import { numberAt, numberCount } from "../../model/numerals.js";
import { once } from "../../model/once.js";
import { trimmed } from "../../model/shared-values.js";
import type { Micros } from "../../model/time.js";
import type { Sketch } from "../catalog/sketches.js";
import { usesOf } from "./uses.js";
import { COLUMN_NAMES, COLUMN_WAYS, mayNeedAnyway, type Question, READ, type Ways, WHOLE, waysOfWhole } from "./ways.js";

const NEEDS = ["UNUSED", "UNKNOWN", "NEEDED"] as const;
const [UNUSED, UNKNOWN, NEEDED] = [0, 1, 2];

export type Need = (typeof NEEDS)[number];

/** What is known so far of a dataset and its columns. */
interface Verdict {
  sketch: Sketch;
  /** The listed ones, once they are asked about. */
  columns: readonly string[];
  /** By name in lower case, the places of the others that something is built into. */
  unlisted?: Map<string, number>;
  /** By place, an index in `NEEDS`. */
  needs: number[];
  /** The ways of its uses, by which it is needed as a whole. */
  uses: Crossing[];
  /** The ways by which its needs pass to its sources. */
  crossings: Crossing[];
}

interface Crossing extends Question {
  source: Verdict;
  /** Left out for a read. */
  output: Verdict | undefined;
  ways: Ways;
  /** The first place in the source that the ways are about. */
  first: number;
  /** The places of the ways' `unlisted` in the output. */
  places: readonly number[];
  /** It waits to be crossed. */
  isDue: boolean;
}

/** Columns to judge: a dataset's listed ones, or one other. */
interface Examination {
  verdict: Verdict;
  first: number;
  unlisted?: string[];
}

const AT_ONCE = 2000;
const NONE: never[] = [];

/** Whether anything that somebody reads depends on some datasets, and on each of their columns. */
export class Needs {
  readonly #reading: Reading;
  readonly #verdicts = new Map<Key, Verdict>();
  readonly #doubtful: Crossing[] = [];

  private constructor(reading: Reading) {
    this.#reading = reading;
  }

  /** Follows the tables down to what is read since a time, and hands each need back up. */
  static async of(reading: Reading, tables: readonly Sketch[], since: Micros | undefined): Promise<Needs> {
    const needs = new Needs(reading);
    await needs.#judgeDatasets(tables, since);
    await needs.#judgeColumns();
    return needs;
  }

  ofTable(key: Key): Need {
    return this.#needAt(this.#verdicts.get(key), WHOLE);
  }

  /** The listed columns with this need, of a table that is needed. */
  columnsWith(need: Need, key: Key): readonly string[] {
    const verdict = this.#verdicts.get(key);
    if (verdict?.needs[WHOLE] !== NEEDED) return NONE;
    return trimmed(verdict.columns.filter((_, index) => this.#needAt(verdict, 1 + index) === need));
  }

  /** The causes of each UNKNOWN. */
  gaps(): Gap[] {
    const causesIn = (crossing: Crossing): Gap[] =>
      crossing.ways.doubtful
        .filter(({ from, to }) => crossing.source.needs[crossing.first + from] === UNKNOWN && needOf(crossing, to) !== UNUSED)
        .map(({ gap }) => gap);
    return distinctGaps(this.#doubtful.flatMap(causesIn));
  }

  /** Of the datasets whose reads were looked at. */
  namespaces(): string[] {
    return [...new Set([...this.#verdicts.values()].flatMap(({ sketch }) => sketch.namespaces))];
  }

  #needAt(verdict: Verdict | undefined, place: number): Need {
    // Then any read may be missing.
    const isBlind = this.#reading.rebuilding || this.#reading.setAside > 0;
    return NEEDS[Math.max(verdict?.needs[place] ?? UNUSED, isBlind ? UNKNOWN : UNUSED)] ?? "UNKNOWN";
  }

  async #judgeDatasets(tables: readonly Sketch[], since: Micros | undefined): Promise<void> {
    const unexamined: Sketch[] = [];
    const verdictOf = (sketch: Sketch): Verdict =>
      once(this.#verdicts, sketch.key, () => {
        if (!isShown(sketch)) unexamined.push(sketch);
        return { sketch, columns: NONE, needs: [isShown(sketch) ? NEEDED : UNUSED], uses: [], crossings: [] };
      });
    for (const table of tables) verdictOf(table);
    const crossings: Crossing[] = [];
    while (unexamined.length > 0) {
      const uses = await usesOf(this.#reading, unexamined.splice(0, AT_ONCE), since);
      await this.#reading.compute(() => {
        for (const use of uses) {
          const [source, output] = [verdictOf(use.source), "output" in use ? verdictOf(use.output) : undefined];
          const crossing = {
            use,
            unlisted: undefined,
            source,
            output,
            ways: waysOfWhole(use),
            first: WHOLE,
            places: NONE,
            isDue: true,
          };
          source.uses.push(crossing);
          crossings.push(crossing);
        }
      });
    }
    await this.#handUp(crossings);
  }

  /** Where nothing depends on a table, nothing depends on its columns. */
  async #judgeColumns(): Promise<void> {
    const used = [...this.#verdicts.values()].filter(({ needs }) => needs[WHOLE] !== UNUSED);
    const lists = await COLUMN_NAMES.getAll(
      this.#reading,
      used.map(({ sketch }) => sketch.columns),
    );
    for (const [index, verdict] of used.entries()) {
      verdict.columns = lists[index] ?? [];
      verdict.needs = verdict.needs.concat(verdict.columns.map(() => (isShown(verdict.sketch) ? NEEDED : UNUSED)));
      verdict.crossings = [];
    }
    const crossings: Crossing[] = [];
    for (let due: Examination[] = used.map((verdict) => ({ verdict, first: 1 })); due.length > 0; ) {
      const next: Examination[] = [];
      for (const crossing of await this.#crossingsOf(due)) {
        const { output, ways } = crossing;
        if (output && ways.unlisted.length > 0)
          crossing.places = ways.unlisted.map((column) => placeOfUnlisted(output, column, next));
        crossings.push(crossing);
      }
      due = next;
    }
    await this.#handUp(crossings);
  }

  async #crossingsOf(due: readonly Examination[]): Promise<Crossing[]> {
    const asked: Crossing[] = [];
    for (const { verdict: source, first, unlisted } of due)
      for (const { use, output, ways } of source.uses)
        if (output?.needs[WHOLE] !== UNUSED || mayNeedAnyway(use))
          asked.push({ use, unlisted, source, output, ways, first, places: NONE, isDue: true });
    // The sources of one lineage are then worked on together, and it is read once.
    const inOrder = [...groupedBy(asked, ({ use }) => ("read" in use ? use.read : use.build).lineageKey).values()].flat();
    for (const [index, ways] of (await COLUMN_WAYS.getAll(this.#reading, inOrder)).entries())
      (inOrder[index] as Crossing).ways = ways;
    return inOrder;
  }

  /** A need rises at most twice, and only a rise makes the ways above it be crossed again. */
  async #handUp(crossings: readonly Crossing[]): Promise<void> {
    for (const crossing of crossings) {
      crossing.output?.crossings.push(crossing);
      if (crossing.ways.doubtful.length > 0) this.#doubtful.push(crossing);
    }
    const queue = [...crossings];
    for (let next = 0; next < queue.length; )
      await this.#reading.compute(() => {
        for (const end = next + AT_ONCE; next < Math.min(end, queue.length); next++) {
          const crossing = queue[next] as Crossing;
          crossing.isDue = false;
          for (const above of cross(crossing) ? crossing.source.crossings : (NONE as Crossing[])) {
            if (!above.isDue) queue.push(above);
            above.isDue = true;
          }
        }
      });
  }
}

/** It is a dashboard, a chart, a report or a model. */
function isShown({ liveKind }: Sketch): boolean {
  return liveKind !== "DATASET";
}

function placeOfUnlisted(verdict: Verdict, column: string, unexamined: Examination[]): number {
  verdict.unlisted ??= new Map();
  return once(verdict.unlisted, column.toLowerCase(), () => {
    const first = verdict.needs.push(isShown(verdict.sketch) ? NEEDED : UNUSED) - 1;
    if (verdict.needs[WHOLE] !== UNUSED) unexamined.push({ verdict, first, unlisted: [column] });
    return first;
  });
}

function needOf({ output, places }: Crossing, to: number): number {
  if (to === READ || !output) return NEEDED;
  const listed = output.columns.length;
  return output.needs[to > listed ? (places[to - listed - 1] as number) : to] ?? UNUSED;
}

/** Whether any need of the source rose. */
function cross(crossing: Crossing): boolean {
  const { source, first, ways } = crossing;
  let rose = false;
  const raise = (from: number, need: number): void => {
    if (need <= (source.needs[first + from] ?? NEEDED)) return;
    source.needs[first + from] = need;
    rose = true;
  };
  for (let at = numberCount(ways.sure) - 2; at >= 0; at -= 2)
    raise(numberAt(ways.sure, at), needOf(crossing, numberAt(ways.sure, at + 1)));
  for (const { from, to } of ways.doubtful) raise(from, Math.min(UNKNOWN, needOf(crossing, to)));
  return rose;
}
