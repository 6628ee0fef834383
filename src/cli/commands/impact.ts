import { type Command, Option } from "commander";
import { csvLines } from "../../client/csv.js";
import { isUnnamed, nameText } from "../../client/stand-ins.js";
import { counted } from "../../client/terminal.js";
import type { Severity } from "../../model/severity.js";
import { ASSET_FIELDS, type AssetName, type AssetOptions, assetLabel, resolveAsset, withAssetOptions } from "../asset-name.js";
import { Client, type ClientOptions, withServer } from "../client.js";
import { environmentOption, LEFT_OUT_FIELDS, leftOutLines, warnOfLeftOut } from "../environments.js";
import { activeSinceOption, choiceOption, formatOption, maxNodesOption } from "../options.js";
import { COMPLETENESS_FIELDS, type Completeness, completenessLines, warnIfIncomplete } from "../output/completeness.js";
import {
  CONSUMER_FIELDS,
  type Consumer,
  consumerLines,
  REGISTERED_FIELDS,
  type Registration,
  registeredLines,
} from "../output/consumers.js";
import {
  IMPACTED_JOB_FIELDS,
  type ImpactedJob,
  impactedJobLines,
  type Job,
  jobText,
  ownersLines,
  pathText,
  reasonText,
  runText,
  severityCounts,
} from "../output/impact.js";
import { type ImpactedPerson, PEOPLE_FIELDS, peopleCells, peopleLines } from "../output/people.js";
import { tableLines } from "../output/table.js";
import { minuteOf, oneLine, print, printJson } from "../output/text.js";

interface ImpactOptions extends ClientOptions, AssetOptions {
  format: "text" | "json" | "csv";
  change: keyof typeof CHANGES;
  run?: string;
  appended?: boolean;
  activeSince?: string;
  maxNodes?: number;
}

interface Impact {
  jobs: ImpactedJob[];
  people: ImpactedPerson[];
  notice: string;
  assets: { asset: AssetName; severity: Severity }[];
  consumers: Consumer[];
  registeredConsumers: Registration[];
  owners: string[];
  completeness: Completeness;
}

interface Run {
  id: string;
  job: Job;
  state: string;
  startedAt: string;
}

interface RunImpact {
  run: Run;
  runs: { run: Run; input: AssetName; depth: number; certain: boolean }[];
  jobs: Job[];
  datasets: AssetName[];
  owners: string[];
  completeness: Completeness;
}

const CHANGES = { drop: "Dropping", rename: "Renaming", retype: "Retyping", values: "Changing the values of" };

export function addImpact(program: Command): void {
  withServer(withAssetOptions(program.command("impact")))
    .description("show what a change would break, or which runs consumed a bad run's rows")
    .argument("[asset]", "a dataset or column, such as orders.amount")
    .addOption(choiceOption("--change <kind>", "what happens to the asset", Object.keys(CHANGES)).default("drop"))
    .addOption(activeSinceOption())
    .addOption(
      new Option("--run <id>", "follow what this run wrote, instead of an asset").conflicts([
        "change",
        "activeSince",
        "namespace",
        "column",
      ]),
    )
    .option("--appended", "with --run: its rows outlast its job's next write, and go only with an overwrite")
    .addOption(environmentOption())
    .addOption(maxNodesOption())
    .addOption(formatOption("text", "json", "csv"))
    .action((named: string | undefined, options: ImpactOptions) => {
      if (named !== undefined && options.run === undefined && !options.appended) return ofAsset(named, options);
      if (named === undefined && options.run !== undefined) return ofRun(options.run, options);
      throw new Error("Give either a dataset or column, or --run with a run's id. Only a run takes --appended.");
    });
}

