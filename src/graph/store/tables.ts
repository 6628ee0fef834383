import type { ApiKey, TrailEntry } from "../../model/access.js";
import type { CorrectionRecord } from "../../model/corrections.js";
import type { Charge } from "../../model/costs.js";
import type { DbtPlaces, Invocation, Member } from "../../model/dbt-places.js";
import type { DeedRow } from "../../model/deeds.js";
import type { Clearing, Deposit, Filling } from "../../model/deposits.js";
import type { Digests } from "../../model/digests.js";
import type { EnvironmentRecord } from "../../model/environments.js";
import type { Key } from "../../model/hash.js";
import type { Incident, PrincipalRun } from "../../model/incidents.js";
import type { Lineage, LineageLogic } from "../../model/lineage.js";
import type { ChannelName, ChannelState, Delivery } from "../../model/messages.js";
import type { Name } from "../../model/names.js";
import type { NamingRules } from "../../model/naming.js";
import type { ImportedItem, ReadSource } from "../../model/observed.js";
import type {
  Activity,
  Child,
  Column,
  DatasetRecord,
  Declaration,
  Flow,
  JobRecord,
  RunState,
  Statement,
  Touch,
} from "../../model/records.js";
import type { JournalRow } from "../../model/reshapes.js";
import type { Ruling } from "../../model/rulings.js";
import type { Session } from "../../model/sign-in.js";
import type { JobFeed, StatedLineage } from "../../model/stated-lineage.js";
import type { Micros } from "../../model/time.js";
import type { FollowUpWork, Work } from "../work.js";

/** Tables that hold what was accepted. Nothing can bring them back. */
interface KeptTables {
  /** One group, `all`, ordered by the number of each block's last entry. */
  logBlocks: LogBlock;
  /** By the start of an entry's id: its number. */
  logIndex: number;
  /** One row, `all`: how many entries there are, and the hash chain after the last. */
  logHead: { size: number; chain: string };
  /** By the start of an event's hash: who has sent it, so that a repeat is not stored. True once it is erased. */
  sentEvents: Key[] | true;
  /** One group, `all`, ordered by the start of their entries' ids: the log's withdrawals and erasures. */
  rulings: Ruling;
  /** One group, `all`: what is still to be removed from the store, each with when that was asked for. */
  removals: number;
  /** One row, `all`: the secret with which intake seals what it writes to Kafka. */
  seal: string;
  /** One group, `all`, ordered by id. */
  deadLetters: DeadLetter;
  /** Two rows: the progress, and the storage format of the derived rows. */
  progress: Progress | { format: number };
  /** By storage format, ordered by seat: the address of each worker, and until when it counts as alive. */
  leases: { holder: string; until: number };
  /** One group, `all`, ordered by id. */
  apiKeys: ApiKey;
  /** One group, `all`, ordered by expiry and the hash of the secret. */
  sessions: Session;
  /** By kind, ordered by time. */
  trail: TrailEntry;
  /** One group, `all`, ordered by channel, stage and time: messages that are not delivered; see `features/channels/rows.ts`. */
  outbox: Delivery;
  /** One group, `all`, ordered by id: when a message, or the last one that follows it, was posted. */
  postedMessages: Micros;
  /** One group, `all`, ordered by channel, and by the process that defines it. */
  channelNames: ChannelName;
  /** One group, `all`, ordered by channel. */
  channelStates: ChannelState;
  /** The open ones by id, and the resolved ones by time; see `features/incidents/rows.ts`. */
  incidents: Incident;
  /** By id, when each incident was resolved; and when a log was last restored. */
  incidentTimes: Micros;
  /** What the last commits changed beyond ordinary runs, for those who keep results across revisions; see `features/reshapes/`. */
  reshapes: JournalRow;
}

/** Tables whose rows are stored under the hash of their content, and never change. */
interface ContentTables {
  columnLists: Column[];
  sqlTexts: { template: string; dialect?: string };
  statedLineages: StatedLineage;
  lineages: Lineage;
  logics: LineageLogic;
}

