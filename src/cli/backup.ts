import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { counted, EXIT } from "../client/terminal.js";
import type { LogHead, NewEntry } from "../graph/log.js";
import { namingFlags } from "../graph/naming.js";
import type { ExportHeader, ImportReply, SavedRegisters } from "../model/export.js";
import { sha256Hex } from "../model/hash.js";
import { DEFAULT_NAMING } from "../model/naming.js";
import { Client, type ClientOptions, ServerError } from "./client.js";
import { labelOf } from "./files/file-error.js";
import { streamLines } from "./files/text-file.js";
import { STANDARD_OUTPUT, writeWhole } from "./files/write-file.js";
import { oneLine } from "./output/text.js";
import { Progress } from "./progress.js";
import { type ExportLine, readExport, serverLines } from "./verify/export-lines.js";
import { LogCheck } from "./verify/log-check.js";

const BATCH_ENTRIES = 2000;
const BATCH_CHARACTERS = 2 << 20;
const NAMING = z.object({ namespaceAliases: z.array(z.tuple([z.string(), z.string()])), keepPartitions: z.array(z.string()) });

const entries = (count: number): string => counted(count, "entry", "entries");

/** A log that is damaged or lacks accepted events is still written, since it may be all there is, but the command fails. */
export async function exportLog(file: string, options: ClientOptions): Promise<void> {
  const client = new Client(options);
  const check = new LogCheck([], []);
  const status = new Progress();
  const seen: { header?: ExportHeader; end?: LogHead } = {};
  async function* lines(): AsyncGenerator<string> {
    for await (const { header, entry, end, registers } of readExport(serverLines(client), "The server's answer")) {
      if (entry) check.add(entry);
      if (entry) status.show("Exporting", entry.number / (seen.header?.size || 1));
      else Object.assign(seen, header && { header }, end && { end });
      yield `${JSON.stringify(header ?? entry ?? { end, ...registers })}\n`;
    }
    if (!seen.end) throw new Error("The server broke off before the end of its log.");
  }
  await writeWhole(file, lines(), { gzip: /\.gz$/i.test(file), ownerOnly: true }).finally(() => status.clear());

  const report = check.finish(seen.end);
  console.error(oneLine(`Exported ${entries(report.entries)}${file === STANDARD_OUTPUT ? "" : ` to ${file}`}.`));
  const damage = report.problems
    .slice(0, 1)
    .map((problem) => `The log is damaged, and so is the export. ${problem} Run "headwater verify --log".`);
  for (const fault of [...omissionsIn(seen.header), ...damage]) {
    console.error(oneLine(fault));
    process.exitCode = EXIT.failed;
  }
}

function omissionsIn(header: ExportHeader | undefined): string[] {
  const { buffered = 0, bufferProblem, refused = 0 } = header ?? {};
  const omissions: string[] = [];
  if (bufferProblem) omissions.push(`The export may lack accepted events, since the buffer could not be asked: ${bufferProblem}`);
  else if (buffered > 0)
    omissions.push(
      `The export lacks ${counted(buffered, "accepted event")} that no worker had moved from the buffer to the log. A worker's /readyz says why.`,
    );
  if (refused > 0)
    omissions.push(
      `The export lacks ${counted(refused, "message")} that Kafka took and Headwater refused. "headwater dead-letters" lists, retries and discards them.`,
    );
  return omissions;
}

