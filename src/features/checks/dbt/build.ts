import type { SqlFinding, TypedColumn } from "../../../sql-lineage/types.js";
import type { Binder, Bound, ShapeOf } from "./binder.js";
import type { Form, MergedProject, Node, Table } from "./merged-project.js";
import { beyond, columnIn, NO_SHAPE, orKnown, type Shape } from "./shapes.js";
import { contractFaults, declaredShape, type Fault, nextRun, seedFaults } from "./table-rules.js";

/** What building one node comes to. */
export interface Outcome {
  /** Its SQL now, and today's. Both are left out when neither it nor any column under it has changed. */
  bound?: Bound & { form: Form };
  before?: Bound;
  faults: Fault[];
  /** By the label of each of its statements. */
  statements: Map<string, Bound>;
}

const KEPT = ["incremental", "snapshot", "seed"];
const ALTERS_COLUMNS =
  /\balter\s+table\s+(?:if\s+exists\s+)?(\S+)\s+(?:add|drop|rename)\s+(?!(?:constraint|primary|foreign|unique|check|to)\b)[^;]*/gi;

/** One `dbt build` of the merged project, followed as far as columns and types go. */
export class Build {
  readonly outcomes = new Map<Node, Outcome>();
  readonly #project: MergedProject;
  readonly #binder: Binder;
  /** The next run keeps the tables of incremental models, snapshots and seeds. A build from nothing has none. */
  readonly #keepsTables: boolean;
  readonly #shapes = new Map<Table, Shape>();
  /** As their hooks find the tables whose columns those change. */
  readonly #unaltered = new Map<Table, Shape>();

  private constructor(project: MergedProject, binder: Binder, keepsTables: boolean) {
    this.#project = project;
    this.#binder = binder;
    this.#keepsTables = keepsTables;
  }

  static async of(project: MergedProject, binder: Binder, keepsTables: boolean): Promise<Build> {
    const build = new Build(project, binder, keepsTables);
    for (const table of project.tables.values()) await build.shapeOf(table);
    for (const node of project.nodes.values()) await build.#bindTheRest(node);
    return build;
  }

  /** A table's columns once it is built. Meanwhile, as for a model that reads itself, today's stand in. */
  readonly shapeOf: ShapeOf = async (table) => {
    const known = this.#shapes.get(table);
    if (known) return known;
    const { node } = table;
    const today = await this.#binder.today(table);
    const isGivenUp = !node && this.#project.tables.has(table.dataset.key);
    this.#shapes.set(table, isGivenUp ? NO_SHAPE : today);
    if (node && node.kind !== "source")
      this.#shapes.set(table, orKnown(await this.#altered(node, table, today), today, this.#project.rules));
    return this.#shapes.get(table) ?? today;
  };

  /** A hook may add, rename or drop columns of its own table. */
  async #altered(node: Node, table: Table, today: Shape): Promise<Shape> {
    const hooks = node.statements.find(({ label }) => label === "hooks");
    const own = [...(hooks?.sql.matchAll(ALTERS_COLUMNS) ?? [])].filter(
      ([, name = ""]) => this.#project.tableNamed(name.replace(/["`]/g, "")) === table,
    );
    const built = await this.#built(node, table, today, own.length > 0);
    if (!own[0]) return built;
    this.#unaltered.set(table, built);
    const sql = [...own.map(([statement]) => statement), `select * from ${own[0][1]}`].join("\n;\n");
    const { selected = built } = await this.#binder.bind({ sql, tables: [table] }, async () => built);
    const typeOf = (name: string): string | undefined => columnIn(today, name, this.#project.rules)?.type;
    return { ...selected, columns: selected.columns.map(({ name, type = typeOf(name) }) => ({ name, type })) };
  }

