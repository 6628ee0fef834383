import { setImmediate as nextTurn } from "node:timers/promises";
import type { Log, LogEntry } from "../../graph/log.js";
import { StoreError } from "../../graph/store/store.js";
import { inBatches } from "../../model/groups.js";
import { type Purge, readReceipt } from "../../model/purge-receipt.js";
import type { Memory } from "../draft.js";
import { type Facts, factsOf } from "../facts/facts.js";
import type { RunTask } from "./task.js";

/** The numbers of consecutive entries. */
export interface Span {
  first: number;
  last: number;
}

/** What some entries of the log say. */
export interface EntriesRead {
  facts: Facts[];
  /** What retention left in place of purged runs. */
  purges: Purge[];
  unread: { entry: number; reason: string }[];
  /** The number of the last of them. */
  last: number;
}

const MOST_CHARACTERS = 8 << 20;
/** The commit that is under way needs this thread for each of its answers. */
const ENTRIES_IN_A_TURN = 25;
/** Fewer are read sooner than they are sent to another worker. */
const LEAST_IN_A_PART = 50;

/** Each worker reads a part. Where one part stops early, those after it wait for the next step. */
export async function readInParts(run: RunTask, { first, last }: Span, workers: number): Promise<EntriesRead> {
  const size = Math.max(LEAST_IN_A_PART, Math.ceil((last - first + 1) / workers));
  const parts: Span[] = [];
  for (let start = first; start <= last; start += size) parts.push({ first: start, last: Math.min(last, start + size - 1) });
  const all = await Promise.all(parts.map((input) => run({ kind: "read", input })));
  const short = all.findIndex((read, index) => read.last !== parts[index]?.last);
  return joined(short < 0 ? all : all.slice(0, short + 1), last);
}

function joined(reads: readonly EntriesRead[], last: number): EntriesRead {
  return {
    facts: reads.flatMap(({ facts }) => facts),
    purges: reads.flatMap(({ purges }) => purges),
    unread: reads.flatMap(({ unread }) => unread),
    last: reads.at(-1)?.last ?? last,
  };
}

/** It stops early where entries are large. */
export async function readSpan(log: Log, { first, last }: Span, memory: Memory): Promise<EntriesRead> {
  const reads: EntriesRead[] = [];
  for (let cursor = first - 1, characters = 0; cursor < last && characters < MOST_CHARACTERS; ) {
    const block = await log.after(cursor, last - cursor);
    if (block.length === 0)
      throw new StoreError(`The log has no entry after ${cursor}, though its head counts more. Run "headwater verify --log".`);
    for (const entries of inBatches(block, ENTRIES_IN_A_TURN)) {
      reads.push(readEntries(entries, memory));
      await nextTurn();
    }
    cursor += block.length;
    for (const { text } of block) characters += text.length;
  }
  return joined(reads, last);
}

export function readEntries(entries: readonly LogEntry[], { facets, contents }: Memory): EntriesRead {
  const read: EntriesRead = { facts: [], purges: [], unread: [], last: entries.at(-1)?.number ?? 0 };
  // An entry that retention has purged has no text.
  for (const entry of entries.filter(({ text }) => text !== "")) {
    const receipt = readReceipt(entry.text);
    try {
      if (receipt) read.purges.push(receipt.purge);
      else read.facts.push({ ...factsOf(entry, facets, contents.keep), entry: { ...entry, text: "" } });
    } catch (error) {
      read.unread.push({ entry: entry.number, reason: `It could not be read: ${error}` });
    }
  }
  return read;
}
