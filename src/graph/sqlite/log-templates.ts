import { hash } from "node:crypto";
import type { LogBlock } from "../store/tables.js";
import type { Database } from "./database.js";
import { compress, decompress } from "./values.js";

/** A template's id and what goes into its gaps, or a text that is too short to share anything. */
type StoredText = [template: number, ...fillings: string[]] | string | null;

export interface StoredBlock extends Omit<LogBlock, "texts"> {
  texts?: StoredText[];
}

/** What differs from run to run: times, UUIDs and other long ids, from their first digit on, and the numbers of JSON. */
const VARYING = /\d(?:[\da-fT:.-]{7,}|(?<=": ?\d)[\d.]*)/g;
const ID_CHARACTERS = "abcdef-";
/** No entry holds a line break. */
const GAP = "\n";
const SHORTEST_SHARED = 200;

/**
 * An event is mostly the last run's event again. So what stays the same is kept once, as a template that counts its
 * uses and goes with the last of them: `{"rows":17}` is the template `{"rows":⏎}` and the filling `17`.
 */
export class LogTemplates {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Only within a write, which must also release the block that this one replaces. */
  takeOut(block: LogBlock): StoredBlock {
    if (!block.texts) return block;
    if (block.packed) return { ...block, texts: undefined };
    const texts = block.texts.map((text): StoredText => {
      if (text === null || text.length < SHORTEST_SHARED || text.includes(GAP)) return text;
      const { template, fillings } = split(text);
      return [this.#use(template), ...fillings];
    });
    return { ...block, texts };
  }

  /** With `wanted`, the other entries are left empty. */
  fillIn(block: StoredBlock, wanted?: ReadonlySet<number>): LogBlock {
    if (!block.texts) return block as LogBlock;
    const templates = new Map<number, string[] | undefined>();
    const texts = block.texts.map((text, position) => {
      if (wanted?.has(block.first + position) === false) return "";
      if (!Array.isArray(text)) return text;
      const [id] = text;
      if (!templates.has(id)) templates.set(id, this.#partsOf(id));
      return (
        templates
          .get(id)
          ?.map((part, index) => (index === 0 ? part : text[index] + part))
          .join("") ?? null
      );
    });
    return { ...block, texts };
  }

  release({ texts = [] }: StoredBlock): void {
    for (const [id] of texts.filter((text) => Array.isArray(text))) {
      if (this.#database.value<number>("UPDATE _templates SET uses = uses - 1 WHERE id = ? RETURNING uses", id)) continue;
      this.#database.run("DELETE FROM _templates WHERE id = ?", id);
      this.#database.run("DELETE FROM _templateTexts WHERE id = ?", id);
    }
  }

  #use(template: string): number {
    const digest = hash("sha256", template, "base64url");
    const known = this.#database.value<number>("SELECT id FROM _templates WHERE hash = ?", digest);
    if (known !== undefined) {
      this.#database.run("UPDATE _templates SET uses = uses + 1 WHERE id = ?", known);
      return known;
    }
    const id = this.#database.insert("INSERT INTO _templates (hash, uses) VALUES (?, 1)", digest);
    this.#database.run("REPLACE INTO _templateTexts (id, packed) VALUES (?, ?)", id, compress(template));
    return id;
  }

  /** Nothing for a template that is lost or damaged, so that an export still has the other entries. */
  #partsOf(id: number): string[] | undefined {
    const packed = this.#database.value<Uint8Array>("SELECT packed FROM _templateTexts WHERE id = ?", id);
    try {
      return packed && decompress(packed).split(GAP);
    } catch {
      return undefined;
    }
  }
}

function split(text: string): { template: string; fillings: string[] } {
  const parts: string[] = [];
  const fillings: string[] = [];
  let done = 0;
  for (const { 0: found, index } of text.matchAll(VARYING)) {
    // An id may start with letters. A pattern that looked for them too would take three times as long.
    let start = index;
    while (start > done && ID_CHARACTERS.includes(text.charAt(start - 1))) start--;
    parts.push(text.slice(done, start));
    done = index + found.length;
    fillings.push(text.slice(start, done));
  }
  parts.push(text.slice(done));
  return { template: parts.join(GAP), fillings };
}