/** Tables that a rebuild derives from the log again. Unless a comment says more, the group is the record's key. */
interface DerivedTables {
  datasets: DatasetRecord;
  jobs: JobRecord;
  /** By the key of another name under which a job was sent: the job. Ordered by job, each dbt job that has that name. */
  jobAliases: Key;
  /** By the key of a dataset's name, ordered by job: the names of each job whose events list it as written. */
  listedWriters: Name[];
  activities: Activity;
  /** By activity, ordered by stamp: the number of a log entry. */
  activityEvents: number;
  /** One group, ordered by stamp: the activities that are no run. */
  loneEvents: Key;
  /** By job, ordered by stamp: its JobEvents. */
  jobEvents: Key;
  /** By job, ordered by job: each job whose `jobDependencies` facet has ever named it. */
  jobNeighbors: true;
  /** The jobs that a `lineage` facet has ever named as a source. */
  feedingJobs: true;
  /** By job, and by job and run, ordered by stamp: what feeds it. */
  jobInputs: JobFeed;
  /** By job, and again in the groups of `listings.ts`, ordered by start. */
  jobRuns: { activity: Key; state: RunState };
  /** By parent or root run, ordered by job and stamp. */
  children: Child;
  /** By dataset, ordered by stamp and role. `job-sources.ts` keeps here too who took their sources from a job. */
  touches: Touch;
  /** By output and job, ordered by stamp: completed and streaming runs that name sources. */
  statements: Statement;
  /** The same for failed and unfinished runs. */
  attempts: Statement;
  /** The same for completed runs that name no source. */
  bareWrites: Statement;
  /** The same for failed and unfinished runs that say they wrote rows. */
  partialWrites: Statement;
  /** The same for completed runs that retention has purged, so that they can still be counted. */
  purgedWrites: true;
  /** By job, ordered by stamp. */
  declarations: Declaration;
  /** By dataset, ordered by stamp: when a run that replaced it started. */
  overwrites: number;
  /** By output, job and lineage, ordered by start: what put rows there. */
  deposits: Deposit;
  /** By output, ordered by job and lineage: every group that `deposits` has ever had. */
  fillings: Filling;
  /** By dataset, ordered by stamp. */
  clearings: Clearing;
  /** By dataset and version, ordered by stamp. */
  versionedWrites: Statement;
  /** By output, ordered by job. */
  flows: Flow;
  /** By job, ordered by output. */
  jobFlows: true;
  /** By source, ordered by output and job: every flow that has ever read it. With no output, any of the job's may have. */
  readers: { job: Key; output?: Key };
  /** By the address of a worker: tasks and results that wait for it; see `derive/crew/post.ts`. */
  parcels: string;
  /** In the groups of `model/corrections.ts`, ordered by stamp and by id. */
  corrections: CorrectionRecord;
  /** In the groups of `model/deeds.ts`. */
  deeds: DeedRow;
  /** One row, `all`. */
  digests: Digests;
  /** One row, `all`. */
  environments: EnvironmentRecord;
  dbtProjects: DbtPlaces;
  dbtInvocations: Invocation;
  /** By dbt project, ordered by place, role and key. */
  dbtMembers: Member;
  /** By source and the sender's limits, ordered by the key of an id. */
  importedItems: ImportedItem;
  /** What runs are charged, and the sums of each day, in the groups of `model/costs.ts`. */
  costs: Charge;
  /** By namespace, ordered by the key of a name. */
  readSources: ReadSource;
  /** Which run sent which query of a history; see `derive/imports/joined-queries.ts`. */
  queryLinks: Key;
  /** One group, ordered by start. */
  principalRuns: PrincipalRun;
  /** Sorted lists of datasets, jobs and namespaces; see `listings.ts`. */
  listings: Key;
  /** The datasets that have each tag of their own, and those with a column that suggests one; see `listings.ts`. */
  tagIndex: { dataset: Key; tagKey?: string };
  /** By `d` or `j` and a key: lower-case words of letters and digits, and those of `search-marks.ts`, with a space between them. */
  searchTexts: string;
}

export interface Tables extends KeptTables, ContentTables, DerivedTables {}

export type TableName = keyof Tables;
export type ContentTable = keyof ContentTables;

