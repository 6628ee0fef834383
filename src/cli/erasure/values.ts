import { hash } from "node:crypto";
import { CONTACTS } from "../../model/column-hints.js";
import type { Identifier, KeyColumn } from "../../model/erasure-map.js";
import { inForm } from "../../model/identifier-forms.js";

export const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const ADDRESS = /^[^\s@]+@[^\s@]+$/;
const USUAL_DIGESTS = ["md5", "sha1", "sha256", "sha512"];
const SHORTEST_NUMBER = 4;
/** A shorter number turns up in any text by chance. */
const SHORTEST_IN_TEXT = 9;

/** `bo@example.com` is not in `jo.bo@example.com`, `o'bo@example.com` or `bo@example.com.au`. */
const BEFORE_ADDRESS = String.raw`(?:(?<![\p{L}\p{N}._%+\-]|[\p{L}\p{N}]')|(?<=\\[nrt]|%[\da-f]{2}))`;
/** A file may be named for an address. No domain ends as these do. */
const FILE_ENDING = String.raw`\.(?:csv|tsv|txt|log|jsonl?|xml|html?|eml|pdf|xlsx?|docx?|png|jpe?g|parquet|avro|gz)\b`;
const AFTER_ADDRESS = String.raw`(?:(?![\p{L}\p{N}\-]|\.[\p{L}\p{N}])|(?=${FILE_ENDING}))`;

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** JSON's writers differ in what they escape: `jörg+a@` may be `j\u00f6rg\u002Ba@`. */
const inAnyJson = (text: string): string =>
  text.replace(/[^\w-]/g, (unit) =>
    /[\ud800-\udfff]/.test(unit) ? unit : `(?:${escaped(unit)}|\\\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")})`,
  );

export const isContact = (kind: Identifier["kind"] | undefined): boolean => CONTACTS.some((contact) => contact === kind);

/** The same for all spellings of a value. */
export function normalValue(kind: Identifier["kind"] | undefined, value: string): string {
  if (kind === "EMAIL" || UUID.test(value)) return value.trim().toLowerCase();
  return isContact(kind) ? value.toLowerCase().replace(/[^a-z\d]/g, "") : value;
}

/** Not a filler, such as `n/a`, `0000`, or what an erasure has left. */
export function canIdentify(kind: Identifier["kind"] | undefined, value: string): boolean {
  const normal = normalValue(kind, value);
  if (isContact(kind) && value.startsWith("erased-")) return false;
  if (kind === "EMAIL") return ADDRESS.test(normal);
  return isContact(kind) ? normal.length >= SHORTEST_NUMBER && /[1-9]/.test(normal) : normal !== "";
}

/** What is known of one person: their values of each identifier. It stays in the command. */
export class Values {
  readonly identifiers: readonly Identifier[];
  readonly #known: Set<string>[];
  #marks: { sql: string; text: RegExp } | undefined;

  constructor(identifiers: readonly Identifier[]) {
    this.identifiers = identifiers;
    this.#known = identifiers.map(() => new Set());
  }

  kindOf({ identifier }: Pick<KeyColumn, "identifier">): Identifier["kind"] | undefined {
    return this.identifiers[identifier]?.kind;
  }

  of(identifier: number): string[] {
    return [...(this.#known[identifier] ?? [])];
  }

  countOf(identifier: number): number {
    return this.#known[identifier]?.size ?? 0;
  }

  ofKind(kind: Identifier["kind"]): string[] {
    return this.identifiers.flatMap((one, index) => (one.kind === kind ? this.of(index) : []));
  }

  add(identifier: number, values: Iterable<string>): void {
    const kind = this.kindOf({ identifier });
    for (const value of values) {
      this.#known[identifier]?.add(value);
      if (kind === "EMAIL") this.#known[identifier]?.add(normalValue(kind, value));
    }
    if (kind !== "ROW") this.#marks = undefined;
  }

  /** As this column has them. */
  in({ identifier, steps }: KeyColumn): string[] {
    return steps.reduce((values, { form }) => values.flatMap((value) => inForm(form, value) ?? []), this.of(identifier));
  }

  /**
   * What means this person wherever it stands: an address, its usual hashes, and a key that is a UUID.
   * `sql` finds the texts that may have one, and `text` finds it in them.
   */
  get marks(): { sql: string; text: RegExp } | undefined {
    if (this.#marks) return this.#marks;
    const addresses = this.ofKind("EMAIL").filter((value) => canIdentify("EMAIL", value));
    const spelled = [...new Set(addresses.flatMap((value) => [value.trim(), encodeURIComponent(value.trim())]))].map(inAnyJson);
    const hashes = addresses.flatMap((value) =>
      USUAL_DIGESTS.flatMap((digest) => [hash(digest, value), escaped(hash(digest, value, "base64"))]),
    );
    const tokens = [...hashes, ...this.ofKind("PERSON").filter((value) => UUID.test(value))];
    if (tokens.length === 0) return undefined;
    const whole = [...spelled.map((address) => BEFORE_ADDRESS + address + AFTER_ADDRESS), ...tokens];
    this.#marks = { sql: [...spelled, ...tokens].join("|"), text: new RegExp(whole.join("|"), "giu") };
    return this.#marks;
  }

  /** For SQL: their phone and document numbers, however the digits are grouped. In a text, one only may mean them. */
  get numbers(): string | undefined {
    const all = CONTACTS.flatMap((kind) => (kind === "EMAIL" ? [] : this.ofKind(kind).map((value) => normalValue(kind, value))));
    const spelled = [...new Set(all)].flatMap((value) =>
      value.length < SHORTEST_IN_TEXT ? [] : [...value].join("[ ()./-]{0,2}"),
    );
    return spelled.length > 0 ? `(?:^|[^[:alnum:]])(?:00)?(?:${spelled.join("|")})(?:$|[^[:alnum:]])` : undefined;
  }

  /** For a message that PostgreSQL wrote. */
  hiddenIn(text: string): string {
    const all = this.identifiers
      .flatMap(({ kind }, index) => (kind === "ROW" ? [] : this.of(index)))
      .sort((a, b) => b.length - a.length);
    const anywhere = new RegExp(`(?<![\\p{L}\\p{N}])(?:${all.map(escaped).join("|")})(?![\\p{L}\\p{N}])`, "giu");
    return text.replace(this.marks?.text ?? anywhere, "***").replace(anywhere, "***");
  }
}
