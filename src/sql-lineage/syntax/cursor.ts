import { MAX_DEPTH, SqlError } from "../limits.js";
import { placeholderFor } from "../template.js";
import { clipped, words } from "../text.js";
import type { Reading } from "./reading.js";
import type { Token } from "./tokens.js";
import type { Name } from "./tree.js";

const MAX_HEAD = 100;

const OPENS_QUERY = words("SELECT SEL WITH VALUES FROM TABLE PIVOT UNPIVOT");
const FOLLOWS_OPERAND = words("AS IS IN AND OR NOT LIKE BETWEEN");
const FOLLOWS_QUERY = words("UNION INTERSECT EXCEPT MINUS ORDER LIMIT OFFSET FETCH");

/** Whether these tokens are a query, and not an expression or a join that merely begins with one. */
export function isQuery(tokens: Token[]): boolean {
  const [first, second] = tokens;
  if (first?.key === "(") return (!second || FOLLOWS_QUERY.has(second.key)) && isQuery(first.children);
  if (!first || !second || !OPENS_QUERY.has(first.key)) return false;
  if (first.key === "SELECT" || (first.key === "WITH" && second.kind === "group")) return true;
  if (first.key === "SEL" && second.key === "*" && tokens[2]?.key === "FROM") return true;
  if (first.key === "TABLE" && second.key === "(") return false;
  // The other words may be columns too, as in `(pivot IS NULL)`.
  return second.kind !== "symbol" && !FOLLOWS_OPERAND.has(second.key);
}

export function isName(token: Token | undefined): token is Token {
  return token?.kind === "word" || token?.kind === "quoted";
}

export function nameOf(token: Token): Name {
  return { text: token.text, quoted: token.kind !== "word", line: token.line, column: token.column };
}

/** A place in a list of tokens. */
export class Cursor {
  at = 0;
  readonly tokens: Token[];
  readonly reading: Reading;
  private readonly fallbackLine: number;

  constructor(tokens: Token[], reading: Reading, line: number) {
    this.tokens = tokens;
    this.reading = reading;
    this.fallbackLine = line;
  }

  get done(): boolean {
    return this.at >= this.tokens.length;
  }

  get line(): number {
    return (this.peek() ?? this.tokens.at(-1))?.line ?? this.fallbackLine;
  }

  /** The offset of the next token. */
  get start(): number {
    return this.peek()?.start ?? this.reading.text.length;
  }

  /** Whether the dialect is one of these. */
  speaks(...dialects: string[]): boolean {
    return dialects.includes(this.reading.dialect.name);
  }

  peek(ahead = 0): Token | undefined {
    return this.tokens[this.at + ahead];
  }

  key(ahead = 0): string {
    return this.tokens[this.at + ahead]?.key ?? "";
  }

  /** Whether that token touches the one before it. */
  touches(ahead = 0): boolean {
    const token = this.peek(ahead);
    return token !== undefined && this.peek(ahead - 1)?.end === token.start;
  }

  seesQuery(ahead = 0): boolean {
    const token = this.peek(ahead);
    return token?.key === "(" && isQuery(token.children);
  }

  sees(...keys: string[]): boolean {
    for (let ahead = 0; ahead < keys.length; ahead++) if (this.key(ahead) !== keys[ahead]) return false;
    return true;
  }

  /** Passes this sequence, if it is next. */
  take(...keys: string[]): boolean {
    if (!this.sees(...keys)) return false;
    for (let count = keys.length; count > 0; count--) this.next();
    return true;
  }

  /** Passes one of these, if it is next. */
  takeAny(...keys: string[]): string | undefined {
    return keys.includes(this.key()) ? this.next().key : undefined;
  }

  expect(...keys: string[]): void {
    if (!this.take(...keys)) this.fail(keys.join(" "));
  }

  next(): Token {
    const token = this.peek() ?? this.fail("more");
    this.at++;
    token.isRead = true;
    return token;
  }

  skipTo(stops: ReadonlySet<string>): void {
    while (!this.done && !stops.has(this.key())) this.at++;
  }

  skipRest(): void {
    this.at = this.tokens.length;
  }

  /** The tokens from here to the next comma, or to the end. */
  item(): Cursor {
    const from = this.at;
    while (!this.done && this.key() !== ",") this.at++;
    return new Cursor(this.tokens.slice(from, this.at), this.reading, this.line);
  }

  /** Reads all that is inside the next brackets. */
  inside<T>(read: (inner: Cursor) => T, bracket = "("): T {
    if (this.key() !== bracket) this.fail(bracket);
    const group = this.next();
    const inner = new Cursor(group.children, this.reading, group.line);
    const result = read(inner);
    if (!inner.done) inner.fail("the closing bracket");
    return result;
  }

  /** The next tokens, as many as a statement's head may have. A text with no semicolons is one long list. */
  get head(): Token[] {
    return this.tokens.slice(this.at, this.at + MAX_HEAD);
  }

  /** A cursor over the tokens from here to index `end`. */
  upTo(end: number): Cursor {
    return new Cursor(this.tokens.slice(this.at, end), this.reading, this.line);
  }

  /** Guards recursion that no bracket marks. */
  deeper<T>(read: () => T): T {
    if (++this.reading.depth > MAX_DEPTH) throw new SqlError(`it is nested deeper than the limit of ${MAX_DEPTH}`, this.line);
    const result = read();
    this.reading.depth--;
    return result;
  }

  list<T>(read: (cursor: Cursor) => T): T[] {
    const items = [read(this)];
    while (this.take(",") && !this.done) items.push(read(this));
    return items;
  }

  /** A list in brackets, which may be empty. */
  bracketed<T>(read: (cursor: Cursor) => T): T[] {
    return this.inside((inner) => (inner.done ? [] : inner.list(read)));
  }

  name(): Name {
    if (!isName(this.peek()) && this.peek()?.kind !== "string") this.fail("a name");
    return nameOf(this.next());
  }

  dottedName(): Name[] {
    const parts = [this.name()];
    while (this.key() === "." && isName(this.peek(1))) {
      this.at++;
      parts.push(this.name());
    }
    return parts;
  }

  /** The text from offset `start` to the last token passed. */
  textFrom(start: number): string {
    return this.reading.text.slice(start, this.peek(-1)?.end ?? start);
  }

  /** The tokens from index `from` to here, in a form that layout and letter case do not change. */
  spellingFrom(from: number): string {
    return spelling(this.tokens.slice(from, this.at));
  }

  fail(expected: string): never {
    const token = this.peek();
    const found = token ? `"${clipped(this.reading.text.slice(token.start, token.end), 40)}"` : "the end";
    throw new SqlError(`expected ${expected} but found ${found}`, this.line);
  }
}

function spelling(tokens: Token[]): string {
  const spelled = ({ kind, key, text, children }: Token): string =>
    kind === "group" ? `(${spelling(children)})` : (kind === "string" && placeholderFor(text)) || key || text;
  return tokens.map(spelled).join(" ");
}
