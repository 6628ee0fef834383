/** Has at least the last `least` texts that were added or asked for. An entry takes a third of the memory of one in an LRU cache. */
export class RecentSet {
  readonly #least: number;
  #newer = new Set<string>();
  #older = new Set<string>();

  constructor(least: number) {
    this.#least = least;
  }

  has(text: string): boolean {
    if (this.#older.delete(text)) this.add(text);
    return this.#newer.has(text);
  }

  add(text: string): void {
    if (this.#newer.size >= this.#least) [this.#older, this.#newer] = [this.#newer, new Set()];
    this.#newer.add(text);
  }
}
