import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { type Command, Option } from "commander";
import { counted, EXIT } from "../../client/terminal.js";
import type { PromiseChange, PromiseMistake, PromiseNotice } from "../../features/generated/types.js";
import { compareText } from "../../model/names.js";
import { DEFAULT_SOURCE, LARGEST_FOLDER_MB } from "../../model/promise-files.js";
import type { FileMistake, Folder } from "../apply/promise-folder.js";
import { type Whereabouts, whereaboutsOf } from "../apply/repository.js";
import { Client, type ClientOptions, ServerError, withServer } from "../client.js";
import { formatOption } from "../options.js";
import { oneLine, print, printJson } from "../output/text.js";

interface Options extends ClientOptions {
  dryRun?: boolean;
  source: string;
  withdrawAll?: boolean;
  format: string;
}

interface Plan {
  mistakes: PromiseMistake[];
  refusal: string | null;
  changes: Pick<PromiseChange, "change" | "kind" | "name" | "path" | "differences">[];
  unchanged: number;
  notices: Omit<PromiseNotice, "source">[];
  applied: boolean;
  pending: boolean;
}

const PLAN_FIELDS = `{ mistakes { path document at message } refusal changes { change kind name path differences } unchanged
  notices { kind path message } applied pending }`;
const MARKS = { ADDED: "+", CHANGED: "~", WITHDRAWN: "-" };
const TRIES = 3;
const PATIENCE_MILLISECONDS = 20_000;

export function addApply(program: Command): void {
  withServer(program.command("apply"))
    .description("make a folder's data contracts and governance.yaml the promises in force, and withdraw what it no longer has")
    .argument("<dir>", "the folder, which is read with all below it")
    .option("--dry-run", "show what would change, and change nothing")
    .addOption(
      new Option("--source <name>", "whose promises these are, when several repositories apply to one server")
        .env("HEADWATER_SOURCE")
        .default(DEFAULT_SOURCE),
    )
    .option("--withdraw-all", "go on even if the folder keeps nothing of what the source has applied")
    .addOption(formatOption("text", "json"))
    .action(apply);
}

async function apply(dir: string, options: Options): Promise<void> {
  const { readPromiseFolder } = await import("../apply/promise-folder.js");
  const folder = await readPromiseFolder(dir);
  if (folder.documents.length + folder.mistakes.length === 0 && !options.withdrawAll)
    throw new Error(`${dir} has no data contract and no governance.yaml. To withdraw all that was applied, add --withdraw-all.`);
  const client = new Client(options);
  // Where some files cannot be read, the server is still asked for the mistakes of the others.
  const isBroken = folder.mistakes.length > 0;
  const whereabouts = options.source === DEFAULT_SOURCE ? await whereaboutsOf(dir) : {};
  const plan = await send(client, folder, whereabouts, { ...options, dryRun: options.dryRun || isBroken }).catch(
    (error: unknown) => {
      if (!isBroken) throw error;
    },
  );
  const placed = plan?.mistakes.map(({ path, document, at, message }) => ({
    path,
    line: folder.documents[document]?.lineOf(at) ?? 1,
    message,
  }));
  const mistakes = [...folder.mistakes, ...(placed ?? [])];
  if (!plan || mistakes.length > 0) return refuse(dir, mistakes, options);

  if (plan.pending && !(await client.settled(PATIENCE_MILLISECONDS)))
    console.error("The changes are in the log, and take effect when the server has caught up.");
  if (options.format === "json") printJson({ ...plan, skipped: folder.skipped });
  else print(planLines(plan, folder.skipped).map(oneLine));
  if (plan.refusal)
    throw new Error(
      `${plan.refusal} If it is another repository's or team's, give it a --source of its own. If that is meant, add --withdraw-all.`,
    );
}

async function send(
  client: Client,
  { documents }: Folder,
  whereabouts: Whereabouts,
  { source, withdrawAll, dryRun }: Options,
): Promise<Plan> {
  const json = Buffer.from(JSON.stringify(documents));
  if (json.length > LARGEST_FOLDER_MB * 2 ** 20)
    throw new Error(`The documents are over ${LARGEST_FOLDER_MB} MB. Apply each part of the folder with a --source of its own.`);
  const folder = { source, ...whereabouts, withdrawAll, gzipped: gzipSync(json).toString("base64") };
  const [operation, field] = dryRun ? ["query", "promisePlan"] : ["mutation", "applyPromises"];
  const query = `${operation} ($folder: PromiseFolder!) { plan: ${field}(folder: $folder) ${PLAN_FIELDS} }`;
  for (let tries = 1; ; tries++) {
    try {
      return (await client.query<{ plan: Plan }>(query, { folder })).plan;
    } catch (error) {
      if (!(error instanceof ServerError && error.code === "CONFLICT") || tries === TRIES) throw error;
      await client.settled(PATIENCE_MILLISECONDS);
    }
  }
}

function refuse(dir: string, found: readonly FileMistake[], { format }: Options): void {
  const mistakes = found.toSorted((a, b) => compareText(a.path, b.path) || a.line - b.line);
  if (format === "json") printJson({ mistakes, applied: false });
  for (const { path, line, message } of mistakes) console.error(oneLine(`${join(dir, path)}: line ${line}: ${message}`));
  console.error(`Found ${counted(mistakes.length, "mistake")}, so nothing was applied.`);
  process.exitCode = EXIT.error;
}

function planLines({ changes, unchanged, notices, applied }: Plan, skipped: readonly string[]): string[] {
  const counts = Object.keys(MARKS).map(
    (kind) => `${changes.filter(({ change }) => change === kind).length} ${kind.toLowerCase()}`,
  );
  const summary = `${counts.join(", ")}, ${unchanged} unchanged.`;
  const unread = skipped.map((path) => ({
    path,
    message: "Not read, since it is neither an ODCS v3 contract nor governance.yaml.",
  }));
  const remarks = [...notices, ...unread].map(({ path, message }) => `  ${path}: ${message}`);
  return [
    ...changes.flatMap(({ change, kind, name, path, differences }) => [
      `${MARKS[change]} ${kind === "CONTRACT" ? `contract ${name} (${path})` : path}: ${change.toLowerCase()}`,
      ...differences.map((line) => `    ${line}`),
    ]),
    ...(remarks.length > 0 ? ["Not watched, or not matched:", ...remarks] : []),
    changes.length === 0
      ? `No changes: ${counted(unchanged, "document")} in force.`
      : applied
        ? `Applied: ${summary}`
        : `Nothing was applied. It would be: ${summary}`,
  ];
}
