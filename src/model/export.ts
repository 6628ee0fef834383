import { z } from "zod";
import { PERMISSIONS, ROLES } from "./access.js";
import { sha256Hex } from "./hash.js";
import { SHA256 } from "./signatures.js";

/** An export is JSON Lines: a header, any refused messages, each entry of the log, any incidents, and an end with the keys and the trail. */

export const EXPORT_FORMAT = "headwater-export";
export const EXPORT_VERSION = 1;

export const exportHeader = z.object({
  format: z.literal(EXPORT_FORMAT),
  version: z.int(),
  createdAt: z.string(),
  /** How many entries the log had when the export began. */
  size: z.int(),
  /** Events accepted before it began that had not reached the log, and so are missing. */
  buffered: z.int(),
  /** Why the buffer could not be asked. `buffered` is then 1. */
  bufferProblem: z.string().optional(),
  /** The dead letters of refused messages that it lacks. Only exports of earlier versions lack any. */
  refused: z.int().optional(),
  /** The settings that decide names. */
  naming: z.unknown(),
});

export const exportedEntry = z.object({
  number: z.int(),
  id: z.string(),
  /** Empty once it is purged. Null when the store holds it in a form that cannot be unpacked. */
  text: z.string().nullable(),
  /** The hash chain after it, where the store records that. */
  chain: z.string().optional(),
  /** Only where the log's index disagrees with `number`: the number that it was first given, or null if it never got one. */
  indexedAs: z.int().nullable().optional(),
});

export const exportEnd = z.object({ end: z.object({ size: z.int(), chain: z.string() }) });

const patterns = z.array(z.string()).optional();
const rowId = z.string().regex(/^\w{1,100}$/);

const savedKey = z.looseObject({
  id: rowId,
  name: z.string(),
  hash: SHA256,
  roles: z.array(z.enum(ROLES)),
  permissions: z.array(z.enum(PERMISSIONS)).optional(),
  namespaces: patterns,
  jobs: patterns,
  datasets: patterns,
  createdAt: z.number(),
  createdBy: z.string(),
  expiresAt: z.number().optional(),
  revokedAt: z.number().optional(),
});

const savedTrailEntry = z.looseObject({ id: rowId, at: z.number(), kind: rowId, action: z.string(), detail: z.string() });

/** The dead letter of a message that never reached the log. The others follow from the log. */
const savedLetter = z.object({
  id: z.string().regex(/^[0-9a-f]{20}$/),
  at: z.number(),
  reason: z.string(),
  text: z.string(),
  topic: z.string().optional(),
});

/** Part of the last line. Dead letters, incidents and a long trail take further lines before that, and `earlier` counts what is on those. */
export const savedRegisters = z.object({
  earlier: z.int(),
  letters: z.array(savedLetter).optional(),
  /** Each in JSON. */
  incidents: z.array(z.string()).optional(),
  trail: z.array(savedTrailEntry),
  keys: z.array(savedKey),
  sha256: SHA256,
});

export type SavedLetter = z.infer<typeof savedLetter>;
export type SavedTrailEntry = z.infer<typeof savedTrailEntry>;
export type SavedRegisters = z.infer<typeof savedRegisters>;

/** The hash shows damage. It does not depend on the order of fields. */
export function sealRegisters({ earlier, letters, incidents, trail, keys }: Omit<SavedRegisters, "sha256">): SavedRegisters {
  const fields = [...(letters ?? []), ...trail, ...keys].map((one) => JSON.stringify(one, Object.keys(one).sort()));
  return { earlier, letters, incidents, trail, keys, sha256: sha256Hex([earlier, ...fields, ...(incidents ?? [])].join("\n")) };
}

export type ExportHeader = z.infer<typeof exportHeader>;
export type ExportedEntry = z.infer<typeof exportedEntry>;
export type ExportEnd = z.infer<typeof exportEnd>;

/** The body of an import: entries to add, in order, and any of a backup's dead letters, incidents, trail and keys. */
export const importRequest = z.object({
  entries: z.array(z.object({ id: SHA256, text: z.string() })),
  letters: z.array(savedLetter).default([]),
  incidents: z.array(z.string()).default([]),
  trail: z.array(savedTrailEntry).default([]),
  keys: z.array(savedKey).default([]),
});

export const erasureRequest = z.object({ value: z.string().trim().min(3).max(1000), dryRun: z.boolean().optional() });

export interface ErasureReply {
  /** How many of each held the value. */
  entries: number;
  deadLetters: number;
  trailEntries: number;
  /** The receipt's entry in the log. A dry run makes none. */
  id?: string;
  receipt?: string;
  /** The worker has removed the last of the value. */
  done: boolean;
}

export interface ImportReply {
  added: number;
  lettersAdded: number;
  incidentsAdded: number;
  trailAdded: number;
  keysAdded: number;
  size: number;
  chain: string;
  naming: unknown;
}
