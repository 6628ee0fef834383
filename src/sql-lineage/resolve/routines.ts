// Runs the procedures, functions and cursors that the text defines, with the arguments of each call.
import { MAX_DEPTH, SqlError } from "../limits.js";
import { type Action, blocksIn, type Routine, type Statement } from "../syntax/actions.js";
import type { Name, ProcedureCall } from "../syntax/tree.js";
import { type Session, spellingOf } from "./catalog.js";
import { renamed } from "./common-tables.js";
import { speaks } from "./context.js";
import { resolveQuery } from "./queries.js";
import { isColumn, keyOf, namesOf, plainName, type Relation } from "./relation.js";
import { rowsFrom } from "./rows.js";
import type { Run } from "./run.js";
import { Scope } from "./scope.js";
import { slotsOfArgument } from "./stars.js";
import { assign, eitherVariable, heldRows, unassigned, type Variable, variableOf } from "./variables.js";

type CursorDefinition = Action & { kind: "cursor" };

type Attempt = (line: number, work: () => void) => void;

export interface Passed {
  name?: string;
  variable: Variable;
}

interface Defined {
  routine: Routine;
  session: Session;
  hasRun: boolean;
  isRunning: boolean;
}

interface Frame {
  routine: Routine;
  result: Variable;
  /** Its queries' rows go to its caller. */
  capturesRows: boolean;
}

/** Calls inside calls. Each takes much of the stack, so they count for more than brackets do. */
const MAX_CALLS = MAX_DEPTH / 10;

/** A call takes about as long as handling this many columns. */
const STEPS_FOR_CALL = 300;

function everyStatement(statements: Statement[]): Statement[] {
  return statements.flatMap((statement) => [statement, ...blocksIn(statement).flatMap(everyStatement)]);
}

export class Routines {
  private readonly defined = new Map<string, Defined[]>();
  private readonly frames: Frame[] = [];
  private readonly cursors = new Map<string, CursorDefinition>();
  private readonly unopened = new Set<CursorDefinition>();
  private readonly run: Run;

  constructor(run: Run) {
    this.run = run;
  }

  define(routine: Routine): void {
    const key = keyOf(routine.name.parts.at(-1) as Name);
    const namesakes = this.defined.get(key) ?? [];
    this.run.budget.spend(namesakes.length);
    if (!namesakes.some((other) => other.routine === routine))
      this.defined.set(key, [...namesakes, { routine, session: this.run.catalog.session, hasRun: false, isRunning: false }]);
  }

  /** The latest of that name which takes so many arguments. Either name may leave out its schema. */
  private find(path: Name[], count: number, isFunction?: boolean): Defined | undefined {
    const namesakes = this.defined.size > 0 ? this.defined.get(keyOf(path.at(-1) as Name)) : undefined;
    const fitting = namesakes?.filter(({ routine: { name, parameters, isFunction: own } }) => {
      const [ours, theirs] = [name.parts.at(-2), path.at(-2)];
      return (isFunction ?? own) === own && parameters.length >= count && (!ours || !theirs || keyOf(ours) === keyOf(theirs));
    });
    return (
      fitting?.findLast(({ routine }) => routine.parameters.length === count) ??
      fitting?.at(-1) ??
      (isFunction ? undefined : namesakes?.findLast(({ routine }) => routine.parameters.length === 0))
    );
  }

  private isOverloaded({ name, parameters }: Routine): boolean {
    const isRival = ({ routine: other }: Defined): boolean =>
      spellingOf(other.name).toLowerCase() === spellingOf(name).toLowerCase() &&
      other.parameters.length === parameters.length &&
      other.parameters.some(({ type }, index) => type !== parameters[index]?.type);
    return this.defined.get(keyOf(name.parts.at(-1) as Name))?.some(isRival) === true;
  }

  isRunning(name: Name): boolean {
    return this.defined.get(keyOf(name))?.some(({ isRunning }) => isRunning) === true;
  }

  hasBareFunction(name: Name): boolean {
    return this.defined.get(keyOf(name))?.some(({ routine }) => routine.isFunction && routine.name.parts.length === 1) === true;
  }

  hasFunction(path: Name[], count: number): boolean {
    return this.find(path, count, true) !== undefined;
  }

  /** What a function returns. Undefined when it calls itself, where its arguments stand in for that. */
  callFunction(path: Name[], args: Passed[]): Variable | undefined {
    const found = this.find(path, args.length, true);
    if (speaks(this.run, "oracle") && found?.routine.parameters.some(({ mode }) => mode !== "IN"))
      this.run.giveUp(`the OUT parameters of the function ${spellingOf(found.routine.name)} are not traced`, undefined, false);
    return found && !found.isRunning ? this.enter(found, args, true).result : undefined;
  }

