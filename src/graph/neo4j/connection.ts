import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import neo4j, { type BookmarkManager, type Config, type Driver, type ManagedTransaction, type Session } from "neo4j-driver";
import { messageOf } from "../store/adapter-support.js";
import { isBadValue, StoreError, StoreRefusal } from "../store/store.js";
import { gatherSocketWrites, withoutStacks } from "./repairs.js";
import { type Labels, NewerFormatError, setUp } from "./schema.js";

gatherSocketWrites();

export interface Neo4jOptions {
  /** `bolt://` or `neo4j://`, with `+s` for TLS. */
  url: string;
  /** `neo4j` when only a password is given. */
  user?: string;
  password?: string;
  database?: string;
  /** Turns TLS on, and trusts the certificates in this PEM file instead of the system's. */
  caFile?: string;
  /** Put before every label, so that several graphs share one database. */
  labelPrefix?: string;
}

/** Runs one statement and gives the first field of each record. */
export type Run = <Field>(cypher: string, parameters?: Record<string, unknown>) => Promise<Field[]>;

/** One driver, and the calls that wait on it. A link that stops answering is dropped whole. */
interface Link {
  driver: Driver;
  /** With these, a new leader answers only once it has what this process has written or seen. */
  bookmarks?: BookmarkManager;
  ready?: Promise<void>;
  /** How to end each call, and the parameters that it has sent. */
  waiting: Map<(reason: Error) => void, unknown[]>;
}

const TICK_MS = 500;
const PING_AFTER_TICKS = 2;
const SILENT_AFTER_TICKS = 10;
/** Neo4j answers no ping while it unpacks a large message, so each of these that it was sent earns it one more tick. */
const CHARACTERS_PER_TICK = 2 ** 19;
const SET_UP_RETRY_MS = 1000;
const WRITE_TIMEOUT_MS = 30_000;
/** A timeout that has struck is doubled for this long, since small commits pass while a large one is worked out again. */
const DOUBLED_FOR_MS = 600_000;
const ATTEMPTS = 10;
/** How long the driver goes on trying while a cluster chooses a leader. */
const ELECTION_MS = 10_000;

/** Races with other transactions, after which nothing was written. */
const LOST_A_RACE = /DeadlockDetected|EntityNotFound|EquivalentSchemaRuleAlreadyExists|Transaction\.Outdated/;
const OUT_OF_MEMORY = /OutOfMemory|MemoryLimit/;
const BAD_VALUE = /Statement\.(?:Type|Argument|Arithmetic)Error/;
/** A smaller commit that finds no memory is crowded out by others, and will pass later. */
const LARGE_COMMIT_CHARACTERS = 2 ** 20;

/** Rolls a managed transaction back, and keeps the driver from running it again. Its cause is the failure, if there was one. */
class Abandoned extends Error {}

/** Reaches Neo4j: sets the graph up once it answers, and turns every failure, silence too, into a StoreError. */
export class Connection {
  /** Labels on which a constraint stood when the graph was last set up. */
  constrained: ReadonlySet<string> = new Set();
  private readonly where: string;
  private readonly newDriver: () => Driver;
  private readonly watchdog: NodeJS.Timeout;
  private link: Link | undefined;
  private quietTicks = 0;
  private struck = { timeoutMs: 0, at: -Infinity };
  private closed = false;

  private constructor(
    private readonly options: Neo4jOptions,
    private readonly labels: Labels,
  ) {
    const { url, config } = addressOf(options);
    const { user = "neo4j", password } = options;
    this.where = `Neo4j at ${options.url}`;
    this.newDriver = (): Driver =>
      neo4j.driver(url, password === undefined ? undefined : neo4j.auth.basic(user, password), config);
    this.watchdog = setInterval(() => this.tick(), TICK_MS).unref();
  }

  /** Succeeds while the server is down. */
  static async open(options: Neo4jOptions, labels: Labels): Promise<Connection> {
    const connection = new Connection(options, labels);
    try {
      await connection.call(async () => {});
    } catch (error) {
      if (error instanceof Error && error.cause instanceof NewerFormatError) {
        await connection.close();
        throw error.cause;
      }
      void connection.setUpWhenReachable();
    }
    return connection;
  }

  /** One statement that commits by itself, and is safe to repeat. It takes one round trip, where a managed transaction takes three. */
  readonly run: Run = <Field>(cypher: string, parameters?: Record<string, unknown>) =>
    this.call((session) =>
      runnerOf(session)<Field>(cypher, parameters).catch((error) => {
        if (!lostItsLeader(error)) throw error;
        return managed(session, WRITE_TIMEOUT_MS, (run) => run<Field>(cypher, parameters));
      }),
    );

