import { counted } from "../../client/terminal.js";
import { ASSET_FIELDS, type AssetName, assetLabel } from "../asset-name.js";
import type { Client } from "../client.js";
import { LEFT_OUT_FIELDS, leftOutLines } from "../environments.js";
import { COMPLETENESS_FIELDS, type Completeness } from "../output/completeness.js";
import { allNodes, PAGE_FIELDS } from "../pages.js";
import { inWords, type Report } from "./report.js";

interface Exposure {
  asset: AssetName & { dataset: { owners: string[] } };
  tag: { value: string; masked: boolean; path: AssetName[] };
  underLabelled: { labelled: string; inherits: { value: string } } | null;
}

export async function exposureReport(client: Client, filter: { key: string; value?: string; only?: string }): Promise<Report> {
  const answer = await allNodes<Exposure, Record<"clear" | "masked" | "underLabelled", number>>(
    client,
    `query($key: String!, $value: String, $only: ExposureKind, $after: String) {
      page: exposure(key: $key, value: $value, only: $only, first: 2000, after: $after) {
        nodes {
          asset { namespace name column dataset { owners } }
          tag { key value masked path ${ASSET_FIELDS} }
          underLabelled { labelled inherits { value inheritedFrom ${ASSET_FIELDS} } }
        }
        clear masked underLabelled ${PAGE_FIELDS} ${COMPLETENESS_FIELDS} } }`,
    filter,
  );
  const { clear, masked, underLabelled } = answer;
  return {
    answer,
    header: ["namespace", "dataset", "column", "value", "form", "under_labelled", "owners", "path"],
    rows: answer.nodes.map(({ asset, tag, underLabelled: lower }) => [
      asset.namespace,
      asset.name,
      asset.column,
      tag.value,
      tag.masked ? "masked" : "clear",
      lower && `${lower.labelled}, inherits ${lower.inherits.value}`,
      asset.dataset.owners.join(", "),
      tag.path.length > 1 ? tag.path.slice(0, -1).map(assetLabel).join(" > ") : "set here",
    ]),
    notes: [
      clear + masked === 0
        ? `Nothing carries the tag "${filter.key}"${filter.value === undefined ? "" : ` with the value "${filter.value}"`}.`
        : `${counted(clear, "place")} in the clear, ${masked} masked, ${underLabelled} labelled lower than inherited.`,
    ],
  };
}

interface ErasurePlan {
  targets: {
    dataset: AssetName;
    owners: string[];
    findBy: { column: string; form: string; expressions: string[]; through: AssetName | null }[];
  }[];
  unknown: { dataset: AssetName; owners: string[]; reason: string }[];
  upstream: AssetName[];
  completeness: Completeness;
}

export async function erasureReport(client: Client, of: AssetName, maxNodes: number): Promise<Report> {
  const { erasurePlan: answer } = await client.query<{ erasurePlan: ErasurePlan }>(
    `query($of: AssetRef!, $maxNodes: Int!) { erasurePlan(of: $of, maxNodes: $maxNodes) {
      targets { dataset { namespace name } owners findBy { column form expressions path ${ASSET_FIELDS} through ${ASSET_FIELDS} } }
      unknown { dataset { namespace name } owners reason }
      upstream ${ASSET_FIELDS} ${COMPLETENESS_FIELDS} } }`,
    { of, maxNodes },
  );
  const { targets, unknown, upstream } = answer;
  return {
    answer,
    header: ["namespace", "dataset", "find_by", "status", "owners", "expressions"],
    rows: [
      ...targets.flatMap(({ dataset, owners, findBy }) =>
        findBy.map(({ column, form, expressions, through }) => [
          dataset.namespace,
          dataset.name,
          column,
          through ? `${inWords(form)}, by ${assetLabel(through)}` : inWords(form),
          owners.join(", "),
          expressions.join(" > "),
        ]),
      ),
      ...unknown.map(({ dataset, owners, reason }) => [
        dataset.namespace,
        dataset.name,
        "",
        `cannot tell: ${inWords(reason)}`,
        owners.join(", "),
        "",
      ]),
    ],
    notes: [
      `The person can be found in ${counted(targets.length, "dataset")}.${unknown.length > 0 ? ` Their data may be in ${unknown.length} more.` : ""}`,
      ...(upstream.length > 0
        ? [`The identifier is itself copied from ${upstream.map(assetLabel).join(", ")}. Plan from there too.`]
        : []),
      '"headwater erase" also follows joins and other identifiers, and may find more.',
    ],
  };
}

export async function coverageReport(
  client: Client,
  filter: { namespace?: string; kinds?: string[]; staleBefore?: string; environment?: string },
): Promise<Report> {
  const answer = await allNodes<{ dataset: AssetName; shortfalls: { kind: string; message: string }[] }>(
    client,
    `query($namespace: String, $kinds: [ShortfallKind!], $staleBefore: DateTime, $environment: String, $after: String) {
      page: coverage(namespace: $namespace, kinds: $kinds, staleBefore: $staleBefore, environment: $environment, first: 1000, after: $after) {
        nodes { dataset { namespace name } shortfalls { kind message } } ${PAGE_FIELDS} ${COMPLETENESS_FIELDS} ${LEFT_OUT_FIELDS} } }`,
    filter,
  );
  return {
    answer,
    header: ["namespace", "dataset", "shortfall", "detail"],
    rows: answer.nodes.flatMap(({ dataset, shortfalls }) =>
      shortfalls.map(({ kind, message }) => [dataset.namespace, dataset.name, inWords(kind), message]),
    ),
    notes: [`Found shortfalls in ${counted(answer.nodes.length, "dataset")}.`, ...leftOutLines(answer.completeness).slice(1)],
  };
}
