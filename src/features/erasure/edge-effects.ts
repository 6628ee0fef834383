import { LRUCache } from "lru-cache";
import { REDACTED } from "../../ingest/events/edits.js";
import type { FormStep } from "../../model/erasure-map.js";
import { DIGESTS, type Digest, type Form, VALUE } from "../../model/identifier-forms.js";
import type { ColumnEdge } from "../../model/lineage.js";
import { readScript } from "../../sql-lineage/syntax/script.js";
import type { Call, ColumnReference, Expression } from "../../sql-lineage/syntax/tree.js";
import { keepsIdentity } from "../reports/identifier-sources.js";

/** What an edge does to an identifier. */
export type Effect =
  | { kind: "copies" | "loses" | "lists" }
  | { kind: "changes"; step: FormStep }
  | { kind: "extracts" | "wraps"; path: string[] }
  | { kind: "hides"; isHash: boolean };

const SELECT = "select ";
const HASHES = /md5|sha\d*\b|sha\d*\(|hash|hmac|digest|crypt|fingerprint/i;
const CAST = /^(?:TRY_|SAFE_)?CAST$/;
const KEEPING_TYPE =
  /^(?:AS )?(?:N?(?:VAR)?CHAR|TEXT|STRING|CITEXT|(?:BIG|SMALL)?INT|NUM|DECIMAL|UUID|BYTE|(?:VAR)?BINARY|JSON)/i;
const CHOOSES = /^(?:COALESCE|NVL|IFNULL|ISNULL|CASE)$/;
const PLAIN_LITERAL = /'(?:hex|base64|utf-?8|md5|sha\d+|_\w*null_|)'/gi;
const PLAIN_SQL = /^[\w\s(),.:+*|"`]*$/;

/** By a column and an expression that has it. Many tables compute theirs alike. */
const effects = new LRUCache<string, Effect>({ maxSize: 2 ** 20, sizeCalculation: (_effect, id) => 200 + id.length });

export function effectOf(edge: ColumnEdge): Effect {
  const { subtypes, masking, expression = "", from } = edge;
  if (!keepsIdentity(edge)) return { kind: "loses" };
  if (subtypes.includes("AGGREGATION")) return { kind: "lists" };
  if (!masking && (subtypes.includes("IDENTITY") || (subtypes.length === 0 && !expression))) return { kind: "copies" };
  const id = JSON.stringify([from, expression]);
  const effect = effects.get(id) ?? readExpression(from, expression);
  effects.set(id, effect);
  return effect;
}

function readExpression(from: string, expression: string): Effect {
  const tree = expression.includes(REDACTED) ? undefined : treeOf(expression);
  const reader = new FormReader(from);
  const form = tree && reader.formOf(tree);
  if (form === VALUE) return { kind: "copies" };
  if (form) return { kind: "changes", step: { form, sql: reader.sqlAround(expression) } };
  return (tree && reader.jsonEffectOf(tree)) ?? { kind: "hides", isHash: HASHES.test(expression) };
}

function treeOf(expression: string): Expression | undefined {
  const [statement, another] = readScript(SELECT + expression, expression.includes("`") ? "bigquery" : "postgres").statements;
  const body = statement?.kind === "result" && !another ? statement.query.body : undefined;
  return body?.kind === "select" && !body.from && body.items.length === 1 && body.items[0]?.text === expression
    ? body.items[0].value
    : undefined;
}

/** Dates and UUIDs are placeholders by now. */
function textOf(node: Expression | undefined): string | undefined {
  if (node?.kind === "call" && CAST.test(node.name)) return textOf(node.args[0]?.value);
  const text = node?.kind === "constant" ? (node.string ?? /^\d+$/.exec(node.text)?.[0]) : undefined;
  return /^<(?:date|time|uuid)>$/.test(text ?? "") ? undefined : text;
}

const digestNamed = (name: string | undefined): Digest | undefined => DIGESTS.find((one) => one === name?.toLowerCase());

class FormReader {
  readonly #column: string;
  readonly #references: ColumnReference[] = [];
  /** Some part of the expression was passed over unread. */
  #isPartial = false;

  constructor(column: string) {
    this.#column = column.toLowerCase();
  }

  formOf(node: Expression | undefined): Form | undefined {
    if (node?.kind === "column" && this.#isOurs(node)) return this.#references.push(node) > 0 ? VALUE : undefined;
    if (node?.kind !== "call" || node.over) return undefined;
    const args = node.args.map(({ value }) => value);
    if (CHOOSES.test(node.name)) return this.#chosen(node);
    if (node.name === "CONCAT" || /^(?:\|\|,)+$/.test(node.detail)) return this.#joined(args);
    const of = this.formOf(args[0]);
    const texts = args.slice(1).map(textOf);
    return of && texts.every((text) => text !== undefined) ? applied(node, of, texts) : undefined;
  }

  /** An owner will run it, so it may hold nothing but what was read here, and no salt. */
  sqlAround(expression: string): string[] | undefined {
    if (this.#isPartial || !PLAIN_SQL.test(expression.replace(PLAIN_LITERAL, ""))) return undefined;
    const bounds = this.#references.flatMap(({ start, end }) => [start, end]).sort((a, b) => a - b);
    const cuts = [0, ...bounds.map((at) => at - SELECT.length), expression.length];
    return cuts.flatMap((cut, index) => (index % 2 === 0 ? expression.slice(cut, cuts[index + 1]) : []));
  }

  jsonEffectOf(node: Expression | undefined): Effect | undefined {
    if (node?.kind !== "call") return undefined;
    const args = node.args.map(({ value }) => value);
    if (CAST.test(node.name) || /^(?:LOWER|TRIM|NULLIF)$/.test(node.name)) return this.jsonEffectOf(args[0]);
    if (/^(?:TO_JSONB?|ROW_TO_JSON)$/.test(node.name)) return { kind: "wraps", path: [this.#column] };
    if (/^JSONB?_BUILD_OBJECT$/.test(node.name)) {
      const key = textOf(args[args.findIndex((arg, index) => index % 2 === 1 && this.formOf(arg) === VALUE) - 1]);
      return key === undefined ? undefined : { kind: "wraps", path: [key] };
    }
    const keys = args.slice(1).map(textOf);
    if (!/^(?:[-#]>>?,)+$/.test(node.detail) || this.formOf(args[0]) !== VALUE || !keys.every((key) => key !== undefined))
      return undefined;
    return { kind: "extracts", path: keys.flatMap((key) => /^\{(.*)\}$/.exec(key)?.[1]?.split(/\s*,\s*/) ?? key) };
  }

  #isOurs({ parts }: ColumnReference): boolean {
    return parts.at(-1)?.text.toLowerCase() === this.#column;
  }

  #chosen({ args }: Call): Form | undefined {
    const forms = args.map(({ value, role }) => (role === "VALUE" ? this.formOf(value) : undefined));
    this.#isPartial ||= args.some(({ value }, index) => !forms[index] && value.kind !== "constant");
    return forms.find((form) => form !== undefined);
  }

  #joined(args: readonly Expression[]): Form | undefined {
    const parts = args.map((arg) => textOf(arg) ?? this.formOf(arg));
    const isWhole = parts.every((part) => part !== undefined) && parts.some((part) => typeof part === "object");
    return isWhole ? { op: "concat", parts } : undefined;
  }
}

/** A call whose first argument is the identifier, and whose others are these constants. */
function applied({ name, detail }: Call, of: Form, texts: readonly string[]): Form | undefined {
  const [first, second] = texts;
  const digest = digestNamed({ SHA: "sha1", SHA2: `sha${first ?? 256}`, DIGEST: first, HMAC: second }[name] ?? name);
  if (digest) return { op: "digest", digest, of, key: name === "HMAC" ? first : undefined };
  if (CAST.test(name)) return KEEPING_TYPE.test(detail.trim()) ? of : undefined;
  if (name === "NULLIF" || name === "CONVERT_TO" || (/^(?:TO_HEX|HEX)$/.test(name) && of.op === "digest")) return of;
  if (name === "ENCODE")
    return first === "base64" ? { op: "base64", of } : first === "hex" && of.op === "digest" ? of : undefined;
  if (name === "LPAD" && second) return { op: "pad", length: Math.min(Number(first), 1000), with: second, of };
  if (/^[-+*],$/.test(detail) && /^[1-9]\d*$/.test(first ?? ""))
    return { op: detail === "*," ? "multiply" : "add", by: `${detail === "-," ? "-" : ""}${first}`, of };
  const op = (["lower", "upper", "trim", "reverse"] as const).find(
    (one) => one === name.replace(/^[BLR]TRIM/, "TRIM").toLowerCase(),
  );
  return op && texts.length === 0 ? { op, of } : undefined;
}
