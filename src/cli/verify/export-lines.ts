import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { z } from "zod";
import {
  EXPORT_VERSION,
  type ExportEnd,
  type ExportedEntry,
  type ExportHeader,
  exportEnd,
  exportedEntry,
  exportHeader,
  type SavedRegisters,
  savedRegisters,
  sealRegisters,
} from "../../model/export.js";
import type { Client } from "../client.js";
import { linesOf } from "../files/text-file.js";
import { parseJsonAs } from "./json.js";

/** `line` counts from 1. A line with none of the other fields is damaged. */
export interface ExportLine extends Partial<ExportEnd> {
  line: number;
  header?: ExportHeader;
  entry?: ExportedEntry;
  /** Keys, and a part of the dead letters, the incidents or the audit trail. Exports of earlier versions have none. */
  registers?: SavedRegisters;
  /** A line of dead letters or of the trail before it is missing or repeated. */
  breaksTrail?: boolean;
}

const soundRegisters = savedRegisters
  .extend(exportEnd.partial().shape)
  .refine((saved) => sealRegisters(saved).sha256 === saved.sha256)
  .transform(({ end, ...registers }) => ({ end, registers }));

const laterLine = z.union([exportedEntry.transform((entry) => ({ entry })), soundRegisters, exportEnd.strict()]);

/** Throws unless it starts as an export does. `source` is what messages call it. */
export async function* readExport(lines: AsyncIterable<string>, source: string): AsyncGenerator<ExportLine> {
  let line = 0;
  let started = false;
  let counted = 0;
  for await (const text of lines) {
    line++;
    if (text.trim() === "") continue;
    const read: ExportLine = started ? { line, ...parseJsonAs(laterLine, text) } : { line, header: headerOf(text, source) };
    const { earlier = counted, letters = [], incidents = [], trail = [] }: Partial<SavedRegisters> = read.registers ?? {};
    yield { ...read, breaksTrail: earlier !== counted };
    counted = earlier + letters.length + incidents.length + trail.length;
    started = true;
  }
  if (!started) throw new Error(`${source} is empty.`);
}

function headerOf(text: string, source: string): ExportHeader {
  const version = parseJsonAs(exportHeader.pick({ format: true, version: true }), text)?.version;
  if (version !== undefined && version > EXPORT_VERSION)
    throw new Error(
      `${source} has export format ${version}, but this Headwater reads up to ${EXPORT_VERSION}. Upgrade Headwater.`,
    );
  const header = parseJsonAs(exportHeader, text);
  if (header) return header;
  throw new Error(
    `${source} does not start with the header line that "headwater export" writes. For plain events, use "headwater ingest".`,
  );
}

/** The lines of the server's log, as an export has them. */
export async function* serverLines(client: Client): AsyncGenerator<string> {
  const { body } = await client.request("/api/v1/log");
  try {
    if (body) yield* linesOf(Readable.fromWeb(body as ReadableStream).setEncoding("utf8"));
  } catch {
    throw new Error(`The server at ${client.url} broke off before the end of its log. Its own log may have the cause.`);
  }
}
