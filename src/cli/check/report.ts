import { nameText } from "../../client/stand-ins.js";
import { counted } from "../../client/terminal.js";
import { someOf } from "../../model/wording.js";
import { type Completeness, completenessLines, doubtsOf } from "../output/completeness.js";
import { consumerLines, consumerMarkdown, registeredLines, registeredText } from "../output/consumers.js";
import { impactedJobLines, ownersLines, reasonText, severityCounts } from "../output/impact.js";
import { markdownCode, markdownTable, markdownText } from "../output/markdown.js";
import { oneLine, type Style, styled } from "../output/text.js";
import { REASON } from "./accept-file.js";
import { type Check, type Finding, isInDoubt, messageText, type Verdict } from "./findings.js";
import { pictureLines } from "./picture.js";

const STYLES: Record<Verdict, Style> = { PASS: "green", FAIL: "red", UNKNOWN: "yellow" };
const CONTRACT_ADVICE = "To change a contract with its table, raise its major version and give it to the check with --contracts.";
const NAMES_SHOWN = 10;
/** GitHub refuses a comment of over 65,536 characters. */
const LONGEST_MARKDOWN = 50_000;

function headline({ verdict, findings, newDatasets }: Check): string {
  const faults = findings.filter(({ fails, sql }) => fails && sql);
  const noun = faults.every(({ kind }) => kind.endsWith("_COLUMN")) ? "name" : "fault";
  const accepted = findings.filter((finding) => finding.accepted).length;
  const changes = findings.filter(({ fails, sql, contract }) => fails && !sql && !contract).length;
  const contracts = new Set(findings.flatMap(({ fails, contract }) => (fails && contract) || [])).size;
  const warnings = findings.filter(({ warns }) => warns).length;
  const causes = [
    ...(faults.length > 0 ? [`${counted(faults.length, noun)} would keep the SQL from running`] : []),
    ...(changes > 0 ? [`${counted(changes, "change")} would break a reader or a rule`] : []),
    ...(contracts > 0 ? [`${counted(contracts, "contract")} would be broken`] : []),
  ];
  if (verdict === "FAIL") return `${causes.join(", and ")}.`;
  if (verdict === "UNKNOWN") return "nothing is known to break, but not everything could be seen.";
  if (accepted > 0) return `nothing breaks but for ${counted(accepted, "accepted change")}.`;
  if (warnings > 0) return `nothing breaks, with ${counted(warnings, "warning")}.`;
  return findings.length + newDatasets.length > 0 ? "nothing breaks." : "nothing changes.";
}

function failuresFirst({ findings }: Check): Finding[] {
  const urgency = (finding: Finding): number =>
    finding.fails ? 3 : isInDoubt(finding) || finding.warns ? 2 : finding.accepted ? 1 : 0;
  return findings.toSorted((a, b) => urgency(b) - urgency(a));
}

/** A doubt that is a finding is told once. */
function otherDoubts({ findings, completeness }: Check): Completeness {
  const told = new Set(findings.map(({ message }) => message));
  const rest = { ...completeness, gaps: completeness.gaps.filter(({ message }) => !told.has(message)) };
  return { ...rest, complete: completeness.complete || doubtsOf(rest).length === 0 };
}

function breaksContract(findings: readonly Finding[]): boolean {
  return findings.some(({ fails, contract }) => fails && contract);
}

/** The lines that would accept what holds a dbt project back, or breaks a contract. SQL that cannot run is seldom meant, so none is offered beside it. */
function linesToAccept({ project, findings }: Check): string[] {
  if (!(project || breaksContract(findings)) || findings.some(({ fails, sql }) => fails && sql)) return [];
  const open = findings.filter((finding) => finding.fails || isInDoubt(finding));
  return [...new Set(open.map(({ kind, subject }) => oneLine(`${kind} ${subject}: ${REASON}`)))].slice(0, NAMES_SHOWN);
}

function remarks(check: Check): string[] {
  const { verdict, findings, notice, newDatasets, skipped = [], sentBy = [], acceptFile, unusedAcceptances = [] } = check;
  const listed = (title: string, names: readonly string[]): string[] =>
    names.length > 0 ? [`${title}: ${someOf(names, NAMES_SHOWN)}.`] : [];
  return [
    ...listed("Compared with the project as sent by", sentBy),
    ...listed(
      "New to the server",
      newDatasets.map(({ name }) => name),
    ),
    ...(breaksContract(findings) ? [CONTRACT_ADVICE] : []),
    ...listed("With no compiled SQL or file to read", skipped),
    ...listed(`No longer needed in ${acceptFile}`, unusedAcceptances),
    ...(notice && verdict === "PASS" && findings.some(({ change }) => change && change !== "VALUES") ? [notice] : []),
  ];
}

