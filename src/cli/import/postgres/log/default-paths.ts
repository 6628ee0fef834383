import type { Micros } from "../../../../model/time.js";
import type { Directory } from "../directory.js";
import { namesInSetting } from "../tokens.js";

const SETS_PATH = /\balter\s+(database|role|user)\s+("[^"]+"|\w+)(?:\s+in\s+database\s+("[^"]+"|\w+))?\s+set\s+search_path\b/gi;

/** The catalog has today's default search paths. A session that is older than the ALTER which gave one did not have it. */
export class DefaultPaths {
  readonly #directory: Directory;
  /** When the log first sets each role's path. The database's own is under `undefined`. */
  readonly #setAt: Map<string | undefined, Micros>;

  /** `earlier` has noted the part of the log that is not read again. */
  constructor(directory: Directory, earlier?: DefaultPaths) {
    this.#directory = directory;
    this.#setAt = new Map(earlier ? earlier.#setAt : []);
  }

  /** Such a statement may be run from any database. */
  note(message: string, time: Micros): void {
    for (const [, kind = "", ...given] of message.matchAll(SETS_PATH)) {
      const [name, within] = given.map((one) => one && namesInSetting(one)[0]);
      const [role, database] = kind.toLowerCase() === "database" ? [undefined, name] : [name, within];
      if (database === undefined || database === this.#directory.snapshot.database)
        this.#setAt.set(role, Math.min(time, this.#setAt.get(role) ?? time));
    }
  }

  /** Today's path comes last, since that ALTER may only have repeated an earlier one. */
  at(login: string, opened: Micros): string[] {
    const directory = this.#directory;
    const then = directory.snapshot.overrides.filter(({ role }) => (this.#setAt.get(role) ?? 0) <= opened);
    return [...new Set([...directory.defaultPath(login, then), ...directory.defaultPath(login)])];
  }
}
