// Follows the variables that hold a fixed text, so that a table's name or a statement kept in one can be read.
import { MAX_LENGTH } from "../limits.js";
import type { Action } from "./actions.js";
import type { Expression, Place, Query } from "./tree.js";

export class KnownTexts {
  /** A variable that is here with no text has held something else, or one of several. */
  private readonly texts = new Map<string, string | undefined>();
  private readonly used = new Set<string>();
  private hasBranched = false;
  private hasLooped = false;
  private allowance = MAX_LENGTH;

  noteBranch(loops: boolean): void {
    this.hasBranched = true;
    if (loops && !this.hasLooped) this.used.clear();
    this.hasLooped ||= loops;
  }

  /** A routine's variables owe nothing to those before it. */
  forgetAll(): void {
    this.texts.clear();
    this.used.clear();
    this.hasBranched = this.hasLooped = false;
  }

  /** The text of an expression that stands for SQL or a name. */
  use(expression: Expression): string | undefined {
    return this.textOf(expression, (variable) => this.used.add(variable));
  }

  /** Returns a variable that was used as SQL or a name, and that a later turn of a loop finds changed. */
  note(action: Action): string | undefined {
    if (action.kind === "declare") this.texts.delete(action.variable);
    const texts = action.kind === "assign" ? this.textsOfQuery(action.query, action.places.length) : [];
    let stale: string | undefined;
    for (const [index, { variable, field, adds, appends }] of placesOf(action).entries()) {
      const text = appends
        ? joined([this.textOf({ kind: "parameter", name: variable, line: 1 }, () => {}), texts[index]])
        : texts[index];
      const mayDiffer = this.hasBranched && this.texts.has(variable) && this.texts.get(variable) !== text;
      if (mayDiffer && this.hasLooped && this.used.has(variable)) stale = variable;
      this.texts.set(variable, mayDiffer || field || (adds && !appends) ? undefined : text);
    }
    return stale;
  }

  private textsOfQuery({ body }: Query, count: number): (string | undefined)[] {
    const items = body.kind === "select" && !body.from ? body.items : [];
    const values = items.flatMap(({ value }) =>
      count > 1 && value.kind === "call" && value.name === "ROW" ? value.args.map((arg) => arg.value) : value,
    );
    return values.length === count ? values.map((value) => this.textOf(value, () => {})) : [];
  }

  private textOf(expression: Expression, reads: (variable: string) => void): string | undefined {
    if (expression.kind === "constant") return expression.string;
    if (expression.kind === "call" && expression.name !== "GETVARIABLE") {
      const joins =
        expression.name === "CONCAT" || (expression.name.startsWith("LEVEL") && /^(?:(?:\|\||\+),)+$/.test(expression.detail));
      if (!joins && !/^(?:FORMAT|QUOTENAME|QUOTE_IDENT)$/.test(expression.name)) return undefined;
      const parts = expression.args.map(({ value }) => this.textOf(value, reads));
      if (expression.name === "FORMAT") return joined(formatted(parts));
      return joins ? joined(parts) : quotedName(parts.length === 1 ? parts[0] : undefined);
    }
    const variable = variableIn(expression);
    const text = variable === undefined ? undefined : this.texts.get(variable);
    if (variable === undefined || text === undefined) return undefined;
    reads(variable);
    // A text may double with each statement.
    this.allowance -= text.length;
    return this.allowance >= 0 ? text : undefined;
  }
}

function joined(parts: (string | undefined)[]): string | undefined {
  return parts.includes(undefined) ? undefined : parts.join("");
}

function quotedName(text: string | undefined): string | undefined {
  return text && `"${text.replaceAll('"', '""')}"`;
}

/** The pieces of `format('... %I', name)`. */
function formatted([pattern, ...values]: (string | undefined)[]): (string | undefined)[] {
  return (pattern?.split(/(%.)/) ?? [undefined]).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const value = values.shift();
    if (piece === "%s") return value;
    return piece === "%I" ? quotedName(value) : undefined;
  });
}

/** The variable that an expression may be. */
export function variableIn(expression: Expression): string | undefined {
  const name = expression.kind === "call" && expression.name === "GETVARIABLE" ? expression.args[0]?.value : undefined;
  if (name?.kind === "constant") return name.string?.toLowerCase();
  if (expression.kind === "parameter") return expression.name.replace(/^[:$]/, "");
  return expression.kind === "column" && expression.parts.length === 1 ? expression.parts[0]?.text.toLowerCase() : undefined;
}

function placesOf(action: Action): Place[] {
  if (action.kind === "assign") return action.places;
  if (action.kind === "call") return action.args.flatMap(({ place }) => place ?? []);
  return "into" in action && Array.isArray(action.into) ? action.into : [];
}