  /** `work` may run more than once. Its writes are kept only if it gives true. */
  transact(work: (run: Run) => Promise<boolean>): Promise<boolean> {
    return this.call(async (session, sent) => {
      const started = performance.now();
      const timeoutMs = started - this.struck.at < DOUBLED_FOR_MS ? 2 * this.struck.timeoutMs : WRITE_TIMEOUT_MS;
      let mayHaveCommitted = false;
      try {
        // The timeout frees the locks of a writer that froze. It grows when it strikes, so that a large commit still passes.
        await managed(session, timeoutMs, async (run) => {
          sent.length = 0;
          const keep = await work((cypher, parameters) => {
            sent.push(parameters);
            return run(cypher, parameters);
          });
          // The writer that got there first may be our own last attempt, and false would say that nothing was written.
          if (!keep && mayHaveCommitted) throw new Error("A commit was cut off, and may have been kept.");
          if (!keep) throw new Abandoned();
          mayHaveCommitted = true;
        });
        return true;
      } catch (error) {
        if (error instanceof Abandoned) return false;
        if (performance.now() - started >= timeoutMs) this.struck = { timeoutMs, at: performance.now() };
        if (!isRefusal(error, sent)) throw error;
        throw new StoreRefusal(`${this.where} cannot take a row or a commit: ${messageOf(error)}`, { cause: error });
      }
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    clearInterval(this.watchdog);
    await this.drop(new Error("The store is closed."));
  }

  private async call<Result>(work: (session: Session, sent: unknown[]) => Promise<Result>): Promise<Result> {
    if (this.closed) throw new StoreError("The store is closed.");
    this.link ??= { driver: this.newDriver(), waiting: new Map() };
    const link = this.link;
    try {
      return await new Promise<Result>((resolve, reject) => {
        const sent: unknown[] = [];
        link.waiting.set(reject, sent);
        this.whenSetUp(link)
          .then(() => this.inSession(link, (session) => work(session, sent)))
          .then(resolve, reject)
          .finally(() => link.waiting.delete(reject));
      });
    } catch (cause) {
      if (cause instanceof StoreRefusal) throw cause;
      // The server that comes back may be an empty one, or a restored one. And a constraint may be new.
      if (isUnreachable(cause) || /ConstraintValidationFailed|Bookmark/.test(codeOf(cause))) link.ready = undefined;
      throw new StoreError(this.explain(cause), { cause });
    }
  }

  private whenSetUp(link: Link): Promise<void> {
    // A restored server would never reach the bookmarks of the one that it replaces.
    if (!link.ready) link.bookmarks = neo4j.bookmarkManager();
    link.ready ??= this.inSession(link, async (session) => {
      this.constrained = await setUp(session, this.labels, this.where);
    }).catch((error) => {
      link.ready = undefined;
      throw error;
    });
    return link.ready;
  }

  /** Reads go to the leader too, so that they see every commit. */
  private async inSession<Result>(link: Link, work: (session: Session) => Promise<Result>): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      const session = link.driver.session({ database: this.options.database, fetchSize: -1, bookmarkManager: link.bookmarks });
      try {
        const result = await work(session);
        this.quietTicks = 0;
        return result;
      } catch (error) {
        if (attempt === ATTEMPTS || link !== this.link || !LOST_A_RACE.test(codeOf(error))) throw error;
      } finally {
        await session.close().catch(() => {});
      }
      await sleep(Math.random() * 50 * attempt);
    }
  }

  private async setUpWhenReachable(): Promise<void> {
    while (!this.closed) {
      await sleep(SET_UP_RETRY_MS, undefined, { ref: false });
      try {
        return await this.call(async () => {});
      } catch {
        // Every call of the store reports the same failure to someone who can act on it.
      }
    }
  }

  /**
   * A slow query and a frozen server look alike, so a ping tells them apart. It also ends the driver's retries when no server is there.
   * Ticks do not pass while this thread is busy.
   */
  private tick(): void {
    const link = this.link;
    this.quietTicks = link?.waiting.size ? this.quietTicks + 1 : 0;
    if (link && this.quietTicks === PING_AFTER_TICKS) {
      const answered = (error?: unknown): void => {
        if (link !== this.link) return;
        if (codeOf(error) === neo4j.error.SERVICE_UNAVAILABLE) void this.drop(error as Error);
        else this.quietTicks = 0;
      };
      const session = link.driver.session({ database: this.options.database });
      session
        .run("RETURN 1")
        .then(() => session.close())
        .then(answered, answered);
    } else if (link && this.quietTicks >= SILENT_AFTER_TICKS) {
      const earned = Math.floor(charactersIn([...link.waiting.values()]) / CHARACTERS_PER_TICK);
      if (this.quietTicks < SILENT_AFTER_TICKS + earned) return;
      void this.drop(new Error(`It has not answered for ${(this.quietTicks * TICK_MS) / 1000} seconds.`));
    }
  }