async function ofAsset(named: string, options: ImpactOptions): Promise<void> {
  const client = new Client(options);
  const { format, change, activeSince, maxNodes, environment } = options;
  const of = await resolveAsset(client, named, options);
  const { impact } = await client.query<{ impact: Impact }>(
    `query($of: AssetRef!, $change: ChangeKind!, $activeSince: DateTime, $maxNodes: Int, $environment: String) {
      impact(of: $of, change: $change, activeSince: $activeSince, maxNodes: $maxNodes, environment: $environment) { ${IMPACTED_JOB_FIELDS} ${CONSUMER_FIELDS}
        assets { asset ${ASSET_FIELDS} severity ${format === "json" ? `path ${ASSET_FIELDS}` : ""} } ${REGISTERED_FIELDS} ${PEOPLE_FIELDS} notice owners ${COMPLETENESS_FIELDS} ${LEFT_OUT_FIELDS} } }`,
    { of, change: change.toUpperCase(), activeSince, maxNodes, environment },
  );
  const { jobs, people, notice, assets, consumers, registeredConsumers, owners, completeness } = impact;
  if (format === "json") printJson(impact);
  else if (format === "csv") {
    const rows = jobs.map((one) => [
      one.job.namespace,
      one.job.name,
      one.severity,
      reasonText(one),
      pathText(one.path),
      one.job.owners.join(", "),
    ]);
    const registered = registeredConsumers.map(({ consumer, severity }) => [
      "",
      consumer.name,
      severity,
      "A registered consumer.",
      "",
      consumer.owner,
    ]);
    const header = ["job_namespace", "job_name", "severity", "reason", "path", "owners"];
    print(csvLines(header, [...rows, ...people.map(peopleCells), ...registered]));
    warnIfIncomplete(completeness);
    warnOfLeftOut(completeness);
  } else {
    const reach =
      jobs.length === 0 ? "no known job." : `${counted(jobs.length, "job")}: ${severityCounts(jobs)}. In rerun order:`;
    print([
      oneLine(`${CHANGES[change]} ${assetLabel(of)} reaches ${reach}`),
      ...(jobs.length > 0 ? ["", ...jobs.flatMap(impactedJobLines)] : []),
      ...peopleLines(people),
      ...(assets.length > 0 ? ["", "Data that would change:", ...assetLines(assets)] : []),
      ...(consumers.length > 0 ? ["", "Where it would show:", ...consumerLines(consumers)] : []),
      ...(registeredConsumers.length > 0 ? ["", "Registered consumers:", ...registeredLines(registeredConsumers)] : []),
      ...ownersLines(owners),
      ...(jobs.length === 0 || people.length > 0 ? ["", oneLine(notice)] : []),
      ...completenessLines(completeness),
      ...leftOutLines(completeness),
    ]);
  }
}

/** A line for each dataset, with its columns. */
function assetLines(assets: Impact["assets"]): string[] {
  const datasets = new Map<string, { name: string; columns: string[] }>();
  for (const { asset, severity } of assets) {
    const id = JSON.stringify([asset.namespace, asset.name]);
    const dataset = datasets.get(id) ?? { name: nameText(asset), columns: [] };
    datasets.set(id, dataset);
    if (asset.column ? !isUnnamed(asset) : severity === "UNKNOWN") dataset.columns.push(asset.column ?? "perhaps any column");
  }
  return [...datasets.values()].map(({ name, columns }) =>
    oneLine(`  ${name}${columns.length > 0 ? `: ${columns.join(", ")}` : ""}`),
  );
}

async function ofRun(id: string, options: ImpactOptions): Promise<void> {
  const run = "run { id job { namespace name owners } state startedAt }";
  const { runImpact } = await new Client(options).query<{ runImpact: RunImpact }>(
    `query($id: ID!, $appended: Boolean, $maxNodes: Int, $environment: String) { runImpact(id: $id, appended: $appended, maxNodes: $maxNodes, environment: $environment) {
      ${run} runs { ${run} input { namespace name } depth certain } jobs { namespace name owners } datasets { namespace name }
      owners ${COMPLETENESS_FIELDS} ${LEFT_OUT_FIELDS} } }`,
    { id, appended: options.appended, maxNodes: options.maxNodes, environment: options.environment },
  );
  if (options.format === "json") printJson(runImpact);
  else if (options.format === "text") print(runLines(runImpact));
  else {
    const rows = runImpact.runs.map(({ run: { id: runId, job, state, startedAt }, input, depth, certain }) => [
      job.namespace,
      job.name,
      runText({ id: runId, job }),
      state,
      startedAt,
      input.namespace,
      input.name,
      depth,
      certain,
    ]);
    print(
      csvLines(
        ["job_namespace", "job_name", "run_id", "state", "started_at", "input_namespace", "input_name", "depth", "certain"],
        rows,
      ),
    );
    warnIfIncomplete(runImpact.completeness);
    warnOfLeftOut(runImpact.completeness);
  }
}

function runLines({ run, runs, jobs, datasets, owners, completeness }: RunImpact): string[] {
  const origin = `the run of ${run.job.name} at ${minuteOf(run.startedAt)}`;
  const rows = runs.map(({ run: reader, input, certain }) => [
    nameText(reader.job),
    minuteOf(reader.startedAt),
    runText(reader),
    `${nameText(input)}${certain ? "" : " (perhaps)"}`,
  ]);
  const unfinished =
    run.state === "COMPLETED" || datasets.length > 0 ? "" : ` It is ${run.state}, and only completed writes are followed.`;
  return [
    oneLine(`${runs.length > 0 ? counted(runs.length, "run") : "No run"} consumed what ${origin} wrote.${unfinished}`),
    ...(runs.length > 0 ? ["", ...tableLines(["JOB", "STARTED", "RUN", "READ"], rows).map((line) => `  ${line}`)] : []),
    ...(jobs.length > 0
      ? ["", "Once it is put right, rerun:", ...jobs.map((job, index) => oneLine(`  ${index + 1}. ${jobText(job)}`))]
      : []),
    ...(datasets.length > 0
      ? ["", "Data that it reached:", ...datasets.map((dataset) => `  ${oneLine(nameText(dataset))}`)]
      : []),
    ...ownersLines(owners),
    ...completenessLines(completeness),
    ...leftOutLines(completeness),
  ];
}
