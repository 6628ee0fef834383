import { attached } from "./attached.js";
import type { Column } from "./records.js";

/** Spells a column as its dataset does: exactly if it can, else ignoring case. */
export class ColumnSpeller {
  /** Each once. A name's number is its position here. */
  readonly names: string[] = [];
  readonly #numbers = new Map<string, number>();
  /** Made when a name is first not found as it is spelled, which for most lists is never. */
  #caseless: Map<string, string> | undefined;

  constructor(names: Iterable<string>) {
    for (const name of names) this.add(name);
  }

  find(name: string): string | undefined {
    return this.#numbers.has(name) ? name : this.firstSpelling(name);
  }

  /** That of the name which `find` gives. */
  numberOf(name: string): number | undefined {
    const exact = this.#numbers.get(name);
    const spelled = exact === undefined ? this.firstSpelling(name) : undefined;
    return spelled === undefined ? exact : this.#numbers.get(spelled);
  }

  firstSpelling(name: string): string | undefined {
    this.#caseless ??= new Map(this.names.toReversed().map((known) => [known.toLowerCase(), known]));
    return this.#caseless.get(name.toLowerCase());
  }

  /** An unknown column keeps its first spelling from here on. */
  learn(name: string): string {
    return this.find(name) ?? this.add(name);
  }

  add(name: string): string {
    if (!this.#numbers.has(name)) this.#numbers.set(name, this.names.push(name) - 1);
    if (this.#caseless?.has(name.toLowerCase()) === false) this.#caseless.set(name.toLowerCase(), name);
    return name;
  }
}

export type ListedColumns = Pick<ColumnSpeller, "find" | "numberOf"> & { readonly names: readonly string[] };

const spellers = attached<readonly Column[], ColumnSpeller>();

/** Shared by all who hold this list, so it learns nothing. */
export function spellerOf(columns: readonly Column[]): ListedColumns {
  return spellers.get(columns) ?? spellers.set(columns, new ColumnSpeller(columns.map(({ name }) => name)));
}

/** The column that holds a nested field, or the column itself. */
export function rootColumn(name: string): string {
  const dot = name.indexOf(".");
  return dot > 0 ? name.slice(0, dot) : name;
}

/** Whether two names are one column, or one is a nested field of the other. Case is ignored. */
export function columnsOverlap(a: string, b: string): boolean {
  const [x, y] = [a.toLowerCase(), b.toLowerCase()];
  return x === y || (x.startsWith(".", y.length) && x.startsWith(y)) || (y.startsWith(".", x.length) && y.startsWith(x));
}
