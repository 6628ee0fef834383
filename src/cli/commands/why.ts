import type { Command } from "commander";
import { isUnnamed, sentenceText } from "../../client/stand-ins.js";
import { counted } from "../../client/terminal.js";
import { ASSET_FIELDS, type AssetName, type AssetOptions, assetLabel, resolveAsset, withAssetOptions } from "../asset-name.js";
import { Client, type ClientOptions, withServer } from "../client.js";
import { formatOption, maxNodesOption, timeOption } from "../options.js";
import { COMPLETENESS_FIELDS, type Completeness, completenessLines } from "../output/completeness.js";
import { type Job, jobText, pathText } from "../output/impact.js";
import { minuteOf, oneLine, prefixed, print, printJson, type Style, styled } from "../output/text.js";

interface WhyOptions extends ClientOptions, AssetOptions {
  format: "text" | "json";
  since: string;
  until?: string;
  sql?: boolean;
  maxNodes?: number;
}

interface Change {
  kind: string;
  at: string;
  asset: AssetName;
  summary: string;
  job: Job | null;
  run: { id: string; error: { message: string } | null } | null;
  before: string | null;
  after: string | null;
  sqlBefore?: string | null;
  sqlAfter?: string | null;
  path: AssetName[];
  certain: boolean;
}

/** Of the other kinds, the summary says what was before and after. */
const EDITS = new Set(["ROWS_CHANGED", "EXPRESSION_CHANGED"]);

export function addWhy(program: Command): void {
  withServer(withAssetOptions(program.command("why")))
    .description("list what changed upstream of a dataset or column, likeliest cause first")
    .argument("<asset>", "a dataset or column, such as revenue_dashboard.revenue")
    .addOption(timeOption("--since <time>", "when it was last right, such as 2026-03-01 or 7d").makeOptionMandatory())
    .addOption(timeOption("--until <time>", "the end of the period"))
    .option("--sql", "also show the whole SQL before and after each edit")
    .addOption(maxNodesOption())
    .addOption(formatOption("text", "json"))
    .action(why);
}

async function why(named: string, options: WhyOptions): Promise<void> {
  const client = new Client(options);
  const of = await resolveAsset(client, named, options);
  const { report } = await client.query<{ report: { changes: Change[]; completeness: Completeness } }>(
    `query($of: AssetRef!, $from: DateTime!, $to: DateTime, $maxNodes: Int) { report: changes(of: $of, from: $from, to: $to, maxNodes: $maxNodes) {
      changes { kind at asset ${ASSET_FIELDS} summary job { namespace name owners } run { id error { message } } before after
        assertions { assertion column name severity }
        ${options.sql ? "sqlBefore sqlAfter" : ""} path ${ASSET_FIELDS} certain } ${COMPLETENESS_FIELDS} } }`,
    { of, from: options.since, to: options.until, maxNodes: options.maxNodes },
  );
  if (options.format === "json") return printJson(report);
  const { changes, completeness } = report;
  const period = options.until
    ? `from ${minuteOf(options.since)} to ${minuteOf(options.until)}`
    : `since ${minuteOf(options.since)}`;
  const count = changes.length > 0 ? counted(changes.length, "change") : "No known change";
  print([
    oneLine(`${count} on the paths to ${assetLabel(of)} ${period}${changes.length > 1 ? ", likeliest cause first" : ""}.`),
    ...changes.flatMap(changeLines),
    ...completenessLines(completeness),
  ]);
}

function changeLines(change: Change, index: number): string[] {
  const { kind, at, asset, summary, job, run, path, certain } = change;
  const block = (style: Style | undefined, prefix: string, text: string | null | undefined): string[] =>
    text ? prefixed(`   ${prefix}`, text).map((line) => styled(style, line)) : [];
  const note = (text: string): string[] => block("dim", "", oneLine(text));
  const whole = (title: string, sql: string | null | undefined): string[] =>
    sql ? [...note(title), ...block(undefined, "  ", sql)] : [];
  return [
    "",
    `${index + 1}. ${styled("bold", kind)}  ${oneLine(sentenceText(summary, [asset, ...path, ...(job ? [job] : [])]))}`,
    ...(EDITS.has(kind) ? [...block("red", "- ", change.before), ...block("green", "+ ", change.after)] : []),
    ...(kind === "RUN_FAILED" ? block("red", "", run?.error?.message.trim().split("\n", 1)[0]) : []),
    ...note(
      [
        minuteOf(at),
        job && `${kind === "JOB_STOPPED" ? "is when a write was due from" : "by"} ${jobText(job)}`,
        run && !(job && isUnnamed(job)) && `in run ${run.id}`,
      ]
        .filter(Boolean)
        .join(" "),
    ),
    ...(path.length > 1 ? note(`${certain ? "By way of" : "Perhaps by way of"} ${pathText(path)}`) : []),
    ...whole("The SQL before:", change.sqlBefore),
    ...whole("The SQL after:", change.sqlAfter),
  ];
}
