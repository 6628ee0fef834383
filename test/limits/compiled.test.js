import { getNamedType, isLeafType, isRequiredArgument } from "graphql";
import { describe, expect, it } from "vitest";
import { buildSchema } from "../../src/graphql/schema.js";
import { EMBEDDED, useServer } from "../support/server.js";

const DASHBOARD = { namespace: '"dashboards"', name: '"revenue_dashboard"' };
const NAME = `{namespace: ${DASHBOARD.namespace}, name: ${DASHBOARD.name}}`;
const ARGUMENTS = {
  ...DASHBOARD,
  of: `{namespace: ${DASHBOARD.namespace}, name: ${DASHBOARD.name}, column: "revenue"}`,
  sql: '"INSERT INTO b SELECT x FROM a WHERE y > 0"',
  text: '"revenue"',
  key: '"pii"',
  change: "DROP",
  from: '"2000-01-01"',
  since: '"2000-01-01"',
};

const daysAgo = (days) => JSON.stringify(new Date(Date.now() - days * 86_400_000));
const WEEK = { from: daysAgo(7), to: daysAgo(0) };
/** What some fields need besides. Left to itself, a period moves with the clock. */
const MORE_ARGUMENTS = {
  retirementPreview: { pattern: '"*orders*"' },
  term: { name: '"Net revenue"' },
  accessReport: { from: WEEK.from },
  scorecard: WEEK,
  scorecardTotals: WEEK,
};

/** The field with all that lies under it to this depth, or nothing if it needs an argument that we cannot give. */
function selectionOf({ name, args, type }, depth) {
  const required = args.filter(isRequiredArgument);
  if (!required.every((argument) => argument.name in ARGUMENTS)) return "";
  const usual = required.map((argument) => [
    argument.name,
    String(argument.type) === "NameInput!" ? NAME : ARGUMENTS[argument.name],
  ]);
  const more = args.length > 0 ? MORE_ARGUMENTS[name] : undefined;
  const given = Object.entries({ ...Object.fromEntries(usual), ...more }).map((pair) => pair.join(": "));
  if (args.some((argument) => argument.name === "first")) given.push("first: 2");
  const call = given.length > 0 ? `${name}(${given})` : name;
  const named = getNamedType(type);
  if (isLeafType(named)) return call;
  if (depth === 0) return "";
  return `${call} { __typename ${Object.values(named.getFields?.() ?? {}).map((field) => selectionOf(field, depth - 1))} }`;
}

describe("a compiled query", () => {
  const server = useServer(EMBEDDED, { demo: true });
  const selections = Object.values(buildSchema().getQueryType().getFields()).map((field) => [field.name, selectionOf(field, 3)]);

  it.each(selections.filter(([, selection]) => selection))("gives what the interpreter gives for %s", async (name, selection) => {
    const replyTo = async (query) => {
      const { data, errors } = await server.client.reply(query);
      return { data, errors: errors?.map(({ message }) => message) };
    };
    const compiled = await replyTo(`{ ${selection} }`);
    // Two equal refusals would prove nothing.
    expect(compiled.errors).toBeUndefined();
    expect(compiled.data[name]).not.toBeNull();
    // A directive sends a query to the interpreter.
    expect(compiled).toEqual(await replyTo(`{ ... @skip(if: false) { ${selection} } }`));
  });

  it("has a walk's edges however they are asked for", async () => {
    const walked = async (selection, fragment = "") =>
      (await server.client.reply(`{ upstream(of: ${ARGUMENTS.of}) { ${selection} } } ${fragment}`)).data.upstream.found;
    const edges = "found: edges { kind }";
    const plain = await walked(edges);
    expect(plain.length).toBeGreaterThan(0);
    expect(await walked(`... { ... on Lineage { ${edges} } }`)).toEqual(plain);
    expect(await walked("...A", `fragment A on Lineage { ...B } fragment B on Lineage { ${edges} }`)).toEqual(plain);
    expect(await walked(`nodes { depth } } upstream(of: ${ARGUMENTS.of}) { ${edges}`)).toEqual(plain);
  });
});
