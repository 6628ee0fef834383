import { groupedBy } from "../../model/groups.js";

/**
 * Finds any of many ASCII words, in any letter case, with one step for each character of a text. It is Aho and Corasick's
 * automaton: a state stands for the longest start of a word that the text so far ends in, and state 0 for none.
 */
export type Automaton = Uint16Array;

const ASCII = 128;
/** In place of a state: a word ends with this character. */
export const FOUND = 0xffff;

export function stateAfter(automaton: Automaton, state: number, code: number): number {
  return code < ASCII ? (automaton[state * ASCII + code] as number) : 0;
}

export function automatonOf(given: readonly string[]): Automaton {
  const words = new Set(given.map((word) => word.toLowerCase()));
  const starts = [...new Set([...words].flatMap((word) => Array.from(word, (_, length) => word.slice(0, length))))];
  const states = new Map(starts.sort((a, b) => a.length - b.length).map((start, state) => [start, state]));
  const continuations = groupedBy([...starts.slice(1), ...words], (text) => text.slice(0, -1));
  const automaton = new Uint16Array(starts.length * ASCII);
  const follow = (state: number, code: number): number => (state === FOUND ? FOUND : stateAfter(automaton, state, code));
  for (const [start, state] of states) {
    // Where no word goes on, a state does as the next shorter start that it ends in.
    const shorter = Buffer.from(start.slice(1)).reduce(follow, 0);
    if (shorter === FOUND) continue;
    automaton.copyWithin(state * ASCII, shorter * ASCII, (shorter + 1) * ASCII);
    for (const text of continuations.get(start) ?? [])
      for (const spelling of [text, text.toUpperCase()]) {
        const step = state * ASCII + spelling.charCodeAt(start.length);
        if (automaton[step] !== FOUND) automaton[step] = words.has(text) ? FOUND : (states.get(text) as number);
      }
  }
  return automaton;
}