  async #built(node: Node, table: Table, today: Shape, isAltered: boolean): Promise<Shape> {
    const { rules } = this.#project;
    const { input } = node;
    const outcome = this.#outcomeOf(node);
    const isKeptKind = KEPT.includes(input.materialized ?? "");
    const hasTable = (table.today ? !table.today.link.statement.view : node.kind === "seed") && today.complete;
    const isKept = this.#keepsTables && isKeptKind && hasTable && !input.fullRefresh;
    const declared = input.columns ? declaredShape(input) : undefined;
    const isContractNew = declared !== undefined && contractFaults(declared, today, rules).length > 0;
    const isNeeded = isContractNew || isAltered || (input.addedColumns ?? []).some((name) => !columnIn(today, name, rules));
    const selected = node.kind === "seed" ? declared : await this.#selected(node, table, today, isKept, isNeeded);
    if (declared && node.kind === "seed") outcome.faults.push(...seedFaults(input, declared, rules));
    else if (declared && selected) outcome.faults.push(...contractFaults(declared, selected, rules));
    if (!selected) return today;
    const own = declared ?? selected;
    // Earlier runs and hooks may have left columns that today's SQL does not select, and snapshots have dbt's own.
    const was = outcome.before?.selected;
    const leftOver =
      was?.complete && (isKeptKind ? !input.fullRefresh : !isAltered || input.hasUnreadHooks) ? beyond(today, was, rules) : [];
    const added = input.addedColumns?.map((name) => columnIn(today, name, rules) ?? { name }) ?? [];
    const others = beyond({ ...own, columns: [...new Set([...leftOver, ...added])] }, own, rules);
    const shape = { ...own, columns: [...own.columns, ...others] };
    if (!isKept) return shape;
    const next = nextRun(input, today, shape, rules);
    outcome.faults.push(...next.faults);
    return next.shape;
  }

  /** Nothing when it selects what it does today, or nobody can tell. */
  async #selected(node: Node, table: Table, today: Shape, isKept: boolean, isNeeded: boolean): Promise<Shape | undefined> {
    const form = node.forms.at(isKept ? -1 : 0);
    if (!form) return undefined;
    let isTouched = isNeeded;
    for (const parent of form.tables) {
      if (parent !== table && (await this.shapeOf(parent)) !== (await this.#binder.today(parent))) isTouched = true;
    }
    if (form.isToday && !isTouched) return undefined;
    const bound = await this.#binder.bind(form, this.shapeOf, table.dataset);
    // Most edits leave nothing for today's SQL to explain.
    const isClean =
      bound.selected?.complete &&
      orKnown(bound.selected, today, this.#project.rules) === today &&
      bound.analysis.findings.length + bound.analysis.gaps.length === 0 &&
      [...bound.shapes.values()].every(({ complete }) => complete) &&
      bound.analysis.tables.every((name) => bound.shapes.has(name));
    const before = isClean ? undefined : await this.#binder.boundToday(table);
    Object.assign(this.#outcomeOf(node), { bound: { ...bound, form }, before });
    return bound.selected && { ...bound.selected, columns: this.#withKnownTypes(bound, before, today) };
  }

  /** Where our reading of a column's type has not changed, the database's own word for it still holds. */
  #withKnownTypes(bound: Bound, before: Bound | undefined, today: Shape): TypedColumn[] {
    const { rules } = this.#project;
    const [digests, oldDigests] = [bound, before].map((one) => {
      const output = one?.analysis.outputs.find(({ table }) => table === null);
      return new Map(output?.columns.map((name, index) => [name.toLowerCase(), output.columnLogic[index]?.digest]));
    });
    return (bound.selected?.columns ?? []).map(({ name, type }) => {
      const old = columnIn(before?.selected ?? NO_SHAPE, name, rules);
      const key = name.toLowerCase();
      const isSame = old && old.type === type && (type !== undefined || digests?.get(key) === oldDigests?.get(key));
      return { name, type: (isSame && columnIn(today, name, rules)?.type) || type };
    });
  }

  /** Tests, hooks and settings. Today's SQL of these is not known, so all are bound. */
  async #bindTheRest(node: Node): Promise<void> {
    const [form] = node.table ? [] : node.forms;
    if (form) this.#outcomeOf(node).bound = { ...(await this.#binder.bind(form, this.shapeOf)), form };
    const ofHooks: ShapeOf = async (table) => (table === node.table && this.#unaltered.get(table)) || this.shapeOf(table);
    for (const statement of node.statements) {
      const bound = await this.#binder.bind(statement, statement.label === "hooks" ? ofHooks : this.shapeOf, node.table?.dataset);
      this.#outcomeOf(node).statements.set(statement.label, bound);
    }
  }

  #outcomeOf(node: Node): Outcome {
    const outcome = this.outcomes.get(node) ?? { faults: [], statements: new Map() };
    this.outcomes.set(node, outcome);
    return outcome;
  }
}

/** What production's SQL is found to have too is no fault of the SQL, since it ran. It is our knowledge that is wrong. */
export function newFindings({ analysis }: Bound, before: Bound | undefined): SqlFinding[] {
  const old = new Set(before?.analysis.findings.map(({ message }) => message));
  return analysis.findings.filter(({ message }) => !old.has(message));
}
