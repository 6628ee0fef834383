import { brotliCompressSync, brotliDecompressSync, constants, inflateRawSync } from "node:zlib";

export type Stored = string | Uint8Array;

const COMPRESS_FROM_LENGTH = 2048;
/** Formats 1 and 2 used deflate, which never starts with this byte. */
const BROTLI_MARK = Buffer.of(0xff);
const FAST = { [constants.BROTLI_PARAM_QUALITY]: 1 };

/** A row's value as it is stored: JSON, compressed when it is long. */
export function encodeJson(json: string, compressFrom = COMPRESS_FROM_LENGTH): Stored {
  return json.length < compressFrom ? json : compress(json);
}

export function decodeValue<Value>(stored: Stored): Value {
  return JSON.parse(typeof stored === "string" ? stored : decompress(stored));
}

export function compress(text: string): Uint8Array {
  return Buffer.concat([BROTLI_MARK, brotliCompressSync(text, { params: FAST, chunkSize: 256 + (text.length >> 2) })]);
}

export function decompress(stored: Uint8Array): string {
  const options = { chunkSize: Math.min(2 ** 20, 64 + 8 * stored.length) };
  return (
    stored[0] === BROTLI_MARK[0] ? brotliDecompressSync(stored.subarray(1), options) : inflateRawSync(stored, options)
  ).toString();
}
