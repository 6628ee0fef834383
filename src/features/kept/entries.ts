const FULL_FOR_MILLISECONDS = 3_600_000;

/**
 * The results on one shelf. When it is full none makes way, since a question that needs a little more than fits would push out each
 * just before it wants it. Instead it is emptied, at most once an hour, so that what is no longer asked for does go.
 */
export class Entries<Value> {
  readonly values = new Map<string, Value>();
  readonly #room: number;
  readonly #weightOf: (value: Value) => number;
  #weight = 0;
  #emptiedAt = performance.now();

  constructor(room: number, weightOf: (value: Value) => number) {
    this.#room = room;
    this.#weightOf = weightOf;
  }

  /** False if there is no room. */
  add(id: string, value: Value): boolean {
    this.delete(id);
    const weight = this.#weightOf(value);
    if (this.#weight + weight > this.#room && performance.now() > this.#emptiedAt + FULL_FOR_MILLISECONDS) this.clear();
    if (this.#weight + weight > this.#room) return false;
    this.#weight += weight;
    this.values.set(id, value);
    return true;
  }

  delete(id: string): void {
    if (this.values.has(id)) this.#weight -= this.#weightOf(this.values.get(id) as Value);
    this.values.delete(id);
  }

  clear(): void {
    this.values.clear();
    this.#weight = 0;
    this.#emptiedAt = performance.now();
  }
}
