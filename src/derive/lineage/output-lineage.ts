import { ColumnSpeller, rootColumn } from "../../model/columns.js";
import type { Key } from "../../model/hash.js";
import type { LineageGap, LineageLogic } from "../../model/lineage.js";
import { sortedUnique } from "../../model/names.js";
import { type DatasetUse, NO_OUTPUT } from "../../model/records.js";
import type { StatedLineage } from "../../model/stated-lineage.js";
import type { SqlAnalysis, SqlOutput } from "../../sql-lineage/types.js";
import { addColumnsOfProducer } from "./added-columns.js";
import { LineageBuilder } from "./lineage-builder.js";
import type { Evidence, ResolvedOutput } from "./resolve.js";
import { addSqlEdges, boundSource } from "./sql-edges.js";
import { addStatedEdges, closesGap } from "./stated-edges.js";

/** One output's lineage while it is put together from the SQL, the facets and a rename. */
export class OutputLineage {
  readonly output: Key;
  readonly use: Partial<DatasetUse>;
  readonly stated: StatedLineage | undefined;
  readonly builder: LineageBuilder;
  /** What the SQL writes to it. */
  readonly written: SqlOutput[];
  /** Its facets speak of columns. */
  readonly statesColumns: boolean;
  /** The datasets that feed it by the SQL. */
  readonly sqlSources = new Set<Key>();
  /** The SQL builds it, and our reading of that has no gap. */
  sqlIsWhole = false;
  readonly #evidence: Evidence;
  readonly #analysis: SqlAnalysis | undefined;
  #logic: LineageLogic | undefined;
  #complete = false;

  constructor(
    output: Key,
    evidence: Evidence,
    analysis: SqlAnalysis | undefined,
    written: SqlOutput[],
    spellerOf: (source: Key) => ColumnSpeller,
  ) {
    const { event, given } = evidence;
    const stated = event.stated.get(output);
    this.output = output;
    this.use = event.outputs.get(output) ?? {};
    this.stated = stated;
    this.written = written;
    this.statesColumns =
      stated !== undefined && (stated.columns.length > 0 || stated.sources.some(({ edges }) => edges.length > 0));
    this.builder = new LineageBuilder(new ColumnSpeller(given.get(output)?.columns.map(({ name }) => name) ?? []), spellerOf);
    this.#evidence = evidence;
    this.#analysis = analysis;
    this.#addSqlAndFacet();
    for (const { datasets } of output === NO_OUTPUT ? [] : (event.jobSources?.get(output) ?? []))
      for (const key of datasets) this.builder.source(key, "EVENT");
    this.#addRename();
    if (event.defines && output !== NO_OUTPUT) {
      for (const column of event.defines.columns) this.builder.column(column);
      this.#complete = true;
    }
  }

  /** A `lineage` facet says all that feeds it. */
  isExplicit(): boolean {
    return this.#evidence.event.explicit === true || this.use.lineage !== undefined;
  }

  /** The run lists it, and neither the SQL nor a facet says what became of it. */
  isUnexplained(): boolean {
    const isSaid = this.builder.hasSources() || this.written.length > 0 || this.statesColumns;
    return !isSaid && !this.#evidence.binding.drops.includes(this.output);
  }

  /** Adds inputs that nothing ties to it. */
  addSources(keys: readonly Key[]): void {
    const { binding } = this.#evidence;
    const read = new Set([...binding.reads.keys()].map((table) => boundSource(binding, table)));
    for (const key of keys) this.builder.source(key, read.has(key) ? "SQL" : "EVENT");
  }

  /** Adds all that the job names in its sources. */
  addNames(): void {
    const { event, binding } = this.#evidence;
    const { builder } = this;
    for (const key of builder.sourceKeys()) if (event.inputs.has(key)) builder.source(key, "EVENT");
    for (const { table, column } of this.#analysis?.namedColumns ?? []) {
      const source = boundSource(binding, table);
      if (source && builder.feeds(source)) builder.name(source, column);
    }
    if (event.test) this.#addAssertions();
  }

