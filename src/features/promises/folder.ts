import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { z } from "zod";
import { badInput } from "../../graph/read/errors.js";
import { excessIn, isObject } from "../../ingest/events/json-text.js";
import { redactEvent } from "../../ingest/events/redact.js";
import { isGovernanceFile, LARGEST_FOLDER_MB } from "../../model/promise-files.js";
import type { PromiseFolder } from "../generated/types.js";
import { type PromiseDocument, readDocument } from "./documents.js";

const MOST_DOCUMENTS = 20_000;
const LARGEST_DOCUMENT_MB = 8;
const DEEPEST_DOCUMENT = 100;
const DOCUMENTS_IN_A_TURN = 50;
const LONGEST_REPOSITORY = 255;
const SOURCE = /^[\w.@:/+-]{1,200}$/;

const sent = z.array(z.object({ path: z.string().min(1).max(1000), json: z.string() }));
type Sent = z.infer<typeof sent>[number];

/** The documents of a request, in its order, each with its meaning or its problems. */
export async function readFolder({ source, repository, place, documents, gzipped }: PromiseFolder): Promise<PromiseDocument[]> {
  if (!SOURCE.test(source ?? "")) throw badInput("A source's name has up to 200 letters, digits and any of . _ - / : @ +.");
  if (Math.max(repository?.length ?? 0, place?.length ?? 0) > LONGEST_REPOSITORY)
    throw badInput(`The name of a repository or a place has up to ${LONGEST_REPOSITORY} characters.`);
  const all = sent.safeParse([...(documents ?? []), ...(gzipped ? await unzipped(gzipped) : [])]).data;
  if (!all) throw badInput("Each document needs its json, and a path of up to 1,000 characters.");
  if (all.length > MOST_DOCUMENTS) throw badInput(`A source may have up to ${MOST_DOCUMENTS} documents. Give each part its own.`);
  const read: PromiseDocument[] = [];
  for (const one of all) if (read.push(documentOf(one, source ?? "")) % DOCUMENTS_IN_A_TURN === 0) await nextTurn();
  return read;
}

async function unzipped(base64: string): Promise<unknown[]> {
  try {
    const bytes = await promisify(gunzip)(Buffer.from(base64, "base64"), { maxOutputLength: LARGEST_FOLDER_MB * 2 ** 20 });
    const json = bytes.toString();
    if (!excessIn(json, 3, 10 * MOST_DOCUMENTS)) return [...JSON.parse(json)];
  } catch {
    // The advice is the same whichever step failed.
  }
  throw badInput(
    `gzipped must be a JSON list of up to ${MOST_DOCUMENTS} documents and ${LARGEST_FOLDER_MB} MB, in gzip and base64.`,
  );
}

function documentOf({ path, json }: Sent, source: string): PromiseDocument {
  const kind = isGovernanceFile(path) ? "GOVERNANCE" : "CONTRACT";
  const unread = (message: string): PromiseDocument => ({ kind, name: path, source, path, problems: [{ at: [], message }] });
  if (json.length > LARGEST_DOCUMENT_MB * 2 ** 20) return unread(`The document is larger than ${LARGEST_DOCUMENT_MB} MB.`);
  if (excessIn(json, DEEPEST_DOCUMENT, Infinity)) return unread(`The document nests more than ${DEEPEST_DOCUMENT} levels deep.`);
  let content: unknown;
  try {
    // Once more through JSON, it is what the log will give back.
    content = JSON.parse(JSON.stringify(JSON.parse(json)));
  } catch {
    return unread("The document is not JSON.");
  }
  return readDocument({ kind, source, path, content: kind === "CONTRACT" ? withoutSecrets(content) : content });
}

/** The parts of a contract that may say how to connect. Elsewhere, `password` is the name of a column. */
function withoutSecrets(content: unknown): unknown {
  if (!isObject(content)) return content;
  const { servers, support, customProperties } = content;
  return { ...content, ...JSON.parse(redactEvent(JSON.stringify({ servers, support, customProperties }))) };
}
