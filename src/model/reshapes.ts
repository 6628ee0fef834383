import type { Key } from "./hash.js";

/** What one commit changed, other than by a run that went as the last did. */
export interface Reshape {
  /** Their names, columns, owners, tags or kinds. */
  datasets: Key[];
  /** What they are built from. */
  outputs: Key[];
}

/** A place in the journal of reshapes. */
export interface JournalPlace {
  /** It names one unbroken stretch of commits. Between two stretches, anything may have changed. */
  stretch: string;
  /** Of the reshapes in that stretch so far. */
  count: number;
}

/** The journal's head says up to which revision of the graph it is complete. */
export type JournalRow = JournalPlace & ({ revision: number } | Reshape);