  finish(): Omit<ResolvedOutput, "output"> {
    const { event, binding } = this.#evidence;
    const { builder, written } = this;
    for (const key of this.#writtenEarlier()) if (builder.feeds(key)) builder.source(key).staged = true;
    const operations = new Set(written.flatMap((output) => output.operations));
    const onlyCreates = [...operations].every((operation) => operation === "CREATE" || operation === "VIEW");
    const mayExist = written.some((output) => output.mayExist);
    const makes = operations.size > 0 && onlyCreates && (!mayExist || operations.has("VIEW"));
    const isLoad = !!event.engine || operations.has("COPY");
    // An engine lists all its inputs, and reports one write as several runs of which some have none.
    const hidesSources = ({ kind, reach, only }: LineageGap): boolean =>
      (reach === "everything" || (reach === "rows" && !isLoad)) &&
      only !== "downstream" &&
      !(event.engine && (kind === "SQL_NOT_PARSED" || kind === "NO_COLUMN_LINEAGE"));
    const speaks = builder.hasSources() || this.stated?.none === true || event.jobSources?.has(this.output) === true;
    return {
      lineage: builder.build(),
      logic: this.#logic,
      speaks,
      blind: !speaks && builder.gaps.some(hidesSources),
      complete: this.#complete,
      columnSources: this.#columnSources(),
      replaces: operations.has("OVERWRITE") || makes || binding.empties.includes(this.output),
      addsFirst: /^(?:INSERT|MERGE|UPDATE|COPY)$/.test([...operations][0] ?? ""),
      amends: operations.size > 0 && [...operations].every((operation) => operation === "DELETE" || operation === "UPDATE"),
      mayExist,
      partitioned: written.some((output) => output.partitioned),
      view: operations.has("VIEW"),
      // With inputs that its SQL does not explain, the job may have filled the table again by other means.
      dropped: binding.drops.includes(this.output) && (written.some(({ table }) => table !== null) || !builder.hasSources()),
    };
  }

  /** These must not depend on the known columns, since they decide which columns are known. */
  #columnSources(): Key[] {
    const { binding, known } = this.#evidence;
    const starred = (binding.stars ?? [])
      .flatMap(([output, tables]) => (targetOf(output, this.#evidence) === this.output ? tables : []))
      .map((table) => boundSource(binding, table));
    const sources = [...starred, this.use.renamedFrom, binding.reused.find((key) => key === this.output)];
    return sortedUnique(sources.flatMap((key) => (key && known.has(key) ? key : [])));
  }

  #writtenEarlier(): Key[] {
    const outputs = this.#analysis?.outputs ?? [];
    const first = outputs.findIndex((output) => this.written.includes(output));
    return outputs.slice(0, Math.max(0, first)).flatMap(({ table }) => targetOf(table, this.#evidence) ?? []);
  }

  #addSqlAndFacet(): void {
    const { event, binding } = this.#evidence;
    const { builder, written } = this;
    const gaps = this.#analysis ? this.#addSql(this.#analysis) : [];
    const isRead = written.length > 0 && gaps.every(({ kind }) => kind !== "SQL_NOT_PARSED");
    const stated = this.stated && event.onlySql && isRead ? this.#withinSql(this.stated, gaps) : this.stated;
    this.sqlIsWhole = written.length > 0 && gaps.length === 0;
    const starred = written.flatMap((output) => output.starSources).flatMap((table) => binding.reads.get(table) ?? []);
    if (stated) addStatedEdges(builder, stated, binding, { whole: this.sqlIsWhole, starSources: new Set(starred) });
    addColumnsOfProducer(builder, event.addedColumns ?? [], written, binding);
    const table = binding.ambiguousWrites.get(this.output);
    if (table !== undefined) {
      const message = `The table ${table} that the SQL writes matches several of the run's datasets.`;
      gaps.push({ kind: "AMBIGUOUS_NAME", message, reach: "everything", sources: [] });
    }
    if (event.engine && this.statesColumns) return;
    for (const gap of gaps) if (!stated || !closesGap(stated, binding, gap)) builder.gaps.push(gap);
  }

  /** Where the SQL is all that a job does, a column that only its producer's parser finds there, such as `payload#`, is none. */
  #withinSql(stated: StatedLineage, gaps: readonly LineageGap[]): StatedLineage {
    const { binding, known } = this.#evidence;
    const selected = new ColumnSpeller([...this.builder.columns()]);
    const isOpen = this.written.some(({ complete }) => !complete);
    const isWritten = (column: string | null): boolean =>
      column === null || isOpen || selected.find(rootColumn(column)) !== undefined;
    const sources = stated.sources.map((source) => {
      const dataset = binding.statedSources.get(source.key) ?? "";
      const real = new ColumnSpeller(
        [
          ...(known.get(dataset)?.columns.map(({ name }) => name) ?? []),
          ...[...(this.builder.sources().get(dataset)?.edges.values() ?? [])].map(({ from }) => from),
          ...gaps.flatMap(({ sourceColumn }) => sourceColumn ?? []),
        ].map(rootColumn),
      );
      return {
        ...source,
        edges: source.edges.filter(({ from, to }) => real.find(rootColumn(from)) !== undefined && isWritten(to)),
      };
    });
    return { ...stated, sources, columns: stated.columns.filter(isWritten) };
  }

  #addSql(analysis: SqlAnalysis): LineageGap[] {
    const { event, binding, given } = this.#evidence;
    const { written } = this;
    const own = given.get(this.output);
    const { gaps, logic } = addSqlEdges(this.builder, {
      analysis,
      binding,
      written,
      schema: own?.complete ? own.columns : undefined,
      fromEngine: !!event.engine,
      listsInputs: !!event.engine || event.inputs.size > 0 || this.isExplicit(),
      ignoresStars: event.test && this.output === NO_OUTPUT,
    });
    for (const key of this.builder.sourceKeys()) this.sqlSources.add(key);
    if (written.length > 0) this.#logic = logic;
    this.#complete = !event.addsColumns && written.length === 1 && written.every((output) => output.complete);
    return gaps;
  }

  /** A rename overwrites the new name from the old, column for column. */
  #addRename(): void {
    const from = this.use.renamedFrom;
    if (!from || from === this.output) return;
    const schema = this.#evidence.known.get(from);
    this.builder.source(from, "EVENT").copied = schema?.complete ? undefined : true;
    for (const { name } of schema?.columns ?? []) {
      this.builder.edge(from, { from: name, to: name, kind: "DIRECT", subtypes: ["IDENTITY"], origins: ["EVENT"], byStar: true });
    }
    this.builder.gaps.length = 0;
    this.#complete = schema?.complete ?? false;
  }

  #addAssertions(): void {
    for (const [source, { assertions }] of this.#evidence.event.inputs) {
      if (!this.builder.feeds(source)) continue;
      for (const column of (assertions ?? []).flatMap((assertion) => assertion.column ?? [])) {
        this.builder.name(source, column);
        this.builder.edge(source, { from: column, to: null, kind: "INDIRECT", subtypes: [], origins: ["EVENT"] });
      }
    }
  }
}

/** A bare SELECT builds the run's only output, unless another statement writes that. */
export function targetOf(table: string | null, { event, binding }: Evidence): Key | undefined {
  const writesNothing = event.outputs.size === 0 && binding.writes.size === 0;
  if (writesNothing) return NO_OUTPUT;
  if (table !== null) return binding.writes.get(table);
  const [only, another] = event.outputs.keys();
  return another || [...binding.writes.values()].includes(only ?? "") ? undefined : only;
}
