import { open } from "node:fs/promises";
import type { Period } from "../../../../model/observed.js";

/** How far a file has been read. */
export interface Bookmark {
  bytes: number;
  /** The last of those, which tell the file from another that takes its name. */
  ending: string;
  period: Period;
}

const ENDING_BYTES = 1024;

async function endingAt(path: string, bytes: number): Promise<{ ending: string; size: number }> {
  const file = await open(path);
  try {
    const length = Math.min(bytes, ENDING_BYTES);
    const { buffer } = await file.read(Buffer.alloc(length), 0, length, bytes - length);
    return { ending: buffer.toString("latin1"), size: (await file.stat()).size };
  } finally {
    await file.close();
  }
}

export async function bookmarkAt(path: string, bytes: number, period: Period): Promise<Bookmark> {
  return { bytes, period, ending: (await endingAt(path, bytes)).ending };
}

/** Whether the file is as it was, or has only gained lines. */
export async function stillHolds(path: string, { bytes, ending }: Bookmark): Promise<boolean> {
  const now = await endingAt(path, bytes).catch(() => undefined);
  return now?.ending === ending && (now.size === bytes || bytes === 0 || ending.endsWith("\n"));
}
