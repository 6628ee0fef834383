import type { Turns } from "./attempts.js";
import type { Claimed, RunClaim } from "./claims.js";
import type { ColumnIdFields } from "./column-ids.js";
import type { ConsumerKind } from "./dataset-kinds.js";
import type { DbtPromises } from "./dbt-promises.js";
import type { Voice } from "./environments.js";
import type { Key } from "./hash.js";
import type { Layers } from "./layers.js";
import type { Name } from "./names.js";
import type { Observed, ObservedFacts, QueryUsers } from "./observed.js";
import type { Sender } from "./sender.js";
import type { SqlFacts } from "./sql-facts.js";
import type { Stamp, Stamped } from "./stamp.js";
import type { JobInputs } from "./stated-lineage.js";
import type { KeyFields } from "./table-keys.js";
import type { TagFields } from "./tags.js";
import type { Micros } from "./time.js";

export interface Column {
  /** A nested field is its dotted path. */
  name: string;
  type?: string;
  description?: string;
  /** The description is a catalog's, which yields to any other. */
  fromCatalog?: true;
}

/** What holds for a dataset from `order` until the next state. */
export interface DatasetState extends SchemaState {
  order: string;
  /** The run, or other activity, that brought it. */
  activity: Key;
}

/** A dataset's columns and life. */
export interface SchemaState {
  /** In `columnLists`. */
  columns: Key;
  /** No column is missing from the list. */
  complete: boolean;
  /** Only an unfinished or failed run backs it. */
  provisional?: true;
  /** A run that wrote it gave the types, so a reader's words for them change nothing. */
  typedByWriter?: true;
  dropped?: true;
  /** With `dropped`: dbt only stopped building it, so its rows are still in the warehouse. */
  abandoned?: true;
}

/** From a `dataQualityMetrics` facet. */
export interface QualityMetrics {
  rowCount?: number;
  columns: [column: string, nulls: number | null, distinct: number | null, values: number | null][];
}

/** Facets that last until they are replaced. */
export interface Description extends TagFields, KeyFields, ColumnIdFields {
  owners: string[];
  description: string;
  /** From the `datasetType` and `dataSource` facets, when they give one. */
  kind: ConsumerKind;
  url: string;
  /** It is a model that is no longer in use. */
  archived: true;
  /** A job of its own name and of the type REPORT builds it. */
  report: true;
  /** Those that its writer adds, for runs that do not say. */
  addedColumns: AddedColumn[];
  dbtPromises: DbtPromises;
  quality: QualityMetrics;
  /** It took this name in place of another. The newest such name is canonical. */
  retitled: true;
  /** An import gave all its dbt project's owners, descriptions and tags. */
  imported: true;
  /** dbt's events give this name to a source whose table has another. */
  standsFor: Key;
  /** Under `facet:NAME`, the log entry that holds that facet. */
  [facet: `facet:${string}`]: number;
}

export interface Described {
  /** What `about` is made from, once a person or a dbt project has spoken. */
  layers?: Layers;
  /** When each facet, each list of tags and an import first came. */
  facetsSince?: Record<string, Stamp>;
}

/** One name of a dataset. The canonical name's record also holds what belongs to the whole dataset. */
export interface DatasetRecord extends Name, Described, Claimed {
  /** No event has this name; it was put together from SQL. */
  guessed?: true;
  /** Only limited senders that do not write it have spelled it. */
  hearsay?: true;
  /** A symlink calls it a table. */
  table?: true;
  /** Names that symlinks tie to this one. */
  links: Key[];
  /** Names that people joined to this one (true) or parted from it (false). */
  joins: Stamped<Record<Key, boolean>>;
  /** The corrections that `joins` is made from. */
  joinings?: Record<Stamp, Record<Key, boolean>>;
  /** The canonical name, and in its own record all the others after it. */
  members: Key[];
  about: Stamped<Description>;
  /** Some activity touches the dataset under this, its canonical, name. */
  exists: boolean;
  history: DatasetState[];
  /** Its history without the columns that came round its own cycle. Left out when that is the same. */
  independentHistory?: DatasetState[];
  /** Each other dataset whose columns are copied to this one, with the order of the first touch that does so. */
  copies?: Record<Key, string>;
  /** The least of the datasets that copy each other's columns in a cycle, when this is one of them. */
  cycle?: Key;
  /** No run that writes it took longer. */
  longestWrite: Micros;
  /** When it or a column was first tagged as personal data, by `tagPlace`. */
  firstTagged?: Record<string, Stamp>;
  /** The one job that has ever written it, or true once there are several. */
  writer?: Key | true;
  /** The keys under which `tagIndex` lists it. */
  tagKeys?: string[];
  /** A digest of what its listing and search text were made from. */
  indexed?: Key;
}

/** A job that runs before or after another. */
export interface JobDependency extends Name {
  /** The later of the two runs even if the earlier fails. */
  always?: true;
}

export interface JobDescription extends Description, QueryUsers {
  type: string;
  integration: string;
  /** From the newest `jobDependencies` facet of its runs. */
  dependencies: { upstream: JobDependency[]; downstream: JobDependency[] };
}

