import { counted } from "../../../../client/words";
import type { IncidentKind, PromiseOrigin, ServiceLevelKind } from "../../../generated/operations";
import { completedWrites, type Standing } from "./standing";

export interface Pledge {
  text: string;
  origin: PromiseOrigin;
  promisedIn: string;
  /** The kind of symptom by which it is broken. */
  brokenBy?: IncidentKind;
  /** Why no such symptom does not mean that it is kept. */
  doubt?: string | false;
}

const LEVELS: Record<ServiceLevelKind, [words: string, brokenBy?: IncidentKind]> = {
  LATENCY: ["Never older than", "LATE"],
  FREQUENCY: ["Written every", "LATE"],
  TIME_OF_AVAILABILITY: ["Ready each day by", "LATE"],
  RETENTION: ["Rows are kept for"],
  END_OF_LIFE: ["Its life ends at"],
};

export function pledgesOf(dataset: Standing): Pledge[] {
  const { serviceLevels = [], schemas = [] } = dataset.promises ?? {};
  const isUnwritten = completedWrites(dataset).length === 0;
  return [
    ...serviceLevels.map(({ kind, value, ...source }) => ({
      ...source,
      text: `${LEVELS[kind][0]} ${value}`,
      brokenBy: LEVELS[kind][1],
      doubt: isUnwritten && (dataset.view ? "No source is late" : "No write seen"),
    })),
    ...schemas
      .filter(({ columns }) => columns.length > 0)
      .map(
        ({ columns, compatibility, ...source }): Pledge => ({
          ...source,
          text: `${counted(columns.length, "column")} as promised${compatibility && compatibility !== "NONE" ? `, with ${compatibility.toLowerCase()} compatibility` : ""}`,
          brokenBy: "CONTRACT_BROKEN",
          doubt: !dataset.columnsComplete && "Schema not known",
        }),
      ),
  ];
}
