import { GRAPH_REVISION } from "../../../graph/progress.js";
import type { Change, Guard, Store } from "../../../graph/store/store.js";
import { JournalWriter } from "../../reshapes/journal-writer.js";
import { type Reshaping, Shapes } from "../../reshapes/shapes.js";

type Listener = (changes: readonly Change[], reshaping: Reshaping) => void;

/**
 * Tells a listener what this worker changes in the graph, so that nothing need be read to find that out. Other processes learn
 * what it reshapes from the journal, whose rows it adds to each commit.
 */
export class CommitFeed {
  /** The store to work through. */
  readonly store: Store;
  readonly shapes = new Shapes();
  readonly #journal = new JournalWriter();
  #listener: Listener | undefined;
  #revision = 0;
  #underWay = 0;

  constructor(store: Store) {
    const commit = (changes: readonly Change[], guard?: Guard): Promise<boolean> =>
      guard?.counter === GRAPH_REVISION && !guard.shared ? this.#commit(store, changes, guard) : store.commit(changes, guard);
    const clear: Store["clear"] = (tables) => store.clear(tables).finally(() => this.#loseTrack());
    this.store = new Proxy(store, {
      get(target, name: keyof Store) {
        const member = name === "commit" ? commit : name === "clear" ? clear : target[name];
        return typeof member === "function" ? member.bind(target) : member;
      },
    });
  }

  /** The listener hears of every commit from now on, for as long as `isUnbroken` holds. */
  async listen(listener: Listener): Promise<void> {
    const revision = await this.store.counter(GRAPH_REVISION);
    if (revision > this.#revision + this.#underWay) this.#loseTrack();
    this.#revision = Math.max(this.#revision, revision);
    this.#listener = listener;
  }

  stopListening(): void {
    this.#listener = undefined;
  }

  /** False once another process has changed the graph, or has asked for a rebuild. */
  async isUnbroken(): Promise<boolean> {
    if (this.#listener && (await this.store.counter(GRAPH_REVISION)) > this.#revision + this.#underWay) this.stopListening();
    return this.#listener !== undefined;
  }

  #loseTrack(): void {
    this.stopListening();
    this.shapes.forget();
    this.#journal.endStretch();
  }

  async #commit(store: Store, changes: readonly Change[], guard: Guard): Promise<boolean> {
    if (guard.expected > this.#revision + this.#underWay) this.#loseTrack();
    const reshaping = this.shapes.changedBy(changes);
    let isDone = false;
    this.#underWay++;
    try {
      isDone = await store.commit(changes.concat(this.#journal.rowsFor(guard.expected + 1, changes, reshaping)), guard);
      if (isDone) {
        this.#revision = Math.max(this.#revision, guard.expected + 1);
        this.#listener?.(changes, reshaping);
      }
      return isDone;
    } finally {
      this.#underWay--;
      if (!isDone) this.#loseTrack();
    }
  }
}