export interface JobRecord extends Name, Described {
  about: Stamped<JobDescription>;
  /** When a person retired it, and when an event last named it. */
  retiredAt?: Stamp;
  seenAt?: Stamp;
  /** A digest of what its listing and search text were made from. */
  indexed?: Key;
}

export type RunState = "RUNNING" | "COMPLETED" | "FAILED" | "ABORTED" | "UNKNOWN";
export type Lifecycle = "CREATE" | "ALTER" | "OVERWRITE" | "TRUNCATE" | "RENAME" | "DROP";

export interface Assertion {
  assertion: string;
  success: boolean;
  column?: string;
  /** The test's own name, and what its failure means, such as `warn`. */
  name?: string;
  severity?: string;
}

/** A column that a producer adds to those that the SQL selects, as a dbt snapshot adds `dbt_valid_from`. */
export interface AddedColumn {
  name: string;
  /** The selected columns that give it its value. */
  from: string[];
  /** Those whose changes decide it, as `check_cols` do. */
  decidedBy: string[] | "all";
}

/** What a CREATE TABLE with no query gives. `table` is as the SQL spells it, without quotes. */
export interface TableDefinition {
  table: string;
  columns: string[];
}

/** Under `unread:WHAT`, something that bears lineage and could not be read, such as `the columnLineage facet`. */
export type Unread = Record<`unread:${string}`, true>;

export interface Volume {
  rowCount?: number;
  bytes?: number;
}

/** What the events of one activity say about one of its datasets. */
export interface DatasetUse extends Unread {
  exactTypes: true;
  /** In `columnLists`. Columns that are only `documented` need not exist. */
  schema: { columns: Key; partial?: true; documented?: true };
  /** Some event deleted its schema. That stands while `schema` has no value. */
  schemaDeleted: true;
  /** In `statedLineages`: from `columnLineage`, and from the `lineage` facet. */
  columnLineage: Key;
  lineage: Key;
  lifecycle: Lifecycle;
  renamedFrom: Key;
  partitioned: true;
  view: true;
  version: string;
  rowCount: number;
  bytes: number;
  /** Under `volume:PARTITION`, the counts of one partition. `mergedEventOf` adds them up. */
  [partition: `volume:${string}`]: Volume;
  assertions: Assertion[];
  /** An event gave its name and nothing else. The stamp lets an audit cite that event. */
  named: true;
  /** From a limited sender: its claim on this name, and on the one that it renames. */
  claim: Key;
  renameClaim: Key;
  /** From a limited sender: the names that its symlinks give. */
  alsoCalled: Key[];
  /** Set by `believedUses`. What it says of the dataset holds for this activity alone, or its rename drops nothing. */
  hearsay: true;
  keepsOldName: true;
}

/** The dbt exposures that show one dataset, each a dataset with a job of its own. */
export interface ExposureMentions {
  /** From `mentionsKey`. */
  key: Key;
  source: Key;
  exposures: { dataset: Key; job: Key }[];
}

export interface ActivityFacts extends SqlFacts, ObservedFacts, Unread {
  job: Key;
  /** The producer is a query engine, so its inputs and column lineage are authoritative. */
  engine: "spark" | "hive" | "trino";
  /** Its SQL is all that the job does, so an input that the SQL does not read gives it no data. */
  onlySql: true;
  /** The producer gives the output more columns than the SQL selects. */
  addsColumns: true;
  /** Those columns, where an event tells how they are made. */
  addedColumns: AddedColumn[];
  mode: "batch" | "streaming" | "test";
  parent: Key;
  root: Key;
  principal: string;
  /** A job's `lineage` facet: each output with its key in `statedLineages`, and what feeds each job that it has an entry for. */
  jobLineage: { outputs: [Key, Key][]; jobs: JobInputs[] };
  /** The producer could not work out all its lineage. With `inSql`, all that it failed on is part of the job's SQL. */
  extractionError: { message: string; inSql?: true };
  /** From the `test` facet, which ties them to no dataset. */
  tests: Assertion[];
  exposures: ExposureMentions[];
  voice: Voice;
  /** It is an import's, and not what dbt ran. */
  imported: "whole" | "incremental";
  /** It is a dbt hook, of this row of `dbtInvocations`. */
  hook: { invocation: Key; nodeRun?: Key; defines?: TableDefinition };
  /** A person or an import ended all the job's lineage. */
  retires: true;
  /** Its DROP is an import's, which leaves the table in the warehouse. */
  abandons: true;
  /** Under `sentBy:SENDER`, each who sent one of its events. */
  [sender: `sentBy:${string}`]: true;
  /** The sender of its parent, if that is limited in jobs, and of its SQL, if that is limited in datasets. */
  parentNamedBy: Sender;
  sqlSentBy: Sender;
  /** Its sender is a reader too, and sees only the datasets of these patterns. */
  senderSees: string[];
}

