import type { Name } from "../model/names.js";

/** What a limited reader gets in place of a name, with those of its column. */
export const STAND_INS = /\bhidden_([0-9a-f]{6})[0-9a-f]{6}(?:\.hidden_[0-9a-f]{12})*\b/g;

export const isStandIn = (text: string): boolean => text.search(STAND_INS) === 0;

/** A dataset or job beyond the viewer's limits. Its name only tells it from others, and nothing can be asked about it. */
export const isUnnamed = ({ namespace }: { namespace: unknown }): boolean => namespace === "(hidden)";

/** Where no drawing tells two stand-ins apart, a few digits do: `unnamed step 3f9a1c`. */
export function standInText(label: string, noun = "step"): string {
  return label.replace(STAND_INS, `unnamed ${noun} $1`);
}

export function nameText(named: Name): string {
  return isUnnamed(named) ? standInText(named.name) : named.name;
}

/** For a sentence of the server's. A real name among those that it is `about` stays, whatever it looks like. */
export function sentenceText(sentence: string, about: readonly (Name & { column?: string | null })[]): string {
  const isReal = (label: string): boolean => about.some((one) => !isUnnamed(one) && `${one.name}.${one.column}`.includes(label));
  return sentence.replace(STAND_INS, (label) => (isReal(label) ? label : standInText(label)));
}
