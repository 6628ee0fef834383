import type { Change } from "../../graph/store/store.js";
import { BY_JOB } from "../../model/costs.js";
import type { JournalPlace } from "../../model/reshapes.js";
import { TIME_LENGTH } from "../../model/stamp.js";
import { RESHAPES, RUNS } from "./journal.js";
import type { Reshaping } from "./shapes.js";

/** Gives the journals' rows for each of a leader's commits, in their order. */
export class JournalWriter {
  #places: { reshapes?: JournalPlace; runs?: JournalPlace } = {};

  /** For when the graph may have changed in a way that it was not told of. */
  endStretch(): void {
    this.#places = {};
  }

  rowsFor(revision: number, changes: readonly Change[], { records, flows, strays, unsettled }: Reshaping): Change[] {
    const [touched, jobs, costDays] = [new Set<string>(), new Set<string>(), new Set<string>()];
    for (const { table, group, order } of changes) {
      if (table === "touches" || table === "fillings") touched.add(group);
      else if (table === "jobs") jobs.add(group);
      else if (table === "costs" && group === BY_JOB) costDays.add(order.slice(0, TIME_LENGTH));
      // How far a history is imported decides which of its queries still run.
      else if (table === "readSources") this.#places.reshapes = undefined;
    }
    const reshapes = RESHAPES.entry(this.#places.reshapes, revision, {
      datasets: records.map(({ key }) => key),
      outputs: [...new Set([...[...flows, ...strays].map(({ output }) => output), ...unsettled])],
    });
    const runs = RUNS.entry(this.#places.runs, revision, { touched: [...touched], jobs: [...jobs], costDays: [...costDays] });
    this.#places = { reshapes: reshapes.place, runs: runs.place };
    return [...reshapes.rows, ...runs.rows];
  }
}
