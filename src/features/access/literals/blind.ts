import type { LogEntry } from "../../../graph/log.js";
import { Reading, type ReadingParts } from "../../../graph/read/reading.js";
import { createContentCache, createRowCache } from "../../../graph/store/records.js";
import type { Logic } from "../../../model/lineage.js";
import { rewritten } from "../veil/events.js";
import { HIDDEN_TEXT } from "../veil/outside-names.js";
import { ruledStore } from "../veil/row-rules.js";
import { hideInEvent } from "./json.js";
import { HIDDEN, hideInPieces, hideInProse, hideInSql } from "./text.js";

/** A run's own dates are hidden too, so an edit of one can no longer be ruled out. */
const PLACEHOLDER = /'<(?:date|time|uuid)>'/g;
const HIDDEN_NUMBER = new RegExp(`(?<!')${HIDDEN}`, "g");

/** It is still valid SQL, since a check reads it again. */
function blindSql(template: string, dialect: string | undefined): string {
  return hideInSql(template, dialect).replace(HIDDEN_NUMBER, "0").replace(PLACEHOLDER, `'${HIDDEN}'`);
}

/** Logic that may rest on a hidden literal equals no other, so it always counts as changed. */
function blindLogic(logic: Logic): Logic {
  const text = hideInPieces(logic.text).replace(PLACEHOLDER, `'${HIDDEN}'`);
  if (text === logic.text && !text.includes("…") && !text.includes(HIDDEN_TEXT)) return logic;
  return { digest: `${HIDDEN}${logic.digest}`, text: `${text} (or the same as now: its literals are hidden from you)` };
}

/**
 * The graph with no literals in it. A check compares SQL that the asker wrote with what is stored, and would confirm a guess
 * however well its answer was hidden.
 */
export function blind(parts: ReadingParts): ReadingParts {
  const { store, log } = parts;
  return {
    ...parts,
    withLiterals: new Reading(parts),
    store: ruledStore(store, {
      sqlTexts: ({ template, dialect }) => ({ template: blindSql(template, dialect), dialect }),
      logics: ({ columns, rows }) => ({
        columns: columns.map(([column, logic]) => [column, blindLogic(logic)]),
        rows: rows.map(blindLogic),
      }),
      lineages: (lineage) => ({
        ...lineage,
        sources: lineage.sources.map((source) => ({
          ...source,
          edges: source.edges.map((edge) => (edge.expression ? { ...edge, expression: hideInPieces(edge.expression) } : edge)),
        })),
        gaps: lineage.gaps.map((gap) => ({ ...gap, message: hideInProse(gap.message) })),
      }),
      statedLineages: () => ({ sources: [], columns: [] }),
      activities: (activity) => ({ ...activity, facts: { ...activity.facts, sqlLiterals: undefined } }),
    }),
    log: {
      head: () => log.head(),
      entries: async (numbers) => (await log.entries(numbers)).map((entry) => entry && withoutLiterals(entry)),
    },
    caches: { rows: createRowCache(), content: createContentCache() },
  };
}

/** Its id changes with its text, since a guess could be tried against the hash of the real one. */
export function withoutLiterals(entry: LogEntry): LogEntry {
  const text = hideInEvent(entry.text);
  return text === entry.text ? entry : rewritten(entry, text);
}
