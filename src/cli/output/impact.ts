import { isUnnamed, nameText, sentenceText, standInText } from "../../client/stand-ins.js";
import type { Severity } from "../../model/severity.js";
import { ASSET_FIELDS, type AssetName, assetLabel } from "../asset-name.js";
import { oneLine, type Style, styled } from "./text.js";

export interface Job {
  namespace: string;
  name: string;
  owners: string[];
}

export interface ImpactedJob {
  job: Job;
  severity: Severity;
  reason: string;
  path: AssetName[];
}

/** The selection that gives a list of ImpactedJob. */
export const IMPACTED_JOB_FIELDS = `jobs { job { namespace name owners } severity reason path ${ASSET_FIELDS} }`;

const STYLES: Record<Severity, Style> = { BREAKS: "red", AFFECTED: "cyan", UNKNOWN: "yellow" };

export function pathText(path: readonly AssetName[]): string {
  return path.map(assetLabel).join(" → ");
}

export function jobText(job: Job): string {
  return nameText(job) + (job.owners.length > 0 ? ` (${job.owners.join(", ")})` : "");
}

export function runText({ id, job }: { id: string; job: AssetName }): string {
  return isUnnamed(job) ? standInText(id, "run") : id;
}

export function reasonText({ reason, path }: ImpactedJob): string {
  return sentenceText(reason, path);
}

export function severityText(severity: Severity): string {
  return styled(STYLES[severity], severity.padEnd(8));
}

export function impactedJobLines(impacted: ImpactedJob): string[] {
  const { job, severity, path } = impacted;
  const details = [reasonText(impacted), ...(path.length > 1 ? [`By way of ${pathText(path)}`] : [])];
  return [
    `  ${severityText(severity)}  ${oneLine(jobText(job))}`,
    ...details.map((detail) => `            ${styled("dim", oneLine(detail))}`),
  ];
}

/** Such as "1 breaks, 2 are affected". */
export function severityCounts(jobs: readonly ImpactedJob[]): string {
  const words: [Severity, string, string][] = [
    ["BREAKS", "breaks", "break"],
    ["AFFECTED", "is affected", "are affected"],
    ["UNKNOWN", "is unknown", "are unknown"],
  ];
  return words
    .flatMap(([wanted, one, many]) => {
      const count = jobs.filter(({ severity }) => severity === wanted).length;
      return count > 0 ? `${count} ${count === 1 ? one : many}` : [];
    })
    .join(", ");
}

export function ownersLines(owners: readonly string[]): string[] {
  return owners.length > 0 ? ["", oneLine(`Tell: ${owners.join(", ")}`)] : [];
}