  /** With `capturesRows`, the rows that it selects are returned, as for `INSERT ... EXEC`. */
  callProcedure({ name, args }: ProcedureCall, capturesRows = false): Relation {
    const found = this.find(name.parts, args.length);
    if (!found) throw new SqlError(`it runs ${spellingOf(name)}, whose SQL is not here`);
    const passed = this.passed(args);
    if (found.isRunning) {
      const carriesColumns = passed.some(({ variable }) => variable.value.inputs.length > 0) || capturesRows;
      if (carriesColumns) throw new SqlError(`values that ${spellingOf(name)} passes to itself are not traced`);
      return { slots: [], spare: [], rows: rowsFrom([]) };
    }
    const { result, outs } = this.enter(found, passed, capturesRows);
    const { parameters } = found.routine;
    args.forEach(({ name: given, place }, index) => {
      const out = outs.get(given ?? parameters[index]?.variable ?? "");
      if (place && out) assign(this.run, [place], { slots: out.slots, spare: [], rows: rowsFrom([]) });
    });
    return { slots: result.slots, spare: [], rows: result.rows ?? rowsFrom([]) };
  }

  private passed(args: ProcedureCall["args"]): Passed[] {
    const scope = new Scope(this.run, undefined);
    return args.map(({ name, value }) => ({ name, variable: variableOf(this.run, slotsOfArgument(value, scope)) }));
  }

  private enter(defined: Defined, args: Passed[], capturesRows: boolean): { result: Variable; outs: Map<string, Variable> } {
    const { run } = this;
    const { routine } = defined;
    if (args.some(({ variable }) => variable.value.inputs.length > 0 || variable.value.column) && this.isOverloaded(routine))
      run.giveUp(`the types of its arguments decide which ${spellingOf(routine.name)} it calls`, undefined, false);
    if (this.frames.length >= MAX_CALLS) throw new SqlError(`its calls are nested deeper than the limit of ${MAX_CALLS}`);
    const outer = new Map(run.variables);
    const { session } = run.catalog;
    const statements = everyStatement(routine.body);
    run.budget.spend(STEPS_FOR_CALL + outer.size + statements.length);
    // Oracle's routines see the variables around them. Snowflake, DuckDB and Spark keep the session's among the bare names.
    const seesCallers = speaks(run, "oracle", "snowflake", "duckdb", "spark", "databricks");
    const unseen = seesCallers ? [] : [...outer.keys()].filter((name) => !name.startsWith("@"));
    for (const name of unseen) run.variables.delete(name);
    const own = [
      ...unseen,
      ...this.bind(routine, args),
      ...statements.flatMap((statement) => (statement.kind === "declare" ? statement.variable : [])),
    ];
    const frame: Frame = { routine, result: unassigned("result"), capturesRows };
    this.frames.push(frame);
    Object.assign(defined, { hasRun: true, isRunning: true });
    try {
      run.flow.leavable(() => run.followAll(routine.body));
      // A cursor that is never opened still reads its tables, and may use the routine's variables.
      for (const statement of statements) if (statement.kind === "cursor") this.ensureOpen(statement.variable);
      if (routine.isFunction && frame.result.slots.length === 0) this.give(undefined);
      const outs = routine.parameters.flatMap(({ variable = "", mode }) =>
        mode === "IN" ? [] : [[variable, run.variables.get(variable) ?? unassigned(variable)] as const],
      );
      return { result: frame.result, outs: new Map(outs) };
    } finally {
      this.frames.pop();
      run.catalog.session = session;
      defined.isRunning = false;
      for (const name of own) {
        const hidden = outer.get(name);
        if (hidden) run.variables.set(name, hidden);
        else run.variables.delete(name);
      }
    }
  }

  /** Gives the parameters their arguments, by name and by number. Returns the variables that this makes. */
  private bind({ parameters, columns, isFunction }: Routine, args: Passed[]): string[] {
    const { run } = this;
    const bound = new Map<string, Variable>();
    const inOrder = args.filter(({ name }) => name === undefined);
    // PostgreSQL's functions are not given their OUT parameters.
    const given = parameters.filter(({ mode }) => mode !== "OUT" || !isFunction);
    for (const [index, { variable }] of inOrder.entries()) bound.set(String(index + 1), variable);
    for (const { variable } of parameters) if (variable) bound.set(variable, unassigned(variable));
    for (const name of run.dialect.name === "postgres" ? columns.map(keyOf) : []) run.variables.delete(name);
    for (const [index, { variable, initial }] of given.entries()) {
      const fallback = initial && heldRows(run, resolveQuery(initial, run, undefined));
      const value =
        (args.find(({ name }) => variable && name?.toLowerCase() === variable) ?? inOrder[index])?.variable ?? fallback;
      if (variable && value) bound.set(variable, value);
      if (value) bound.set(String(index + 1), value);
    }
    for (const [name, variable] of bound) run.variables.set(name, { ...variable, isParameter: isFunction });
    return [...bound.keys(), ...columns.map(keyOf)];
  }