  private async drop(reason: Error): Promise<void> {
    const link = this.link;
    this.link = undefined;
    this.quietTicks = 0;
    if (!link) return;
    for (const reject of link.waiting.keys()) reject(reason);
    // Closing says goodbye to the server, which a frozen one never acknowledges.
    await Promise.race([link.driver.close().catch(() => {}), sleep(TICK_MS, undefined, { ref: false })]);
  }

  private explain(error: unknown): string {
    if (error instanceof NewerFormatError) return error.message;
    if (codeOf(error).includes(".Security.")) return `${this.where} refused access: ${messageOf(error)}`;
    if (!isUnreachable(error)) return `${this.where} failed: ${messageOf(error)}`;
    // The driver puts a paragraph on old versions before the cause.
    return `${this.where} cannot be reached: ${messageOf(error).replace(/^.*Caused by: /s, "")}`;
  }
}

/** The driver runs `work` again on the next leader. Other failures come out at once, since its first retry takes a second. */
function managed<Result>(session: Session, timeout: number, work: (run: Run) => Promise<Result>): Promise<Result> {
  const attempt = (transaction: ManagedTransaction): Promise<Result> =>
    work(runnerOf(transaction)).catch((cause) => Promise.reject(lostItsLeader(cause) ? cause : new Abandoned("", { cause })));
  return session
    .executeWrite(attempt, { timeout })
    .catch((error) => Promise.reject(error instanceof Abandoned ? error.cause : error));
}

/** A routing driver gives this one code for a leader that has gone, has stepped down, or is not chosen yet. */
function lostItsLeader(error: unknown): boolean {
  return codeOf(error) === neo4j.error.SESSION_EXPIRED;
}

/** Neo4j plans a statement anew for each rough size of each list and text among its parameters, but does not look into a map. */
export function inOneMap(cypher: string, all: Record<string, unknown> = {}): [string, Record<string, unknown>] {
  return [cypher.replaceAll("$", () => "$all."), { all }];
}

function runnerOf(target: Session | ManagedTransaction): Run {
  return async (cypher, parameters) => {
    const { records } = await withoutStacks(() => target.run(...inOneMap(cypher, parameters)));
    return records.map((record) => record.get(0));
  };
}

function codeOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}

/** Of an error that a connection has thrown. */
export function brokeConstraint(error: unknown): boolean {
  return error instanceof StoreError && codeOf(error.cause).includes("ConstraintValidationFailed");
}

function isRefusal(error: unknown, sent: readonly unknown[]): boolean {
  if (isBadValue(error) || BAD_VALUE.test(codeOf(error))) return true;
  return OUT_OF_MEMORY.test(codeOf(error)) && charactersIn(sent) > LARGE_COMMIT_CHARACTERS;
}

function charactersIn(value: unknown): number {
  if (typeof value === "string") return value.length;
  return value && typeof value === "object" ? Object.values(value).reduce((sum: number, item) => sum + charactersIn(item), 0) : 1;
}

function isUnreachable(error: unknown): boolean {
  return codeOf(error) === neo4j.error.SERVICE_UNAVAILABLE || lostItsLeader(error);
}

function addressOf({ url, caFile }: Neo4jOptions): { url: string; config: Config } {
  if (url.includes("@")) throw new Error("The Neo4j URL must not hold credentials. Give the user and the password apart.");
  if (!/^(bolt|neo4j)(\+s|\+ssc)?:\/\/./.test(url) || !URL.canParse(url)) {
    throw new Error(`"${url}" is not a Neo4j URL, such as bolt://host:7687 or neo4j+s://host.`);
  }
  const config: Config = {
    disableLosslessIntegers: true,
    connectionTimeout: 10_000,
    maxTransactionRetryTime: ELECTION_MS,
    telemetryDisabled: true,
    notificationFilter: { minimumSeverityLevel: "OFF" },
  };
  if (caFile === undefined) return { url, config };
  if (!readFileSync(caFile, "utf8").includes("BEGIN CERTIFICATE")) throw new Error(`${caFile} holds no PEM certificate.`);
  // The driver takes TLS settings from the scheme or from its configuration, never from both.
  return {
    url: url.replace(/^(\w+)\+\w+/, "$1"),
    config: { ...config, encrypted: true, trust: "TRUST_CUSTOM_CA_SIGNED_CERTIFICATES", trustedCertificates: [caFile] },
  };
}