export async function importLog(file: string, options: ClientOptions & { skipDamaged?: true; keys: boolean }): Promise<void> {
  const client = new Client(options);
  const sender = new Sender(client);
  const fail = (problem: string): void => {
    sender.status.clear();
    console.error(oneLine(`${labelOf(file)}: ${problem}`));
    process.exitCode = EXIT.failed;
  };
  let header: ExportHeader | undefined;
  let end: LogHead | undefined;
  let keys: SavedRegisters["keys"] = [];
  let last = 0;
  let stopped = false;
  for await (const line of readExport(streamLines(file), labelOf(file))) {
    if (line.header && !header) await restoreNaming(client, sender, line.header);
    header ??= line.header;
    end ??= line.end;
    const damage = damageIn(line);
    const misplaced =
      (line.entry ?? line.end) !== undefined && !damage && (line.entry?.number ?? (line.end?.size ?? 0) + 1) !== last + 1;
    if (damage || misplaced) fail(`line ${line.line}: ${damage ?? `entry ${last + 1} should be here, and is not`}.`);
    stopped = (damage !== undefined || misplaced) && !options.skipDamaged;
    if (stopped) break;
    if (!line.header && !line.end && !line.registers) last = line.entry?.number ?? last + 1;
    if (line.entry && !damage) await sender.add({ id: line.entry.id, text: line.entry.text ?? "" }, header?.size ?? 0);
    if (line.registers?.letters?.length) await sender.restore({ letters: line.registers.letters });
    if (line.registers?.incidents?.length) await sender.restore({ incidents: line.registers.incidents });
    if (line.registers?.trail.length) await sender.restore({ trail: line.registers.trail });
    if (line.end && options.keys) keys = line.registers?.keys ?? [];
  }
  const reply = await sender.flush();
  sender.status.clear();
  if (stopped) fail("stopped there. Import a sound copy, which goes on from this point, or give --skip-damaged.");
  else if (!end) fail("it is cut short. Import a whole copy, which goes on from this point.");

  console.log(
    `Imported ${entries(sender.added)}${sender.sent > sender.added ? `; the server had the other ${(sender.sent - sender.added).toLocaleString("en-US")}` : ""}.`,
  );
  if (end?.chain === reply.chain) console.log("The server's log now has the same hash chain as the export.");
  for (const omission of omissionsIn(header)) console.error(oneLine(omission));
  const naming = NAMING.safeParse(header?.naming).data;
  if (naming && !isDeepStrictEqual(naming, reply.naming))
    console.error(
      oneLine(
        `The exporting server had other rules for names. For the same answers, run: headwater rebuild ${namingFlags(naming)}`,
      ),
    );
  if (sender.lettersAdded > 0) console.log(`Restored ${counted(sender.lettersAdded, "dead letter")}.`);
  if (sender.incidentsAdded > 0) console.log(`Restored ${counted(sender.incidentsAdded, "incident")}.`);
  if (sender.trailAdded > 0) console.log(`Restored ${entries(sender.trailAdded)} of the audit trail.`);
  if (!(await client.settled(60_000)))
    console.log("The graph is still catching up. Until it has, answers say that they are incomplete.");
  // Keys come last, since they close a server that had none, to this command too.
  const { keysAdded } = keys.length > 0 ? await sender.restore({ keys }) : reply;
  if (keysAdded > 0) console.log(`Restored ${counted(keysAdded, "key")}. The server lets in nobody without a key.`);
}

/** The rules for names are part of a store, so an empty one that has none takes the export's. */
async function restoreNaming(client: Client, sender: Sender, header: ExportHeader): Promise<void> {
  const naming = NAMING.safeParse(header.naming).data;
  if (!naming || isDeepStrictEqual(naming, DEFAULT_NAMING)) return;
  const target = await sender.flush();
  if (target.size > 0 || !isDeepStrictEqual(target.naming, DEFAULT_NAMING)) return;
  await client.query("mutation($naming: NamingInput) { rebuild(naming: $naming) { deadLetters } }", {
    naming: { ...naming, namespaceAliases: naming.namespaceAliases.map(([from, to]) => ({ from, to })) },
  });
}

function damageIn({ header, entry, end, registers, breaksTrail }: ExportLine): string | undefined {
  if (breaksTrail) return "a line of dead letters or of the audit trail before it is missing or repeated";
  if (!entry) return header || end || registers ? undefined : "it is not a line of an export";
  const sound = entry.text === "" ? /^[0-9a-f]{64}$/.test(entry.id) : sha256Hex(entry.text ?? "") === entry.id;
  return sound ? undefined : `the text of entry ${entry.number} does not match its hash`;
}

/** Sends one batch at a time, which keeps the entries in order. */
class Sender {
  readonly status = new Progress();
  sent = 0;
  added = 0;
  lettersAdded = 0;
  incidentsAdded = 0;
  trailAdded = 0;
  readonly #client: Client;
  #batch: NewEntry[] = [];
  #characters = 0;

  constructor(client: Client) {
    this.#client = client;
  }

  async add(entry: NewEntry, total: number): Promise<void> {
    const isFull = this.#batch.length === BATCH_ENTRIES || this.#characters + entry.text.length > BATCH_CHARACTERS;
    if (isFull && this.#batch.length > 0) await this.flush();
    this.status.show("Importing", this.sent / (total || 1));
    this.#batch.push(entry);
    this.#characters += entry.text.length;
  }

  /** In a request of their own, so that none is too large. */
  async restore(registers: Partial<SavedRegisters>): Promise<ImportReply> {
    if (this.#batch.length > 0) await this.flush();
    return this.flush(registers);
  }

  async flush(registers?: Partial<SavedRegisters>): Promise<ImportReply> {
    const body = JSON.stringify({ entries: this.#batch, ...registers });
    const response = await this.#client.request("/api/v1/log", { body }).catch((error: unknown) => {
      this.status.clear();
      const tooLarge = error instanceof ServerError && error.code === 413;
      throw tooLarge ? new Error("An entry is too large for this server. Raise its --max-event-mb, and import again.") : error;
    });
    const reply = (await response.json()) as ImportReply;
    this.sent += this.#batch.length;
    this.added += reply.added;
    this.lettersAdded += reply.lettersAdded;
    this.incidentsAdded += reply.incidentsAdded;
    this.trailAdded += reply.trailAdded;
    this.#batch = [];
    this.#characters = 0;
    return reply;
  }
}
