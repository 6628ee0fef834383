/** What a limited reader gets in place of a name, with those of its column. */
export const STAND_INS = /\bhidden_([0-9a-f]{6})[0-9a-f]{6}(?:\.hidden_[0-9a-f]{12})*\b/g;

export const isStandIn = (text: string): boolean => text.search(STAND_INS) === 0;

/** Where no drawing tells two unnamed steps apart, a few digits do: `unnamed step 3f9a1c`. */
export function inWords(text: string, noun = "step"): string {
  return text.replace(STAND_INS, `unnamed ${noun} $1`);
}
