import { inBatches } from "./groups.js";

/**
 * Whole numbers from -1 up as the characters of a text, which takes a byte or two for each where an array takes eight, is nothing
 * for the collector to follow, and is JSON as it stands. The first character tells how many each number has: [0, 1, -1] is `1$%#`.
 */
export type Numerals = string;

/** Past the control characters and the quotation mark, which JSON would escape. */
const ZERO = 36;
/** No digit is half of a surrogate pair. */
const BASE = 2 ** 15;
const NARROW = "1".charCodeAt(0);
const ARGUMENTS_AT_ONCE = 8192;

export function numeralsOf(numbers: readonly number[]): Numerals {
  const isNarrow = numbers.every((number) => number < BASE);
  const codes = [isNarrow ? NARROW : NARROW + 1];
  for (const number of numbers) {
    if (!isNarrow) codes.push(ZERO + Math.trunc(number / BASE));
    codes.push(ZERO + (number % BASE));
  }
  return inBatches(codes, ARGUMENTS_AT_ONCE)
    .map((some) => String.fromCharCode(...some))
    .join("");
}

export function numberCount(numerals: Numerals): number {
  return numerals.charCodeAt(0) === NARROW ? numerals.length - 1 : numerals.length >> 1;
}

export function numberAt(numerals: Numerals, index: number): number {
  if (numerals.charCodeAt(0) === NARROW) return numerals.charCodeAt(1 + index) - ZERO;
  return (numerals.charCodeAt(1 + 2 * index) - ZERO) * BASE + numerals.charCodeAt(2 + 2 * index) - ZERO;
}
