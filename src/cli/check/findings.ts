import { sentenceText } from "../../client/stand-ins.js";
import type { AssetName } from "../asset-name.js";
import { COMPLETENESS_FIELDS, type Completeness } from "../output/completeness.js";
import {
  CONSUMER_FIELDS,
  type Consumer,
  REGISTERED_FIELDS,
  type RegisteredConsumer,
  type Registration,
} from "../output/consumers.js";
import { IMPACTED_JOB_FIELDS, type ImpactedJob } from "../output/impact.js";

export type Verdict = "PASS" | "FAIL" | "UNKNOWN";

export interface Place {
  file: string;
  line: number;
}

export interface Finding extends Partial<Place> {
  kind: string;
  subject: string;
  dataset: AssetName;
  column: string | null;
  change: string | null;
  /** Given when the SQL itself cannot run. */
  sql?: { kind: string; name: string; line: number } | null;
  message: string;
  fails: boolean;
  warns?: boolean;
  /** The id of the contract in force that it is about. */
  contract?: string | null;
  accepted?: string | null;
  node?: string | null;
  excerpt?: string | null;
  impact: { jobs: ImpactedJob[]; consumers?: Consumer[]; registeredConsumers?: Registration[]; owners: string[] } | null;
}

export interface Check {
  verdict: Verdict;
  /** Which readers the server can see. */
  notice?: string;
  findings: Finding[];
  completeness: Completeness;
  newDatasets: AssetName[];
  owners: string[];
  registeredConsumers?: RegisteredConsumer[];
  /** The name of a dbt project, and its tables with no compiled SQL. */
  project?: string;
  skipped?: string[];
  /** The limited senders whose project was taken for production's. */
  sentBy?: string[];
  /** The file of accepted breaks, and its lines that match no finding. */
  acceptFile?: string;
  unusedAcceptances?: string[];
}

export interface Acceptance {
  kind: string;
  subject: string;
  reason: string;
}

/** The variables that every kind of check takes. */
export interface Terms {
  activeSince?: string;
  accepted: Acceptance[];
  /** As GraphQL's PromiseFolder. */
  contracts?: { gzipped: string };
}

/** How a query declares the variables of Terms, and passes them on. */
export const TERMS = {
  declared: "$activeSince: DateTime, $accepted: [AcceptedBreak!], $contracts: PromiseFolder",
  passed: "activeSince: $activeSince, accepted: $accepted, contracts: $contracts",
};

/** The selection that gives a Check. */
export const CHECK_FIELDS = `{ verdict notice owners registeredConsumers { name owner } sentBy newDatasets { namespace name } ${COMPLETENESS_FIELDS}
  findings { kind subject dataset { namespace name } column change message fails warns contract accepted node excerpt
    sql { kind name line column nearest } impact { ${IMPACTED_JOB_FIELDS} ${CONSUMER_FIELDS} ${REGISTERED_FIELDS} owners } } }`;

export function messageText({ message, dataset, column }: Finding): string {
  return sentenceText(message, [{ ...dataset, column }]);
}

/** It is a cause of the verdict UNKNOWN. */
export function isInDoubt({ kind, accepted, impact }: Finding): boolean {
  return !accepted && (kind === "UNKNOWN" || (impact?.jobs.some(({ severity }) => severity === "UNKNOWN") ?? false));
}
