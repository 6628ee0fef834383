import { buildSchema, execute, parse } from "graphql";
import { compileQuery } from "graphql-jit";
import { expect, test } from "vitest";
import { WrittenLists } from "../../src/graphql/written-lists.js";

const SDL = `
  type Query { groups: [Group] }
  type Group { items: [Item!]!, broken: Int! }
  type Item { depth: Int!, id: ID, kind: Kind, part: Part!, resolved: String }
  type Part { name: String!, note: String }
  enum Kind { A B }`;
const TEXTS = ['a"\\\n', "$& $1", "é\ud800", "", null, undefined];
const items = Array.from({ length: 150 }, (_, at) => ({
  depth: at % 3,
  id: at,
  kind: "AB"[at % 3],
  part: { name: `n${at % 7}`, note: TEXTS[at % TEXTS.length] },
}));

/** The text of an answer, and how much of it was written from pieces. */
async function answer(selection, list, { writes, compiles }) {
  const [schema, written] = [buildSchema(SDL), new WrittenLists()];
  schema.getQueryType().getFields().groups.resolve = () => [{ broken: 1 }, {}, { broken: 1 }];
  schema.getType("Group").getFields().items.resolve = (_group, _args, _context, info) =>
    writes && written.take(list, info) ? [] : list;
  schema.getType("Item").getFields().resolved.resolve = () => "resolved";
  const document = parse(`{ all: groups { list: items ${selection} broken } }`);
  const result = written.placedIn(await (compiles ? compileQuery(schema, document).query() : execute({ schema, document })));
  return { text: (result.stringify ?? JSON.stringify)(result), isWritten: written.characters > 0 };
}

const withLast = (change) => [...items, { ...items[0], ...change }];

test.each([
  ["plain fields", "{ part { note x: name } depth id kind again: part { name } }", items, true],
  ["a field that is asked for in two places", "{ depth } list: items { id }", items, true],
  ["a field twice", "{ part { name } part { note } }", items, false],
  ["a resolver", "{ depth resolved }", items, false],
  ["a fragment", "{ ... on Item { depth } }", items, false],
  ["a directive", "{ id depth @skip(if: true) }", items, false],
  ["the type's name", "{ __typename }", items, false],
  ["a missing leaf", "{ depth }", withLast({ depth: null }), false],
  ["a missing object", "{ part { note } }", withLast({ part: null }), false],
  ["a value of another type", "{ depth }", withLast({ depth: 0.5 }), false],
  ["an item that is yet to come", "{ id }", [...items, Promise.resolve(items[0])], false],
])("a long list with %s has the executor's own text", async (_case, selection, list, isWritten) => {
  for (const compiles of [true, false]) {
    const { text } = await answer(selection, list, { compiles });
    expect(await answer(selection, list, { compiles, writes: true })).toEqual({ text, isWritten });
  }
});