export function checkLines(check: Check): string[] {
  const findingLines = (finding: Finding): string[] => {
    const { kind, fails, impact, file, line, accepted } = finding;
    const jobs = impact?.jobs ?? [];
    const affected = jobs.filter(({ severity }) => severity === "AFFECTED").map(({ job }) => nameText(job));
    return [
      "",
      `${styled(fails ? "red" : finding.warns ? "yellow" : "bold", kind)}  ${oneLine(messageText(finding))}`,
      ...(check.project && file ? [`  ${styled("dim", oneLine(`${file}:${line}`))}`] : []),
      ...(accepted ? [`  ${styled("green", "ACCEPTED")}  ${oneLine(accepted)}`] : []),
      ...jobs.filter(({ severity }) => severity !== "AFFECTED").flatMap(impactedJobLines),
      ...(affected.length > 0 ? [`  ${styled("cyan", "AFFECTED")}  ${oneLine(affected.join(", "))}`] : []),
      ...(impact?.consumers?.length ? ["  Where it would show:", ...consumerLines(impact.consumers)] : []),
      ...(impact?.registeredConsumers?.length ? ["  Registered consumers:", ...registeredLines(impact.registeredConsumers)] : []),
    ];
  };
  const offers = linesToAccept(check).map((line) => `  ${line}`);
  return [
    `${styled(STYLES[check.verdict], check.verdict)}: ${headline(check)}`,
    ...failuresFirst(check).flatMap(findingLines),
    ...ownersLines(check.owners),
    ...remarks(check).flatMap((remark) => ["", oneLine(remark)]),
    ...completenessLines(otherDoubts(check)),
    ...(offers.length > 0 ? ["", oneLine(`If this is meant, say why in ${check.acceptFile}:`), ...offers] : []),
  ];
}

/** A pull-request comment. */
export function checkMarkdown(check: Check): string[] {
  const codes = (names: readonly string[]): string => names.map(markdownCode).join(", ");
  const findingLines = (finding: Finding): string[] => {
    const { kind, fails, impact, file, line, accepted } = finding;
    const jobs = impact?.jobs ?? [];
    const rows = jobs.map((one) => [
      one.severity === "BREAKS" ? "**BREAKS**" : one.severity,
      markdownCode(nameText(one.job)),
      codes(one.job.owners),
      markdownText(reasonText(one)),
    ]);
    const registered = (impact?.registeredConsumers ?? []).map(
      ({ consumer, severity }) => markdownCode(registeredText(consumer)) + (severity === "BREAKS" ? " **breaks**" : ""),
    );
    const place = file ? ` See ${markdownCode(`${file}:${line}`)}.` : "";
    const reach = jobs.length > 0 ? ` Of the jobs below it, ${severityCounts(jobs)}.` : "";
    return [
      "",
      `**${kind}${fails ? ", fails" : accepted ? ", accepted" : finding.warns ? ", warning" : ""}:** ${markdownText(messageText(finding))}${reach}${place}`,
      ...(accepted ? ["", `> ${markdownText(accepted)}`] : []),
      ...(rows.length > 0 ? ["", ...markdownTable(["Effect", "Job", "Owners", "Why"], rows)] : []),
      ...(impact?.consumers?.length ? ["", ...consumerMarkdown(impact.consumers)] : []),
      ...(registered.length > 0 ? ["", `Registered consumers: ${registered.join(", ")}`] : []),
    ];
  };
  const { owners, acceptFile = "" } = check;
  const picture = pictureLines(check.findings);
  const offers = linesToAccept(check).map((line) => `- ${markdownCode(line)}`);
  const doubts = doubtsOf(otherDoubts(check)).map((doubt) => `- ${markdownText(doubt)}`);
  return [
    `### Headwater: ${check.verdict}`,
    "",
    headline(check).replace(/^./, (first) => first.toUpperCase()),
    ...(picture.length > 0 ? ["", ...picture] : []),
    ...clipped(failuresFirst(check).flatMap(findingLines), LONGEST_MARKDOWN),
    ...clipped(
      [
        ...(owners.length > 0 ? ["", `**Tell:** ${codes(owners)}`] : []),
        ...(offers.length > 0 ? ["", `If this is meant, say why in ${markdownCode(acceptFile)}:`, "", ...offers] : []),
        ...(doubts.length > 0 ? ["", "**This answer is incomplete:**", "", ...doubts] : []),
        ...remarks(check).flatMap((remark) => ["", markdownText(remark)]),
      ],
      LONGEST_MARKDOWN / 5,
    ),
  ];
}

function clipped(lines: readonly string[], characters: number): readonly string[] {
  let length = 0;
  const end = lines.findIndex((line) => {
    length += line.length + 1;
    return length > characters;
  });
  return end < 0
    ? lines
    : [...lines.slice(0, end), "", `${counted(lines.length - end, "more line")} did not fit. \`--format json\` has them all.`];
}
