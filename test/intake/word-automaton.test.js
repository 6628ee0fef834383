import fc from "fast-check";
import { expect, test } from "vitest";
import { automatonOf, FOUND, stateAfter } from "../../src/ingest/events/word-automaton.js";

test("finds where the first of any words ends, in any letter case", () => {
  const textOf = (characters, minLength, maxLength) => fc.string({ unit: fc.constantFrom(...characters), minLength, maxLength });
  const property = fc.property(fc.array(textOf("abB(", 1, 4), { minLength: 1 }), textOf("aAbB(cá", 0, 12), (words, text) => {
    const automaton = automatonOf(words);
    let state = 0;
    const found = [...text].findIndex((character) => {
      state = stateAfter(automaton, state, character.charCodeAt(0));
      return state === FOUND;
    });
    const endsWord = (_, at) => words.some((word) => text.toLowerCase().endsWith(word.toLowerCase(), at + 1));
    expect(found).toBe([...text].findIndex(endsWord));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
