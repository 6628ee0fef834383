/** A place in a journal of what commits change. */
export interface JournalPlace {
  /** It names one unbroken stretch of commits. Between two stretches, anything may have changed. */
  stretch: string;
  /** Of the commits in that stretch so far that had something to list. */
  count: number;
}

/** A journal's head says up to which revision of the graph it is complete. Each other row has the lists of one commit. */
export type JournalRow = JournalPlace & ({ revision: number } | { lists: Record<string, string[]> });
