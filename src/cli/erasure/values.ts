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

/** A decimal type prints so many zeros after a whole number. */
const SCALES = [1, 2, 3, 4, 5, 6, 8, 9, 10, 15, 16, 18];

/** As in SQL's `N'…'` and Python's `b'…'`. With no closing quote, it is a name such as N'Diaye. */
const IN_MARKED_STRING = String.raw`(?<=(?<![\p{L}\p{N}.'])(?:[nebruf]|_utf8\w{0,3})')(?=[^\s'",]{1,320}')`;
/** `bo@example.com` is not in `jo.bo@example.com`, `o'bo@example.com` or `bo@example.com.au`. */
const BEFORE_ADDRESS = String.raw`(?:(?<![\p{L}\p{N}._%+\-]|[\p{L}\p{N}]')|(?<=\\[nrt]|%[\da-f]{2})|${IN_MARKED_STRING})`;
/** A file may be named for an address. No domain ends as these do. */
const FILE_ENDING = String.raw`\.(?:csv|tsv|txt|log|jsonl?|xml|html?|eml|pdf|xlsx?|docx?|png|jpe?g|parquet|avro|gz)\b`;
const AFTER_ADDRESS = String.raw`(?:(?![\p{L}\p{N}\-]|\.[\p{L}\p{N}])|(?=${FILE_ENDING}))`;

/** Nobody can say whether `invoice_bo@example.com` and `bo@example.com-2` are about Bo. */
const JOINED_BEFORE = /[\p{L}\p{N}._+'-]*$/u;
const LONGEST_LOCAL_PART = 64;
const ANOTHER_DOMAIN = /^(?:[\p{L}\p{N}]|\.(?:com?\.)?[a-z]{2}(?![\p{L}\p{N}]))/iu;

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

function withDecimals(value: string): string[] {
  const whole = /^(-?\d+)(?:\.0+)?$/.exec(value)?.[1];
  return whole === undefined ? [value] : [value, whole, ...SCALES.map((scale) => `${whole}.${"0".repeat(scale)}`)];
}

/** What is known of one person: their values of each identifier. It stays in the command. */
export class Values {
  readonly identifiers: readonly Identifier[];
  /** The identifiers that some column holds as numbers, so that `7.00` is the same as `7`. */
  readonly numeric = new Set<number>();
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
    const isNumber = this.numeric.has(identifier) && !isContact(this.kindOf({ identifier }));
    const own = isNumber ? [...new Set(this.of(identifier).flatMap(withDecimals))] : this.of(identifier);
    return steps.reduce((values, { form }) => values.flatMap((value) => inForm(form, value) ?? []), own);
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

  /** Where a sign joins their address to more text: each such address, with what is joined before it. */
  lookalikesIn(text: string): string[] {
    const { marks } = this;
    if (!marks) return [];
    const rest = text.replace(marks.text, " ");
    return [...rest.matchAll(new RegExp(marks.sql, "giu"))].flatMap(({ 0: address, index }) => {
      const before = JOINED_BEFORE.exec(rest.slice(Math.max(0, index - LONGEST_LOCAL_PART), index))?.[0] ?? "";
      const isAnother = /[\p{L}\p{N}]$/u.test(before) || ANOTHER_DOMAIN.test(rest.slice(index + address.length));
      return isAnother ? [] : normalValue("EMAIL", before.replace(/^'+/, "") + address);
    });
  }

  /** Their phone and document numbers that are too long to turn up by chance. */
  get longNumbers(): string[] {
    const all = CONTACTS.flatMap((kind) => (kind === "EMAIL" ? [] : this.ofKind(kind).map((value) => normalValue(kind, value))));
    return [...new Set(all)].filter((value) => value.length >= SHORTEST_IN_TEXT);
  }

  /** For SQL: their phone and document numbers, however the digits are grouped. In a text, one only may mean them. */
  get numbers(): string | undefined {
    const spelled = this.longNumbers.map((value) => [...value].join("[ ()./-]{0,2}"));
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
