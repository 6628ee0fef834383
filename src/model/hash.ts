import { hash } from "node:crypto";

/** 96 bits of a SHA-256, as 16 URL-safe characters. Keys have one length, whatever names they stand for. */
export type Key = string;

export const KEY_LENGTH = 16;

export function sha256Hex(text: string): string {
  return hash("sha256", text, "hex");
}

export function keyOfText(text: string): Key {
  const digest = hash("sha256", text, "base64url");
  // One slice of this length would keep the whole digest in memory, and caches hold many keys.
  return [digest.slice(0, KEY_LENGTH / 2), digest.slice(KEY_LENGTH / 2, KEY_LENGTH)].join("");
}

export function keyOf(...parts: unknown[]): Key {
  return keyOfText(JSON.stringify(parts));
}

/** What `keyOf` gives for the one value that has this JSON. */
export function keyOfJson(json: string): Key {
  return keyOfText(`[${json}]`);
}