const KINDS: { [T in TableName]: T extends keyof KeptTables ? "kept" : T extends ContentTable ? "content" : "derived" } = {
  logBlocks: "kept",
  logIndex: "kept",
  logHead: "kept",
  sentEvents: "kept",
  rulings: "kept",
  removals: "kept",
  seal: "kept",
  deadLetters: "kept",
  progress: "kept",
  leases: "kept",
  apiKeys: "kept",
  sessions: "kept",
  trail: "kept",
  outbox: "kept",
  postedMessages: "kept",
  channelNames: "kept",
  channelStates: "kept",
  incidents: "kept",
  incidentTimes: "kept",
  reshapes: "kept",
  columnLists: "content",
  sqlTexts: "content",
  statedLineages: "content",
  lineages: "content",
  logics: "content",
  datasets: "derived",
  jobs: "derived",
  jobAliases: "derived",
  listedWriters: "derived",
  activities: "derived",
  activityEvents: "derived",
  loneEvents: "derived",
  jobEvents: "derived",
  jobNeighbors: "derived",
  feedingJobs: "derived",
  jobInputs: "derived",
  jobRuns: "derived",
  children: "derived",
  touches: "derived",
  statements: "derived",
  attempts: "derived",
  bareWrites: "derived",
  partialWrites: "derived",
  purgedWrites: "derived",
  declarations: "derived",
  overwrites: "derived",
  deposits: "derived",
  fillings: "derived",
  clearings: "derived",
  versionedWrites: "derived",
  flows: "derived",
  jobFlows: "derived",
  readers: "derived",
  parcels: "derived",
  corrections: "derived",
  deeds: "derived",
  digests: "derived",
  environments: "derived",
  dbtProjects: "derived",
  dbtInvocations: "derived",
  dbtMembers: "derived",
  importedItems: "derived",
  costs: "derived",
  readSources: "derived",
  queryLinks: "derived",
  principalRuns: "derived",
  listings: "derived",
  tagIndex: "derived",
  searchTexts: "derived",
};

export const TABLE_NAMES = Object.keys(KINDS) as TableName[];
export const CONTENT_TABLES = TABLE_NAMES.filter((table) => KINDS[table] === "content") as ContentTable[];
export function isDerived(table: TableName): boolean {
  return KINDS[table] === "derived";
}

export const REBUILT_TABLES: TableName[] = TABLE_NAMES.filter((table) => KINDS[table] !== "kept");

/** Consecutive entries of the log, compressed together. */
export interface LogBlock {
  /** The number of its first entry. Entries count from 1. */
  first: number;
  /** Each entry's SHA-256, in hex. */
  ids: string[];
  /** The hash chain after its last entry. */
  chain: string;
  /** The entries' texts, packed by `log.ts`, in base64. Empty where `texts` has them. */
  packed: string;
  /** For a store that packs them itself. Null stands for a text that it has lost. */
  texts?: (string | null)[];
}

export interface DeadLetter {
  reason: string;
  at: number;
  /** What could not be read, with secrets redacted. */
  text?: string;
  /** The Kafka topic that `text` came from. */
  topic?: string;
  /** The log entry that could not be applied. */
  entry?: number;
  /** Follow-up work that kept stopping the worker. It is passed over for as long as this letter stands. */
  work?: FollowUpWork;
}

/** How far the graph has followed the log, and the work that is left over. */
export interface Progress {
  /** The number of the last entry folded in. */
  cursor: number;
  naming: NamingRules;
  /** A rebuild was asked for, and the derived tables are still to be emptied. */
  clearing?: true;
  /** While a rebuild is under way, the size of the log when it began. */
  rebuildTo?: number;
  /** Batches of work that may stop the worker, to be tried one by one before all else. Their entries lie behind the cursor. */
  suspects?: Work[][];
  /** How often the first of them, a single item, has failed. */
  failures?: number;
  /** The latest horizon of any purge receipt folded in. */
  purgedBefore?: Micros;
  agenda: Agenda;
}

export interface Agenda {
  activities: Key[];
  flows: [job: Key, output: Key][];
  /** Jobs whose declarations changed. */
  jobs: Key[];
  /** Datasets whose touches changed between two orders, both included. */
  histories: [dataset: Key, from: string, to: string][];
  /** Datasets whose activities between two orders are to be derived again. */
  rescans: [dataset: Key, from: string, to: string][];
}