  /** Whether the rows of a query go to a caller, and not to the client. */
  get capturesRows(): boolean {
    return this.frames.at(-1)?.capturesRows === true;
  }

  /** Adds to what the running routine returns. With no relation, that is its OUT parameters or its table variable. */
  give(relation: Relation | undefined, replaces = false): void {
    const { run } = this;
    const frame = this.frames.at(-1);
    if (!frame) return;
    const { parameters, resultTable, rowType } = frame.routine;
    const model = rowType && run.catalog.table(rowType);
    const columns = model?.isKnown ? namesOf(model.relation.slots) : frame.routine.columns;
    const names =
      columns.length > 0
        ? columns
        : parameters.flatMap(({ variable, mode }) => (variable && mode !== "IN" ? plainName(variable) : []));
    const fields = names.flatMap((name) => {
      const variable = run.variables.get(keyOf(name));
      return variable ? { name, value: variable.value } : [];
    });
    const rows = relation ??
      (resultTable && run.catalog.temporary(resultTable)?.relation) ?? { slots: fields, spare: [], rows: rowsFrom([]) };
    const earlier = replaces ? [] : frame.result.slots;
    // Each RETURN lines up with the first by position.
    const wanted = frame.routine.isFunction && names.length > 0 ? names : earlier.every(isColumn) ? namesOf(earlier) : [];
    const result = heldRows(run, rows.slots.length === 0 ? rows : renamed(rows, wanted));
    frame.result = replaces ? result : eitherVariable(run, frame.result, result);
  }

  declareCursor(cursor: CursorDefinition): void {
    const { variable } = cursor;
    this.cursors.set(variable, cursor);
    this.unopened.add(cursor);
    this.run.variables.set(variable, unassigned(variable));
  }

  /** A cursor's query runs when it is opened, with the values that the variables have then. */
  open(variable: string, args: ProcedureCall["args"]): void {
    const cursor = this.cursors.get(variable);
    if (cursor) this.openCursor(cursor, this.passed(args));
  }

  private openCursor(cursor: CursorDefinition, args: Passed[]): void {
    const { run } = this;
    const outer = run.variables;
    this.unopened.delete(cursor);
    run.budget.spend(outer.size);
    run.variables = new Map(outer);
    cursor.parameters.forEach((name, index) => {
      run.variables.set(name, (args.find((arg) => arg.name === name) ?? args[index])?.variable ?? unassigned(name));
    });
    try {
      outer.set(cursor.variable, heldRows(run, resolveQuery(cursor.query, run, undefined)));
    } finally {
      run.variables = outer;
    }
  }

  /** A cursor that no statement has opened, as in PostgreSQL's plain SQL, is opened when it is first read. */
  ensureOpen(variable: string): void {
    const cursor = this.cursors.get(variable);
    if (cursor && this.unopened.has(cursor)) this.openCursor(cursor, []);
  }

  /** The text's routines are its logic even if it calls none. Those that call others run first, and give them their arguments. */
  runTheRest(attempt: Attempt): void {
    const { flow, variables, line } = this.run;
    const waiting = this.notRun();
    // A package's routines may be called in any order, and hand values on through its variables.
    if (waiting.length > 1 && variables.size > 0 && speaks(this.run, "oracle"))
      attempt(line, () =>
        flow.repeat(() => {
          for (const defined of waiting) defined.hasRun = false;
          this.runEach((at, work) => flow.perhaps(() => attempt(at, work)));
        }),
      );
    else this.runEach(attempt);
    for (const cursor of this.unopened) attempt(1, () => this.openCursor(cursor, []));
  }

  private runEach(attempt: Attempt): void {
    for (let waiting = this.notRun(); waiting.length > 0; waiting = this.notRun()) {
      const calls = waiting
        .flatMap(({ routine }) => everyStatement(routine.body))
        .flatMap((statement) => (statement.kind === "call" ? statement.name.parts.slice(-1) : []));
      const called = new Set(calls.map(keyOf));
      const isCalled = ({ routine }: Defined): number =>
        Number(routine.isFunction || called.has(keyOf(routine.name.parts.at(-1) as Name)));
      for (const defined of waiting.sort((a, b) => isCalled(a) - isCalled(b))) {
        if (defined.hasRun) continue;
        defined.hasRun = true;
        this.run.catalog.session = defined.session;
        attempt(defined.routine.name.line, () => this.enter(defined, [], defined.routine.isFunction));
      }
    }
  }

  private notRun(): Defined[] {
    return [...this.defined.values()].flat().filter(({ hasRun }) => !hasRun);
  }
}
