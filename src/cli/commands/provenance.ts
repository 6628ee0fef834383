import type { Command } from "commander";
import { isUnnamed, nameText } from "../../client/stand-ins.js";
import { counted } from "../../client/terminal.js";
import { ASSET_FIELDS, type AssetName, type AssetOptions, assetLabel, resolveAsset, withAssetOptions } from "../asset-name.js";
import { Client, type ClientOptions, withServer } from "../client.js";
import { formatOption, maxNodesOption, timeOption } from "../options.js";
import { COMPLETENESS_FIELDS, type Completeness, completenessLines } from "../output/completeness.js";
import { minuteOf, oneLine, prefixed, print, printJson, styled } from "../output/text.js";

interface ProvenanceOptions extends ClientOptions, AssetOptions {
  format: "text" | "json";
  asOf?: string;
  sql?: boolean;
  maxNodes?: number;
}

interface Step {
  job: AssetName;
  output: AssetName;
  run: {
    id: string;
    startedAt: string;
    endedAt: string | null;
    principal: string | null;
    inputDetails: { dataset: AssetName; version: string | null }[];
  } | null;
  sql?: string | null;
  earlierWrites: number;
  overlapping: boolean;
}

export function addProvenance(program: Command): void {
  withServer(withAssetOptions(program.command("provenance")))
    .description("show the runs, SQL and source columns that produced a dataset or column")
    .argument("<asset>", "a dataset or column, such as revenue_dashboard.revenue")
    .addOption(timeOption("--as-of <time>", "as it stood at this time"))
    .option("--sql", "also show each run's SQL")
    .addOption(maxNodesOption())
    .addOption(formatOption("text", "json"))
    .action(showProvenance);
}

async function showProvenance(named: string, options: ProvenanceOptions): Promise<void> {
  const client = new Client(options);
  const { format, asOf, maxNodes } = options;
  const of = await resolveAsset(client, named, options);
  const edges = `edges { from ${ASSET_FIELDS} to ${ASSET_FIELDS} kind subtypes expression }`;
  const { provenance } = await client.query<{ provenance: { sources: AssetName[]; steps: Step[]; completeness: Completeness } }>(
    `query($of: AssetRef!, $asOf: DateTime, $maxNodes: Int) { provenance(of: $of, asOf: $asOf, maxNodes: $maxNodes) {
      sources ${ASSET_FIELDS} ${COMPLETENESS_FIELDS}
      steps { job { namespace name } output { namespace name } earlierWrites overlapping
        run { id startedAt endedAt principal inputDetails { dataset { namespace name } version } }
        ${format === "json" ? `sql ${edges}` : options.sql ? "sql" : ""} } } }`,
    { of, asOf, maxNodes },
  );
  if (format === "json") return printJson(provenance);
  const { sources, steps, completeness } = provenance;
  const subject = `${assetLabel(of)}${asOf ? `, as it stood at ${minuteOf(asOf)},` : ""}`;
  print([
    oneLine(steps.length > 0 ? `${subject} came about in ${counted(steps.length, "step")}.` : `${subject} has no known write.`),
    ...steps.flatMap(stepLines),
    ...(sources.length > 0 ? ["", "Its values start at:"] : []),
    ...sources.map((source) => oneLine(`  ${assetLabel(source)}  in ${source.namespace}`)).sort(),
    ...completenessLines(completeness),
  ]);
}

function stepLines({ job, output, run, sql, earlierWrites, overlapping }: Step, index: number): string[] {
  const when = run && (run.endedAt ? `ended ${minuteOf(run.endedAt)}` : `running since ${minuteOf(run.startedAt)}`);
  const notes = [
    run
      ? `${isUnnamed(job) ? "An unnamed run" : `Run ${run.id}`}${run.principal ? ` by ${run.principal}` : ""}, ${when}`
      : "Declared, with no run",
    ...(run?.inputDetails ?? []).flatMap(({ dataset, version }) =>
      version === null || isUnnamed(dataset) ? [] : `Read version ${version} of ${dataset.name}`,
    ),
    ...(overlapping ? ["It ended while its reader ran, so its rows may not have been seen."] : []),
    ...(earlierWrites > 0 ? [`${counted(earlierWrites, "earlier run")} of the job may have left rows too.`] : []),
  ];
  return [
    "",
    `${index + 1}. ${styled("bold", oneLine(nameText(output)))}${job.name === output.name ? "" : oneLine(`, by ${nameText(job)}`)}`,
    ...notes.map((note) => `   ${styled("dim", oneLine(note))}`),
    ...(sql ? prefixed("     ", sql) : []),
  ];
}
