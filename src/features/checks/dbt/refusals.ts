import type { Dataset } from "../../../graph/read/assets.js";
import type { GapKind } from "../../../model/lineage.js";
import type { SqlFinding } from "../../../sql-lineage/types.js";
import { findingWords } from "../finding-text.js";
import type { Alteration } from "../verdict.js";
import type { Bound } from "./binder.js";
import { type Build, newFindings, type Outcome } from "./build.js";
import type { MergedProject, Node, Query } from "./merged-project.js";
import { beyond } from "./shapes.js";
import { isLikelyMistake, isOfUnknownName } from "./unknown-names.js";

/** Why `dbt build` would fail, and where that cannot be told. Everything here is pure. */

/** A materialization of the project's own may take any SQL. dbt puts no brackets round a materialized view's. */
const WRAPPED = /^(?:table|view|incremental|snapshot|test)$/;
const SYSTEM_COLUMN = /^(?:[cx]m(?:in|ax)|ctid|tableoid)$/;
const LONGEST_EXCERPT = 500;
const CATALOG_HINT = 'Run "dbt docs generate" before the check, which then takes the columns of sources from the catalog.';
const NAME_HINT = "Production's SQL does not use it yet. If the database has it, write it with its schema, or accept this.";
const UNSEEN = {
  edited: 'is edited, and dbt did not compile it. Run "dbt compile" without --select.',
  "maybe edited": 'may be new or edited, and dbt did not compile it. Run "dbt compile" without --select, or import production.',
  "edited, and no SQL": "is edited, and is no SQL, so what becomes of its columns is not known.",
};

export function refusalsIn(project: MergedProject, builds: readonly Build[]): Alteration[] {
  const known = namesInUse(project);
  const all = builds.flatMap(({ outcomes }) =>
    [...outcomes].flatMap(([node, outcome]) => new NodeReview(project, node, outcome, known).alterations()),
  );
  // Both builds find most things, and an incremental model's two forms put them on other lines.
  const idOf = ({ node, part, sql, message }: Alteration): string => JSON.stringify([node, part, sql?.message ?? message]);
  const seen = new Set<string>();
  return all.filter((alteration) => !seen.has(idOf(alteration)) && seen.add(idOf(alteration)));
}

/** Whether a function or a type that is not built in is one that production's SQL uses, or that a hook makes. */
function namesInUse({ tables, nodes }: MergedProject): (name: string) => boolean {
  let words: Set<string> | undefined;
  const gather = (): Set<string> => {
    const ran = [...tables.values()].flatMap(({ today, dataset }) => [
      today?.text?.template,
      ...dataset.columns.map(({ type }) => type),
    ]);
    const hooks = [...nodes.values()].flatMap(({ statements }) => statements.map(({ sql }) => sql));
    return new Set([...ran, ...hooks].flatMap((text) => text?.toLowerCase().match(/[\p{L}\w$]+/gu) ?? []));
  };
  return (name) => {
    words ??= gather();
    return words.has(/[\p{L}\w$]+/u.exec(name.toLowerCase())?.[0] ?? "");
  };
}

class NodeReview {
  readonly #project: MergedProject;
  readonly #node: Node;
  readonly #outcome: Outcome;
  readonly #isInUse: (name: string) => boolean;

  constructor(project: MergedProject, node: Node, outcome: Outcome, isInUse: (name: string) => boolean) {
    this.#project = project;
    this.#node = node;
    this.#outcome = outcome;
    this.#isInUse = isInUse;
  }