/** A run, or a single JobEvent or DatasetEvent, as the union of its events. */
export interface Activity {
  kind: "run" | "job" | "dataset";
  /** As the producer sent it. */
  runId?: string;
  first: Stamp;
  last: Stamp;
  /** The first attempt of a run id keeps these for all its attempts. */
  turns?: Turns;
  /** It keeps these too, once a sender that is limited in jobs has used the id. */
  runClaims?: Record<Key, RunClaim>;
  /** The key of its run id, when it is a later attempt. */
  attemptOf?: Key;
  /** The earliest START. */
  start?: Stamp;
  /** The terminal event that counts. */
  end?: [Stamp, RunState];
  running?: true;
  facts: Stamped<ActivityFacts>;
  inputs: Record<Key, Stamped<DatasetUse>>;
  outputs: Record<Key, Stamped<DatasetUse>>;
  /** The rows last derived from it, each as `table|group|order`. */
  derived: string[];
}

/** One activity's reading or writing of one dataset. */
export interface Touch {
  activity: Key;
  /** A dataset is described by a DatasetEvent, and retired by a person or by a rename. */
  role: "read" | "write" | "describe" | "retire";
  job?: Key;
  /** Left out for what is no run. */
  state?: RunState;
  /** For a write, when its run started. */
  startedAt?: Micros;
  /** In `lineages`: for a read, all that use the dataset; for a write, its own. */
  lineages?: Key[];
  rowCount?: number;
  bytes?: number;
  assertions?: Assertion[];
  observation?: Observation;
  /** How its SQL spells the dataset, when no event names it. The earliest is shown. */
  guess?: Name;
}

/** What an activity shows of a dataset's columns and life. */
export interface Observation {
  /** In `columnLists`. */
  columns?: Key;
  /** `full` replaces the columns, `whole` adds to them and says that none is missing, and `partial` only adds. */
  extent?: "full" | "whole" | "partial";
  /** It adds no column to a list that is complete. */
  documented?: true;
  /** These are its columns if it was dropped, or none are known in full. Else it is as `documented`. */
  unlessThere?: true;
  /** What ALTER TABLE then did: a column is renamed, dropped or added. One with neither name leaves the list in doubt. */
  edits?: { from?: string; to?: string }[];
  /** The schema was deleted, so the columns known before count for nothing. */
  forgets?: true;
  provisional?: true;
  typedByWriter?: true;
  dropped?: boolean;
  abandoned?: true;
  /** The datasets whose lists of columns decided these. It may be among them itself. */
  copies?: Key[];
  /** With `copies`, what the event's own schema shows, where that is less. */
  stated?: Pick<Observation, "columns" | "extent">;
}

/** What one activity says about one output of its job. */
export interface Statement {
  activity: Key;
  job: Key;
  /** In `lineages`. */
  lineage: Key;
  /** In `logics`. */
  logic?: Key;
  /** When it takes effect: a batch run's end, a streaming run's start, a declaration's time. */
  stamp: Stamp;
  startedAt: Micros;
  /** Its newest event. */
  confirmedAt: Micros;
  parent?: Key;
  /** It is no run. */
  declared?: true;
  /** It comes from the artifacts of a dbt project. */
  imported?: true;
  observed?: Observed;
  /** No later event will confirm it while it stays as it is. */
  standing?: true;
  streaming?: true;
  view?: true;
  /** It replaced the whole dataset, and `overwrites` adds that it names sources. */
  replaces?: true;
  overwrites?: true;
  /** Its SQL only deletes or updates rows, which came there by another statement. */
  amends?: true;
  /** Its job builds the dataset anew, though perhaps a part at a time: a dbt node, or Spark in overwrite mode. */
  rebuilds?: true;
  /** The key of its run id, when it is a later attempt. */
  attemptOf?: Key;
  /** It names no source, but has a gap that may hide some. */
  blind?: true;
  /** Of `NO_OUTPUT`: the activity has outputs too, and these are the inputs that feed none of them. */
  leftover?: true;
  /** It is hearsay about this job's output, and counts only where that job has not said as much, nor anything since. */
  yieldsTo?: Key;
}

/** A JobEvent's outputs, by dataset. Null says nothing of that output; one that is left out ends. */
export type Declaration = Record<Key, Statement | null>;

/** The statements of a job and output that hold together at some time. */
export interface EffectiveLineage {
  statements: Statement[];
  provisional: boolean;
}

/** A job and one of its outputs. A job that only reads has the output `NO_OUTPUT`. */
export interface Flow {
  job: Key;
  output: Key;
  /** What holds today. */
  head: EffectiveLineage | null;
  /** Nothing about it is dated later, so `head` also answers for any later time. */
  settledAt: Stamp;
}

export const NO_OUTPUT: Key = "none";

/** The job of lineage that a DatasetEvent states. */
export const NO_JOB_PREFIX = "none:";

/** A run, as its parent and its root see it. */
export interface Child {
  activity: Key;
  attemptOf?: Key;
  /** The outputs for which it names sources. */
  claims: Key[];
  /** Who says that it is a child, if that sender is limited in jobs. */
  namedBy?: Sender;
  /** By output, once it has completed. */
  statements: Record<Key, Statement>;
}
