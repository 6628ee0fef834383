import { constants } from "node:buffer";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { asFileError, FileError, NOT_TEXT, STANDARD_INPUT } from "./file-error.js";

/**
 * The one way to read a user's file. `-` is standard input, and gzip is told from the content.
 * The text has no byte order mark, and its lines end in "\n". Every failure is a FileError.
 */

export interface StreamOptions {
  /** Called with the size of each piece as it is on disk, before unzipping. */
  onBytes?(count: number): void;
  /** Bytes that are not valid become U+FFFD. A server's log may quote any bytes that a client sent. */
  replacesInvalid?: boolean;
  /** The byte at which to begin, in a file. */
  start?: number;
}

const CHUNK_BYTES = 256 * 1024;
/** The length of gzip's signature, and of UTF-16's byte order mark. */
const HEAD_BYTES = 2;
const MARKED_ENCODINGS: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };

export async function readText(path: string): Promise<string> {
  let text = "";
  for await (const piece of streamText(path)) {
    if (text.length + piece.length > constants.MAX_STRING_LENGTH) throw new FileError(path, "is too large to read at once");
    text += piece;
  }
  return text;
}

/** The text in pieces, which may end anywhere in a line. */
export async function* streamText(path: string, options: StreamOptions = {}): AsyncGenerator<string> {
  try {
    let afterReturn = false;
    let atStart = true;
    for await (const piece of decoded(unzipped(bytesOf(path, options)), !options.replacesInvalid)) {
      if (piece === "") continue;
      // Zero bytes are valid UTF-8, but no text starts with them.
      if (atStart && piece.slice(0, 512).includes("\0")) throw new FileError(path, NOT_TEXT);
      const skip = afterReturn && piece.startsWith("\n");
      atStart = false;
      afterReturn = piece.endsWith("\r");
      yield (skip ? piece.slice(1) : piece).replace(/\r\n?/g, "\n");
    }
  } catch (error) {
    throw asFileError(path, error);
  }
}

/** Every line, blank ones too, so that the caller can count them. */
export function streamLines(path: string, options: StreamOptions = {}): AsyncGenerator<string> {
  return linesOf(streamText(path, options));
}

export async function* linesOf(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let unfinished = "";
  for await (const piece of pieces) {
    const lines = piece.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
  if (unfinished !== "") yield unfinished;
}

async function* bytesOf(path: string, { onBytes, start }: StreamOptions): AsyncGenerator<Buffer> {
  const stream = path === STANDARD_INPUT ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES, start });
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    onBytes?.(chunk.length);
    yield chunk;
  }
}

/** The first bytes, and the whole stream again. It waits for no more than it needs, since a pipe may be slow. */
async function peek(chunks: AsyncGenerator<Buffer>): Promise<[Buffer, AsyncGenerator<Buffer>]> {
  let head: Buffer = Buffer.alloc(0);
  while (head.length < HEAD_BYTES) {
    const { done, value } = await chunks.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* again(): AsyncGenerator<Buffer> {
    try {
      yield head;
      yield* chunks;
    } finally {
      await chunks.return(undefined);
    }
  }
  return [head, again()];
}

async function* unzipped(bytes: AsyncGenerator<Buffer>): AsyncGenerator<Buffer> {
  const [head, all] = await peek(bytes);
  const isGzip = head[0] === 0x1f && head[1] === 0x8b;
  // A failure anywhere in the pipeline comes out of its last stream.
  yield* isGzip ? pipeline(all, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined) : all;
}

async function* decoded(bytes: AsyncGenerator<Buffer>, fatal: boolean): AsyncGenerator<string> {
  const [head, all] = await peek(bytes);
  const decoder = new TextDecoder(MARKED_ENCODINGS[head.toString("hex", 0, HEAD_BYTES)] ?? "utf-8", { fatal });
  for await (const chunk of all) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}
