import { nameText } from "../../client/stand-ins.js";
import type { DatasetKind } from "../../model/dataset-kinds.js";
import type { Severity } from "../../model/severity.js";
import { severityText } from "./impact.js";
import { markdownCode, markdownTable } from "./markdown.js";
import { oneLine, styled } from "./text.js";

/** What a dataset is, and where its own tool shows it. */
export interface Identity {
  kind: DatasetKind;
  url: string | null;
}

export interface Consumer {
  dataset: Identity & { namespace: string; name: string; owners: string[] };
  severity: Severity;
}

/** The selection that gives an asset with its Identity. */
export const KNOWN_ASSET_FIELDS = "{ namespace name column dataset { kind url } }";
/** The selection that gives a list of Consumer. */
export const CONSUMER_FIELDS = "consumers { dataset { namespace name kind url owners } severity }";

export interface RegisteredConsumer {
  name: string;
  owner: string | null;
}

export interface Registration {
  consumer: RegisteredConsumer;
  severity: Severity;
}

/** The selection that gives a list of Registration. */
export const REGISTERED_FIELDS = "registeredConsumers { consumer { name owner } severity }";

export function registeredText({ name, owner }: RegisteredConsumer): string {
  return owner ? `${name} (${owner})` : name;
}

export function registeredLines(all: readonly Registration[]): string[] {
  return all.map(({ consumer, severity }) => `  ${severityText(severity)}  ${oneLine(registeredText(consumer))}`);
}

/** Nothing for an ordinary dataset. */
export function kindText({ kind }: Partial<Identity> = {}): string | undefined {
  return kind === "DATASET" ? undefined : kind?.toLowerCase();
}

export function consumerLines(consumers: readonly Consumer[]): string[] {
  return consumers.map(({ dataset, severity }) => {
    const link = dataset.url ? `  ${styled("dim", oneLine(dataset.url))}` : "";
    return `  ${severityText(severity)}  ${kindText(dataset)?.padEnd(9)}  ${oneLine(nameText(dataset))}${link}`;
  });
}

export function consumerMarkdown(consumers: readonly Consumer[]): string[] {
  const escaped = (url: string): string => url.replace(/[^\w:/?#@!$&+,;=.~%-]/gu, (sign) => percentEncoded(sign));
  const rows = consumers.map(({ dataset, severity }) => [
    severity === "BREAKS" ? "**BREAKS**" : severity,
    kindText(dataset) ?? "",
    markdownCode(nameText(dataset)),
    dataset.url ? `<${escaped(dataset.url)}>` : "",
  ]);
  return markdownTable(["Effect", "Kind", "Name", "Link"], rows);
}

function percentEncoded(text: string): string {
  return Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&");
}
