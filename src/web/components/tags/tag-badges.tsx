import { CornerDownRight, EyeOff, Tag } from "lucide-react";
import type { ReactNode } from "react";
import { useAnswer } from "../../api/hooks";
import { DatasetTagsDocument, type LabelFragment, type StopFragment, TagKeysDocument } from "../../generated/operations";
import { fullLabel, type Name, nameOf } from "../../lib/names";
import { Badge } from "../badges";

export interface Tagging {
  tags: readonly LabelFragment[];
  stoppedTags: readonly StopFragment[];
  suggestedTag?: { key: string; value: string } | null;
}

/** Today's tags on a dataset (with a null column) and on each of its columns. */
export function useTagging(dataset: Name): {
  of(column: string | null | undefined): Tagging | undefined;
  /** The keys that any of its columns has. */
  columnKeys: string[];
  error: Error | null;
} {
  const { data, error } = useAnswer(DatasetTagsDocument, nameOf(dataset));
  const found = data?.dataset ?? undefined;
  return {
    of: (column) => (column == null ? found : found?.columns.find(({ name }) => name === column)),
    columnKeys: [...new Set(found?.columns.flatMap(({ tags }) => tags.map(({ key }) => key)))],
    error,
  };
}

/** The keys to choose from, with the one that a link has chosen. */
export function useTagKeys(chosen: string | null): string[] {
  const known = useAnswer(TagKeysDocument, {}).data?.tagKeys.nodes ?? [];
  return [...new Set([...known, ...(chosen ? [chosen] : [])])];
}

export function originOf({ inheritedFrom, masked, source, by, sentBy }: LabelFragment): string {
  if (inheritedFrom) return `Inherited from ${fullLabel(inheritedFrom)}${masked ? ", and masked on the way" : ""}`;
  if (source === "CONTRACT") return "Set here by a data contract, in git";
  return source === "EVENT" ? `Set here by an event${sentBy ? ` from ${sentBy}` : ""}` : `Set here by ${by ?? "a person"}`;
}

export function stopLabel({ key, dismissal }: StopFragment): string {
  return dismissal ? `${key} suggestion dismissed` : `${key} stopped`;
}

export function TagBadge({ tag }: { tag: LabelFragment }): ReactNode {
  const { key, value, inheritedFrom, masked } = tag;
  const Icon = masked ? EyeOff : inheritedFrom ? CornerDownRight : Tag;
  return (
    <Badge tone={inheritedFrom ? "plain" : "info"} title={originOf(tag)}>
      <Icon size={11} aria-label={inheritedFrom ? "Inherited" : undefined} />
      {value ? `${key}: ${value}` : key}
      {masked && " (masked)"}
    </Badge>
  );
}

export function TagBadges({ tags }: { tags: readonly LabelFragment[] }): ReactNode {
  return (
    <span className="row close">
      {tags.map((tag, index) => (
        <TagBadge key={index} tag={tag} />
      ))}
    </span>
  );
}
