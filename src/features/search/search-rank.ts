import type { Name } from "../../model/names.js";
import type { Column, Description } from "../../model/records.js";
import { ownName } from "../../model/search-marks.js";
import type { TagValue } from "../../model/tags.js";
import { findableWords, isSoughtInside, typedWords } from "../../model/words.js";

/** How well typed words match a thing. It is pure, so that both stores rank alike. */

/** The words of one part of a thing, between spaces, and what a match in it is worth. */
export type Field = readonly [words: string, weight: number];

const WEIGHTS = { ownName: 10, name: 4, label: 3, description: 2, namespace: 1 };
const SHARES = { start: 0.6, inside: 0.25 };
const WHOLE_NAME_BONUS = 100;

function field(weight: number, texts: readonly (string | undefined)[]): Field {
  return [` ${findableWords(texts.join(" ")).join(" ")} `, weight];
}

export function tagField(tags: readonly TagValue[]): Field {
  return field(
    WEIGHTS.label,
    tags.flatMap(({ key, value }) => [key, value]),
  );
}

/** Of a dataset, under all its names, or of a job. */
export function fieldsOf(
  names: readonly Name[],
  { description, owners = [] }: Partial<Description>,
  tags: readonly TagValue[],
): Field[] {
  return [
    field(
      WEIGHTS.ownName,
      names.map(({ name }) => ownName(name)),
    ),
    field(
      WEIGHTS.name,
      names.map(({ name }) => name),
    ),
    field(WEIGHTS.label, owners),
    tagField(tags),
    field(WEIGHTS.description, [description]),
    field(
      WEIGHTS.namespace,
      names.map(({ namespace }) => namespace),
    ),
  ];
}

export function fieldsOfTerm({ name, definition }: { name: string; definition: string }): Field[] {
  return [field(WEIGHTS.ownName, [name]), field(WEIGHTS.description, [definition])];
}

export function fieldsOfColumn({ name, description }: Column): Field[] {
  return [field(WEIGHTS.ownName, [name]), ...(description ? [field(WEIGHTS.description, [description])] : [])];
}

function shareOf(word: string, text: string): number {
  if (!text.includes(word)) return 0;
  if (text.includes(` ${word}`)) return text.includes(` ${word} `) ? 1 : SHARES.start;
  return isSoughtInside(word) ? SHARES.inside : 0;
}

/** What each word is worth in the best field that has it. 0 where none has. */
export function worths(words: readonly string[], fields: readonly Field[]): number[] {
  return words.map((word) => fields.reduce((best, [text, weight]) => Math.max(best, weight * shareOf(word, text)), 0));
}

/** Nothing unless every word matches. Typing all of an own name, with or without what comes before it, beats any other match. */
export function scoreOf(typed: readonly string[], worth: readonly number[], names: readonly string[]): number | undefined {
  if (worth.includes(0)) return undefined;
  const text = ` ${typed.join(" ")}`;
  const isWhole = names.some(
    (name) => typedWords(ownName(name)).length <= typed.length && ` ${typedWords(name).join(" ")}`.endsWith(text),
  );
  return worth.reduce((sum, one) => sum + one, isWhole ? WHOLE_NAME_BONUS : 0);
}