  alterations(): Alteration[] {
    const { bound, before, faults, statements } = this.#outcome;
    const { table, input, unseen } = this.#node;
    // An excerpt is shown with its literals, so it must be of the asker's own SQL.
    const ownSql = input.sql ? bound?.form.sql : undefined;
    const ran = table?.today?.link.provisional ? undefined : before;
    // A test or a hook may call a function that no model does.
    const isOwnName = (finding: SqlFinding): boolean => isOfUnknownName(finding) && (!table || this.#isInUse(finding.name));
    const found = bound ? [...newFindings(bound, ran).filter((one) => !isOwnName(one)), ...this.#wrappingFaults(bound)] : [];
    const unsure = found.filter((one) => isOfUnknownName(one) && !isLikelyMistake(one));
    const findings = found.filter((one) => !unsure.includes(one));
    const ofStatements = this.#node.statements.flatMap(({ label, ...query }) => [
      ...(statements.get(label)?.analysis.findings ?? [])
        .filter((one) => !isOfUnknownName(one))
        .map((one) => this.#refusal(one, query.sql, label)),
      ...(label === "hooks" ? [] : this.#missingTables(query, statements.get(label))),
    ]);
    return [
      ...(unseen ? [this.#note(`${this.#name} ${UNSEEN[unseen]}`, { doubt: "SQL_NOT_PARSED" })] : []),
      ...findings.map((finding) => this.#refusal(finding, ownSql ?? "")),
      ...unsure.map(({ message }) => this.#note(`${this.#name}: ${message} ${NAME_HINT}`, { doubt: "UNKNOWN_SCHEMA" })),
      ...(bound ? this.#missingTables(bound.form, bound) : []),
      ...faults.map(({ column, words, rule }) => this.#note(`${this.#name}.${column} ${words}`, { column, rule })),
      ...(input.unknownSettings ?? []).map((setting) =>
        this.#note(`${this.#name} has ${setting}, which is not dbt's, the project's or a package's.`, { rule: "SETTING" }),
      ),
      ...(input.clashingSettings?.length
        ? [
            this.#note(`${this.#name} has ${input.clashingSettings.join(" and ")}, which dbt refuses together.`, {
              rule: "SETTING",
            }),
          ]
        : []),
      ...(input.missingInputs ?? []).map((name) =>
        this.#note(`${this.#name} gives no rows for ${name}, which its model reads.`, { rule: "MISSING_TABLE" }),
      ),
      ...ofStatements,
      ...(bound && findings.length === 0 && table ? this.#doubts(bound, ran) : []),
    ];
  }

  get #name(): string {
    return this.#node.table?.dataset.name ?? this.#node.id.split(".", 3).join(".");
  }

  /** A test has no table, and is listed under one that it reads. */
  get #dataset(): Dataset {
    const { table, forms, statements } = this.#node;
    const [first] = [table, ...[...forms, ...statements].flatMap(({ tables }) => tables)].filter((one) => one !== undefined);
    return (first ?? this.#project.tables.values().next().value)?.dataset as Dataset;
  }

  #note(message: string, more: Partial<Alteration>): Alteration {
    return { dataset: this.#dataset, node: this.#node.id, message, ...more };
  }

  /** The lines of compiled SQL are not those of the user's file, so the message has none. */
  #refusal(sql: SqlFinding, text: string, part?: string): Alteration {
    const excerpt = text.split("\n", sql.line).at(-1)?.slice(0, LONGEST_EXCERPT);
    return this.#note(`The ${part ?? "SQL"} of ${this.#name}: ${findingWords(sql)}`, { sql, part, excerpt });
  }

  /** dbt puts the SQL in brackets, and makes a table of what it selects. */
  #wrappingFaults({ form, selected }: NonNullable<Outcome["bound"]>): SqlFinding[] {
    const lines = form.sql.trimEnd().split("\n");
    const at = (pattern: string): Pick<SqlFinding, "line" | "column"> => {
      const index = Math.max(
        0,
        lines.findLastIndex((line) => line.toLowerCase().includes(pattern.toLowerCase())),
      );
      return { line: index + 1, column: 1 };
    };
    const names = (this.#node.table ? (selected?.columns ?? []) : [])
      .map(({ name }) => name)
      .concat(this.#node.input.addedColumns ?? []);
    const seen = new Set<string>();
    // DuckDB numbers a repeated name.
    const repeated = this.#project.dialect === "duckdb" ? [] : names.filter((name) => seen.has(name) || !seen.add(name));
    const finding = (kind: SqlFinding["kind"], name: string, message: string): SqlFinding => ({
      kind,
      name,
      message,
      ...at(name),
    });
    const { template } = form.text;
    const isWrapped = this.#project.dialect === "postgres" && WRAPPED.test(this.#node.input.materialized ?? "test");
    const [word = ""] = /^(?!(?:select|with|values|table)\b)\w+/i.exec(template) ?? [];
    const isTable = isWrapped && this.#node.input.materialized !== "view";
    return [
      ...(isTable ? names.filter((name) => SYSTEM_COLUMN.test(name)) : []).map((name) =>
        finding("DUPLICATE_NAME", name, `Every table in PostgreSQL has a column ${name} already.`),
      ),
      ...(this.#project.dialect === "postgres" && this.#node.table ? (selected?.columns ?? []) : [])
        .filter(({ type }) => type === "record")
        .map(({ name }) =>
          finding("TYPE_MISMATCH", name, `${name} holds records, which no table or view can. Cast it, as with to_jsonb.`),
        ),
      ...repeated.map((name) => finding("DUPLICATE_NAME", name, `Two columns are named ${name}.`)),
      ...(isWrapped && word ? [finding("SYNTAX", word, `It must be a query, and begins with ${word}.`)] : []),
      ...(isWrapped && template.endsWith(";")
        ? [{ ...finding("SYNTAX", ";", "dbt puts it in brackets, so it cannot end in a semicolon."), name: "" }]
        : []),
    ];
  }

  #missingTables({ tables }: Query, bound: Bound | undefined): Alteration[] {
    const read = new Set(bound?.analysis.tables.map((name) => this.#project.tableNamed(name)));
    return tables
      .filter((table) => !table.node && read.has(table))
      .map(({ dataset }) =>
        this.#note(`${this.#name} reads ${dataset.name}, which dbt will no longer build.`, { rule: "MISSING_TABLE" }),
      );
  }

  #doubts({ analysis, selected, shapes }: Bound, before: Bound | undefined): Alteration[] {
    const doubt = (kind: GapKind, words: string): Alteration[] => [this.#note(`${this.#name}: ${words}`, { doubt: kind })];
    const unread = analysis.gaps.find(({ kind }) => kind === "SQL_NOT_PARSED");
    if (!selected) return doubt("SQL_NOT_PARSED", unread?.message ?? "Its SQL is no SELECT.");
    // Each name that may belong to a table whose columns are not all known.
    const unlisted = ({
      analysis: { namedColumns, gaps },
      shapes: own,
    }: Pick<Bound, "analysis" | "shapes">): [string, string][] => {
      const doubtful = gaps.flatMap(({ fromTables, fromColumn: column }) =>
        column ? fromTables.map((table) => ({ table, column })) : [],
      );
      const isListed = (table: string, column: string): boolean =>
        own.get(table)?.complete ||
        (own.get(table)?.columns.some(({ name }) => name.toLowerCase() === column.toLowerCase()) ?? false);
      return [...namedColumns, ...doubtful]
        .filter(({ table, column }) => !isListed(table, column))
        .map(({ table, column }) => [table, column]);
    };
    const ran = new Set((before ? unlisted(before) : []).map((pair) => pair.join(".").toLowerCase()));
    const [table, column] = unlisted({ analysis, shapes }).find((pair) => !ran.has(pair.join(".").toLowerCase())) ?? [];
    if (table) return doubt("UNKNOWN_SCHEMA", `It is not known whether ${table} has a column ${column}. ${CATALOG_HINT}`);
    const was = before?.selected;
    const stars = (bound: Pick<Bound, "analysis"> | undefined): string => JSON.stringify(bound?.analysis.outputs[0]?.openStars);
    const isAsOpen = was && stars(before) === stars({ analysis }) && beyond(was, selected, this.#project.rules).length === 0;
    if (selected.complete || isAsOpen) return [];
    const why = analysis.gaps.find(({ reach }) => reach === "unlisted")?.message ?? "Not all its columns are known.";
    return doubt("UNKNOWN_SCHEMA", `${why} ${CATALOG_HINT}`);
  }
}
