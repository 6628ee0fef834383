import { keyOfText } from "../../../model/hash.js";
import { dialectOf } from "../../../sql-lineage/dialects.js";
import { Scanner } from "../../../sql-lineage/scanner.js";

const COMPARISONS = new Set(["=", "==", "<>", "!=", "<", ">", "<=", ">=", "like", "ilike", "between", "limit", "offset"]);
const DATA_VERBS = /^(?:select|with|insert|update|delete|merge|create)$/;
/** Where these occur, a string may name a table or a column, or hold SQL. */
const STRINGS_MATTER =
  /\b(?:identifier|table|table_changes|(?:to_|remote_|system\.)query)\s*\(\s*(?:\w+\s*=>\s*)?'|\b(?:pivot|execute|dblink|external_query|function|procedure|location)\b|\bfrom\s+'/i;

interface Value {
  start: number;
  end: number;
  isString: boolean;
  /** It follows another value in a list. */
  isFurther: boolean;
}

/** As the number is in BigQuery's `shop-2.sales.orders`. */
function isInName(sql: string, start: number, end: number): boolean {
  return sql[start - 1] === "-" && /^(?:-\w+)*\.[a-z_`]/i.test(sql.slice(end, end + 40));
}

/** A statement, seen without what differs from one of its runs to the next. */
export class Shape {
  /** `SELECT a FROM t WHERE id IN (1, 2) -- mine` gives `select a from t where id in ( ? )`. */
  readonly id: string;
  /** Its first word, in lower case. */
  readonly verb: string;
  readonly sql: string;
  /** Where its first token is, after any comments. */
  readonly start: number;
  /** The definitions of the routines that it calls, which go before it. */
  readonly routines: string;
  readonly #values: Value[] = [];
  readonly #semicolons: number[] = [];

  constructor(sql: string, dialectName: string | undefined, routines = "") {
    const dialect = dialectOf(dialectName);
    const scanner = new Scanner(sql, dialect);
    const tokens: string[] = [];
    /** For each open bracket, the word that makes it a list of values. */
    const lists: ("in" | "values" | undefined)[] = [];
    let [verb, previous, keepsStrings, isBetween, isValues] = ["", "", true, false, false];
    let first: number | undefined;
    for (let kind = scanner.next(); kind; kind = scanner.next()) {
      if (kind === "space" || kind === "comment") continue;
      const { start, end } = scanner;
      first ??= start;
      const text = sql.slice(start, end);
      const word = kind === "word" ? text.toLowerCase() : text;
      if (verb === "" && kind === "word")
        [verb, keepsStrings] = [word, !(DATA_VERBS.test(word) || (word === "call" && routines)) || STRINGS_MATTER.test(sql)];
      const isValue = kind === "number" ? !isInName(sql, start, end) : kind === "string" && !keepsStrings;
      if (isValue) {
        const list = previous === "(" || previous === "," ? lists.at(-1) : undefined;
        const isFurther = list === "in" && previous === "," && tokens.at(-2) === "?";
        if (!keepsStrings && (list || COMPARISONS.has(previous) || (isBetween && previous === "and")))
          this.#values.push({ start, end, isString: kind === "string", isFurther });
        if (tokens.at(-1) === "-" && !/^[\w")?]/.test(tokens.at(-2) ?? "")) tokens.pop();
        tokens.push("?");
      } else tokens.push(dialect.exactTables ? text : word);

      if (word === "(") lists.push(previous === "in" ? "in" : isValues && /^(?:values|,)$/.test(previous) ? "values" : undefined);
      else if (word === ")") lists.pop();
      else if (word === ";") this.#semicolons.push(end);
      else if (word === "select" && lists.length > 0) lists[lists.length - 1] = undefined;
      if (kind === "word" && lists.at(-1) !== "values") isValues = word === "values";
      if (kind === "word" && word !== "and") isBetween = word === "between";
      previous = word;
    }
    while (tokens.at(-1) === ";") tokens.pop();
    if (routines) tokens.push(keyOfText(routines));
    this.id = tokens
      .join(" ")
      .replace(/\?(?: , \?)+(?= \))/g, "?")
      .replace(/\( \? \)(?: , \( \? \))+/g, "( ? )");
    this.verb = verb;
    this.sql = sql;
    this.start = first ?? 0;
    this.routines = routines;
  }

  /** The SQL with `?` for the values that it compares and lists, so that the server reads it once for all its runs. */
  blanked(which: "all" | "numbers" | "none"): string {
    if (which === "none") return this.routines + this.sql;
    let [sql, copied] = [this.routines, 0];
    for (const { start, end, isString, isFurther } of this.#values) {
      if (isString && which === "numbers") continue;
      const between = this.sql.slice(copied, start);
      if (!isFurther || between.trim() !== ",") sql += between + (isString ? "'?'" : "?");
      copied = end;
    }
    return sql + this.sql.slice(copied);
  }

  statements(): string[] {
    const ends = [...this.#semicolons, this.sql.length];
    return ends.map((end, index) => this.sql.slice(ends[index - 1] ?? 0, end)).filter((statement) => statement.trim() !== "");
  }
}
