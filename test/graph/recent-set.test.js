import { expect, test } from "vitest";
import { RecentSet } from "../../src/derive/recent-set.js";

test("a recent set keeps what is asked for, forgets the rest, and never has what was not added", () => {
  const set = new RecentSet(3);
  for (const text of ["used", "unused"]) set.add(text);
  for (let count = 0; count < 10; count++) {
    set.add(`other ${count}`);
    expect([set.has("used"), set.has(`other ${count}`), set.has(`other ${count + 1}`)]).toEqual([true, true, false]);
  }
  expect(set.has("unused")).toBe(false);
});
