import { describe, expect, test } from "vitest";
import { pictureLines } from "../../src/cli/check/picture.js";
import { checkLines, checkMarkdown } from "../../src/cli/check/report.js";
import { fieldsOfSchema } from "../../src/cli/check/schema-file.js";
import { impactedJobLines } from "../../src/cli/output/impact.js";
import { dotLines, mermaidLines, treeLines } from "../../src/cli/output/lineage.js";
import { csvLines } from "../../src/client/csv.js";

const ODD = '=a"]; <b>`x`|@team\\\n\u001b[2J%%{init}%%';
const completeness = { complete: true, pendingEvents: 0, truncated: false, gaps: [] };
const [root, odd] = ["root", ODD].map((name) => ({ namespace: "n", name, column: null }));
const edge = (from, to) => ({ from, to, job: { name: ODD }, kind: "DIRECT", subtypes: [], provisional: false });
const cycle = { root, nodes: [{ asset: odd, depth: 1 }], edges: [edge(odd, root), edge(root, odd)], completeness };

test("a real name that is spelled like a stand-in stays as it is", () => {
  const name = "hidden_0123456789ab";
  const [real, unnamed] = ["n", "(hidden)"].map((namespace) => ({ namespace, name, column: null }));
  const [ofReal, ofUnnamed] = [real, unnamed].map((asset) => {
    const job = { job: { ...asset, owners: [] }, severity: "BREAKS", reason: `Reads ${name}.`, path: [root, asset] };
    return [...impactedJobLines(job), ...csvLines([], [[asset.namespace, name]])].join("\n");
  });
  expect(ofReal.match(/hidden_0123456789ab/g)).toHaveLength(4);
  expect(ofUnnamed.match(/unnamed step 012345/g)).toHaveLength(4);
});

function failing(count) {
  const jobs = Array(count).fill({ job: { name: ODD, owners: [ODD] }, severity: "BREAKS", reason: `Names ${ODD}.`, path: [] });
  const findings = [
    {
      kind: "DROP",
      subject: ODD,
      file: ODD,
      line: 1,
      change: "DROP",
      message: `${ODD} is dropped.`,
      fails: true,
      impact: { jobs, owners: [ODD] },
    },
  ];
  return { verdict: "FAIL", findings, completeness, newDatasets: [odd], owners: [ODD], project: ODD, acceptFile: ODD };
}

describe("names stay text", () => {
  test("on a terminal, where a cycle also ends", () => {
    expect(treeLines(cycle, "upstream")).toHaveLength(3);
    for (const line of [...treeLines(cycle, "upstream"), ...checkLines(failing(1))]) expect(line).not.toMatch(/\p{Cc}/u);
  });

  test("in CSV", () => {
    expect(csvLines(["h"], [["=1+1", " @x", "-2", -2, 'a"b,c', null]])[1]).toBe(`'=1+1,' @x,'-2,-2,"a""b,c",`);
  });

  test("in DOT", () => {
    for (const line of dotLines(cycle).slice(3, -1))
      expect(line).toMatch(/^ {2}n\d( -> n\d)? \[label="(?:[^"\\\n]|\\["\\])*"\];$/);
  });

  test("in Mermaid", () => {
    for (const line of mermaidLines(cycle).slice(1)) expect(line).toMatch(/^ {2}n\d(\["[\w #;]*"\]| -->\|"[\w #;]*"\| n\d)$/);
  });

  test("in the picture of a check, which stays small", () => {
    const jobs = Array.from({ length: 40 }, (_, index) => ({ job: { name: ODD + index }, severity: "BREAKS", path: [root] }));
    const lines = pictureLines([{ impact: { jobs } }]);
    expect(lines.filter((line) => /^ {2}n\d+\["[\w #;]*"\]$/.test(line))).toHaveLength(15);
    expect(lines).toContain('  more(["and 26 more"])');
  });

  test("in Markdown, which also fits in a comment", () => {
    const lines = checkMarkdown(failing(1));
    for (const line of lines) expect(line.replace(/(`+)(?!`).*?(?<!`)\1(?!`)/g, "")).not.toMatch(/[<@`[\p{Cc}]/u);
    expect(lines.filter((line) => line.startsWith("|")).map((line) => line.split(/(?<!\\)\|/).length)).toEqual([6, 6, 6]);
    expect(checkMarkdown(failing(5000)).join("\n").length).toBeLessThan(65_536);
  });
});

describe("schema files", () => {
  const read = (json) =>
    fieldsOfSchema("f", json).map(({ name, type, hasDefault, aliases }) =>
      [name, type, hasDefault && "default", aliases].filter(Boolean).join(" "),
    );

  test("Avro, with unions, logical types, named and recursive records", () => {
    const place = { type: "record", name: "Place", fields: [{ name: "zip", type: "string", aliases: ["code"] }] };
    const fields = [
      { name: "price", type: ["null", { type: "bytes", logicalType: "decimal", precision: 9, scale: 2 }], default: null },
      { name: "home", type: place },
      { name: "stops", type: { type: "array", items: "shop.Place" } },
      { name: "next", type: ["null", "Order"] },
    ];
    expect(read({ type: "record", name: "Order", fields })).toEqual([
      "price decimal(9,2) default",
      "home struct",
      "home.zip string code",
      "stops array",
      "stops.zip string code",
      "next struct",
    ]);
  });

  test("a schema facet and a JSON Schema", () => {
    expect(read({ fields: [{ name: "a", type: "struct", fields: [{ name: "b", hasDefault: true }] }] })).toEqual([
      "a struct",
      "a.b default",
    ]);
    const properties = { id: { type: "integer" }, at: { $ref: "#/$defs/at" } };
    expect(read({ type: "object", required: ["id"], properties, $defs: { at: { type: ["string", "null"] } } })).toEqual([
      "id long",
      "at string default",
    ]);
  });

  test.each([
    [{}, /has no fields/],
    [null, /has no fields/],
    [[{ type: "int" }], /no name for field 1/],
    [[{ name: "a", aliases: "b" }], /aliases of a/],
    [{ properties: { a: { $ref: "other.json" } } }, /refers to other.json/],
    [{ $ref: "#" }, /nested too deeply/],
  ])("%j is refused", (json, message) => {
    expect(() => read(json)).toThrow(message);
  });
});
