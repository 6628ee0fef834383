import { expect, test } from "vitest";
import { withSharedShapes } from "../scripts/shared-shapes.js";

test("the build puts an empty spread before each that starts an object, and changes no result", () => {
  const source = `const a = { é: "😀{ ...a, b }" }, { ...copy } = a, all = [{ ...{ ...a, b: 1 }, c: { ...a } }, { d: 2, ...copy }];`;
  const built = withSharedShapes(source, "example.ts");
  expect(built).toContain("[{ ...noFields, ...{ ...noFields, ...a, b: 1 }, c: { ...a } }, { d: 2, ...copy }]");
  expect(new Function(`${built} return all`)()).toEqual(new Function(`${source} return all`)());
});
