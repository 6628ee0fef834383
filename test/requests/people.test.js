import { expect, test } from "vitest";
import { answersTo, isKeyMadeBy, isSamePerson } from "../../src/model/people.js";
import { askerOfPerson, personOf } from "../../src/server/access/claims.js";

const signedIn = (claims) =>
  askerOfPerson(personOf({ sub: "u1", ...claims }, "roles"), { oidcRoles: [], oidcJobs: [], oidcDatasets: [] });

test.each([
  ["user:u1 (ann@example.com)", "user:u1 (ann.lee@example.com)", true],
  ["user:u1 (ann@example.com)", "user:u1", true],
  ["user:u1 (Ann@Example.com)", "key:ann@example.com", true],
  ["user:u1 (ann)", "key:Ann", true],
  ["key:ann@example.com/laptop", "key:ci ann@example.com", true],
  ["key:ann@example.com/laptop", "key:ann@example.com-ci", true],
  ["key:ann@mail.shop-one.com", "key:ann@mail.shop-two.com", false],
  ["key:finance/ann", "key:finance/bob", false],
  ["user:u1 (ann@example.com)", "user:u2 (joann@example.com)", false],
])("%s and %s are one person: %s", (a, b, same) => {
  expect([isSamePerson(a, b), isSamePerson(b, a)]).toEqual([same, same]);
});

test.each([
  [{ email: "ann@example.com" }, "user:Ann@example.com", true],
  [{ email: "ann@example.com" }, "Ann Lee <ann@example.com>", true],
  [{ email: "ann@example.com", email_verified: false }, "ann@example.com", false],
  [{ roles: ["/finance-data"] }, "team:finance-data", true],
  [{ preferred_username: "finance-data" }, "finance-data", false],
  [{}, "user:u1", true],
  [{}, "team:", false],
])("who signs in with %j is the owner %s: %s", (claims, owner, is) => {
  expect(answersTo(signedIn(claims), owner)).toBe(is);
});

test("a key is its maker's through other keys, also when a name was used again", () => {
  const keys = [
    ["a", "root", "user:u1 (ann@example.com)"],
    ["b", "early", "key:root"],
    ["c", "root", "HEADWATER_ADMIN_KEY"],
    ["d", "late", "key:root"],
  ].map(([id, name, createdBy], createdAt) => ({ id, name, createdBy, createdAt }));
  const madeBy = (person, since) => keys.filter(({ id }) => isKeyMadeBy(person, since, id, keys)).map(({ id }) => id);
  expect(madeBy("key:ann@example.com", 9)).toEqual(["a", "b"]);
  expect(madeBy("HEADWATER_ADMIN_KEY", 9)).toEqual([]);
  expect(madeBy("HEADWATER_ADMIN_KEY", 1)).toEqual(["c", "d"]);
});
