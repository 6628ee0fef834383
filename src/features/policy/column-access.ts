import type { Asset } from "../../graph/read/assets.js";
import { keyId, levelOf, SENSITIVITY, SENSITIVITY_LEVELS, type TagValue } from "../../model/tags.js";
import type { Mask } from "../promises/governance/masks.js";
import type { AssetTag } from "../tags/labels.js";
import type { Doubt } from "./doubts.js";
import type { Grant } from "./grants.js";
import type { MaskNeed } from "./masks.js";
import type { RoleRule } from "./row-filters.js";

/** What one role gets of one column. Everything here is pure. */

export type Access = "CLEAR" | "MASKED" | "WITHHELD";
export type WithholdReason = Doubt["reason"] | "UNAVAILABLE" | "NOT_READ" | "CLEARANCE" | "ROW_FILTER" | "UNMATCHED_FILTER";

/** What holds for a column whoever asks. */
export interface ColumnFacts {
  asset: Asset;
  name: string;
  /** Those of its nested fields too. */
  tags: AssetTag[];
  needs: MaskNeed[];
  doubts: Doubt[];
  reviewed: boolean;
}

interface Treatment {
  /** What holds without a grant, and what the other fields describe. */
  standing: Access;
  mask?: Mask;
  text?: string;
  rule?: number;
  tag?: AssetTag;
  reason?: WithholdReason;
  origin?: Asset;
}

export interface ColumnAccess extends Treatment {
  column: string;
  access: Access;
  grant?: Grant;
}

export interface Circumstances {
  reads: boolean;
  /** No grant gets past it. */
  barrier?: Pick<Treatment, "reason" | "origin">;
  /** Those that name this role and column, and have not ended. */
  grants: readonly Grant[];
}

const DEFAULT_CLEARANCE = "internal";
const DEFAULT_TEXT = "***";

export const rankOf = (level: string): number => levelOf({ key: SENSITIVITY, value: level });

/** A level that is none of ours counts as the highest. -1 for any other tag. */
export function sensitivityOf(tag: TagValue): number {
  return keyId(tag.key) === SENSITIVITY && levelOf(tag) < 0 ? SENSITIVITY_LEVELS.length - 1 : levelOf(tag);
}

export function clearanceOf({ clearance, sensitivity }: RoleRule): number {
  return Math.max(...(clearance ? [clearance] : [DEFAULT_CLEARANCE, ...sensitivity]).map(rankOf));
}

export function columnAccess(role: RoleRule, facts: ColumnFacts, { reads, barrier, grants }: Circumstances): ColumnAccess {
  const column = facts.name;
  if (barrier && (reads || grants.length > 0)) return { column, access: "WITHHELD", standing: "WITHHELD", ...barrier };
  const treatment: Treatment = reads ? treatmentOf(role, facts) : { standing: "WITHHELD", reason: "NOT_READ" };
  const [grant] = treatment.standing === "CLEAR" ? [] : grants.toSorted((a, b) => b.until - a.until);
  return { column, ...treatment, access: grant ? "CLEAR" : treatment.standing, grant };
}

function treatmentOf(role: RoleRule, { tags, needs, doubts }: ColumnFacts): Treatment {
  const tooHigh = tags.find((tag) => sensitivityOf(tag) > clearanceOf(role));
  if (tooHigh) return { standing: "WITHHELD", reason: "CLEARANCE", tag: tooHigh };
  const doubt = doubts.find(({ rule }) => !rule?.except.includes(role.name));
  if (doubt) return { standing: "WITHHELD", reason: doubt.reason, origin: doubt.origin };
  const unmet = needs.filter(({ rule }) => !rule.except.includes(role.name));
  const need = unmet.find(({ rule }) => rule.mask === "nullify") ?? unmet[0];
  if (!need) return { standing: "CLEAR" };
  const mask = unmet.every((other) => other.mask === need.mask) ? need.mask : "nullify";
  const text = mask === "fixed" ? (need.rule.text ?? DEFAULT_TEXT) : undefined;
  return { standing: "MASKED", mask, text, rule: need.number, tag: need.tag };
}

const WITHHELD_BECAUSE: Record<WithholdReason, string> = {
  UNAVAILABLE: "the policy cannot be worked out for now",
  NOT_READ: "the role does not read this dataset",
  CLEARANCE: "its sensitivity is above the role's clearance",
  BEHIND_GAP: 'it lies behind a gap in column lineage. Tag what it holds, and list it under "reviewed"',
  BEHIND_FUNCTION: 'it is made with a function that may read a protected table. Tag what it holds, and list it under "reviewed"',
  UNKNOWN_ORIGIN: 'nothing says where its rows came from. Tag what it holds, or list it under "reviewed"',
  TAGGED_AS_A_WHOLE: 'a dataset has a masked tag and none of its columns has. Tag those, or list it under "reviewed"',
  ROW_FILTER: 'it comes from filtered rows without the column to filter by. Give it a filter, or list it under "unfiltered"',
  UNMATCHED_FILTER: "one of the role's row filters names no known column",
};

const MASKED_AS: Record<Mask, string> = {
  nullify: "null",
  fixed: "a fixed text",
  last4: "its last four characters",
  email: "an address with only its domain kept",
  token: "a token",
};

/** It names no dataset, so any reader may see it. */
export function explanationOf({ standing, mask, rule, tag, reason, grant }: ColumnAccess): string {
  const sentence = reason
    ? `Withheld: ${WITHHELD_BECAUSE[reason]}.`
    : mask
      ? `Shown as ${MASKED_AS[mask]}, by mask ${rule} for ${tag?.key}=${tag?.value}.`
      : "In the clear.";
  return grant && standing !== "CLEAR" ? `In the clear until a grant ends. After that: ${sentence}` : sentence;
}
