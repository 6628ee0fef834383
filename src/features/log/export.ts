import { blockOrder, indexAddress, LOG_GROUP, type LogHead, type NewEntry, unpackBlock } from "../../graph/log.js";
import { readProgress } from "../../graph/progress.js";
import { badInput } from "../../graph/read/errors.js";
import { noteSent } from "../../graph/sent-events.js";
import type { Store } from "../../graph/store/store.js";
import type { LogBlock } from "../../graph/store/tables.js";
import { BufferUnavailable } from "../../ingest/buffer/buffer.js";
import {
  EXPORT_FORMAT,
  EXPORT_VERSION,
  type ExportEnd,
  type ExportedEntry,
  type ExportHeader,
  type ImportReply,
  type SavedRegisters,
  sealRegisters,
} from "../../model/export.js";
import { sha256Hex } from "../../model/hash.js";
import { formatTime, now } from "../../model/time.js";
import { savedIncidents } from "../incidents/backup.js";
import { noteRestore, OPEN } from "../incidents/rows.js";
import type { GraphService } from "../service.js";
import { exportLetters, exportRegisters } from "./registers.js";

const BLOCKS_AT_ONCE = 16;

const line = (value: ExportHeader | ExportedEntry | ExportEnd | SavedRegisters): string => `${JSON.stringify(value)}\n`;

/** The log as it is stored, damage and all: judging it is left to the reader, who need not take the server's word. */
export async function* exportLog(service: GraphService): AsyncGenerator<string> {
  const { store, log } = service;
  const missing = await missingFromLog(service);
  // They are read first, so that the export has the events that each rests on.
  const [open = []] = await store.scan("incidents", [{ group: OPEN }]);
  let head = await log.head();
  const { naming } = await readProgress(store);
  yield line({
    format: EXPORT_FORMAT,
    version: EXPORT_VERSION,
    createdAt: formatTime(now()),
    size: head.size,
    ...missing,
    refused: 0,
    naming,
  });
  let saved = 0;
  for await (const part of exportLetters(store)) {
    saved += part.letters?.length ?? 0;
    yield line(part);
  }
  // A letter that was retried meanwhile has moved to the log.
  head = await log.head();
  for (let done = 0; ; ) {
    const sawPurged = yield* entriesUpTo(store, done, head);
    if (!sawPurged) break;
    // An entry may have been purged while we read, and then its receipt lies further on.
    [done, head] = [head.size, await log.head()];
  }
  for await (const incidents of savedIncidents(store, open)) {
    yield line(sealRegisters({ earlier: saved, incidents, trail: [], keys: [] }));
    saved += incidents.length;
  }
  for await (const [part, isLast] of exportRegisters(store, saved)) yield line(isLast ? { end: head, ...part } : part);
}

/** Events that were acknowledged before now, and that the log does not have. Those that come later are not the export's to hold. */
function missingFromLog(service: GraphService): Promise<Pick<ExportHeader, "buffered" | "bufferProblem">> {
  return service.awaitLogged().then(
    (buffered) => ({ buffered }),
    (error: unknown) => {
      if (error instanceof BufferUnavailable) return { buffered: 1, bufferProblem: error.message };
      throw error;
    },
  );
}

/** Returns whether any of them had no text. */
async function* entriesUpTo(store: Store, after: number, { size }: LogHead): AsyncGenerator<string, boolean> {
  let sawPurged = false;
  for (let from = blockOrder(after + 1); ; ) {
    const [rows = []] = await store.scan("logBlocks", [
      { group: LOG_GROUP, from, to: blockOrder(size + 1), limit: BLOCKS_AT_ONCE },
    ]);
    if (rows.length === 0) return sawPurged;
    const blocks = rows.map(({ value }) => entriesOf(value));
    const entries = blocks.flat();
    sawPurged ||= entries.some(({ text }) => text === "");
    const indexed = await store.get(
      "logIndex",
      entries.map(({ id }) => indexAddress(id)),
    );
    for (const [index, entry] of entries.entries()) if (indexed[index] !== entry.number) entry.indexedAs = indexed[index] ?? null;
    for (const block of blocks) yield block.map(line).join("");
    from = `${rows.at(-1)?.order}!`;
  }
}

function entriesOf(block: LogBlock): ExportedEntry[] {
  let entries: ExportedEntry[];
  try {
    entries = unpackBlock(block);
  } catch {
    entries = block.ids.map((id, index) => ({
      number: block.first + index,
      id,
      text: block.packed ? null : (block.texts?.[index] ?? null),
    }));
  }
  const last = entries.at(-1);
  if (last) last.chain = block.chain;
  return entries;
}

/** Entries go straight to the log, in order and unchanged, so an empty server ends up with the same ids, numbers and hash chain. */
export async function importEntries(
  { store, log }: GraphService,
  entries: readonly NewEntry[],
): Promise<Omit<ImportReply, "lettersAdded" | "incidentsAdded" | "trailAdded" | "keysAdded">> {
  const wrong = entries.findIndex(({ id, text }) => text !== "" && (text.includes("\n") || sha256Hex(text) !== id));
  if (wrong >= 0) throw badInput(`entries[${wrong}] is not one line of text whose SHA-256 is its id.`);
  if (entries.length > 0) await noteRestore(store);
  const { added, head } = await log.appendEntries(entries);
  await noteSent(
    store,
    entries.map(({ text }) => text),
  );
  return { added, ...head, naming: (await readProgress(store)).naming };
}
