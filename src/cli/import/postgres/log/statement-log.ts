import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { plain } from "../../../../client/terminal.js";
import { SECOND } from "../../../../model/durations.js";
import type { Period } from "../../../../model/observed.js";
import { startOf } from "../../../../model/stamp.js";
import { FileError, labelOf, STANDARD_INPUT } from "../../../files/file-error.js";
import type { Unreadable } from "../../../files/table-file.js";
import { BadRow, Row } from "../../../files/table-row.js";
import { Progress } from "../../../progress.js";
import { Sorter } from "../../queries/sorter.js";
import type { Directory } from "../directory.js";
import type { Snapshot } from "../snapshot.js";
import { type Bookmark, bookmarkAt, stillHolds } from "./bookmarks.js";
import { DefaultPaths } from "./default-paths.js";
import { LogClock } from "./log-clock.js";
import { logRows, WHAT_TO_SET } from "./log-file.js";
import { type LogLine, lineOf, placeOf, type TextLine } from "./log-line.js";
import { type Ran, Session, type Undone } from "./session.js";

/** As PostgreSQL and logrotate name them: `postgresql.csv`, `postgresql.json.2.gz`, `postgresql.csv-20260301`. */
const LOG_NAME = /\.(?:csv|json)(?:[.-][\d-]+)?(?:\.gz)?$/i;
/** The server finishes a record well within this time. */
const WRITING_MILLISECONDS = 200;
const PROBLEMS_SHOWN = 20;
/** What such a statement does to tables and partitions decides what later sessions mean by a name. */
const DEFINES = /\b(?:create|alter|drop)\s(?!\s*temp)|(?<!\b(?:insert|merge)\s+)\binto\b/i;

const sortable = (key: string, value: object): string => `${key}\t${JSON.stringify(value)}`;
const sorted = <Value>(line: string): Value => JSON.parse(line.slice(line.indexOf("\t") + 1));

/** One database's statements in a server's log, whatever the order of its files and however they overlap. Its memory is bounded. */
export class StatementLog {
  /** From the first statement to the last, for each file of which every line could be read. */
  readonly periods: Period[] = [];
  /** Why some files could not be read to their end. */
  readonly cuts: string[] = [];
  problems = 0;
  texts = 0;
  readonly paths: DefaultPaths;
  readonly #snapshot: Snapshot;
  readonly #clock: LogClock;
  readonly #bySession = new Sorter();
  readonly #byTime = new Sorter();
  readonly #undone = new Map<string, Undone[]>();
  /** The last line of each file that ends within a record, which may be that line's error. */
  readonly #beforeCuts = new Set<string>();
  readonly #progress = new Progress();
  #statements = 0;
  #given = 0;
  /** By path. None is left for a file with a line that could not be read. */
  readonly #bookmarks = new Map<string, Bookmark | undefined>();
  /** The sessions that the next pass must follow again: those that may go on, and those that define tables. */
  readonly #lasting = new Set<string>();
  #newest = -Infinity;

  private constructor(directory: Directory, earlier?: StatementLog) {
    this.#snapshot = directory.snapshot;
    this.#clock = new LogClock(directory.snapshot.zones);
    this.paths = new DefaultPaths(directory, earlier?.paths);
  }

  /** With a log that an `earlier` pass has imported, it reads only what the files have gained, if that tells the same. */
  static async read(directory: Directory, paths: readonly string[], earlier?: StatementLog): Promise<StatementLog> {
    const files = (await Promise.all(paths.map(filesAt))).flat();
    const marks = new Map(earlier ? earlier.#bookmarks : []);
    const holds = await Promise.all([...marks].map(([path, mark]) => mark && stillHolds(path, mark)));
    const resumed = holds.every(Boolean) ? earlier : undefined;
    const log = new StatementLog(directory, resumed);
    let isWhole = false;
    try {
      if (resumed) await log.#takeOver(resumed);
      for (const path of files) await log.#readFile(path, resumed && marks.get(path));
      isWhole = await log.#followSessions(resumed);
    } finally {
      log.#progress.clear();
      if (!isWhole) await log.close();
    }
    return isWhole ? log : StatementLog.read(directory, paths);
  }

  async #takeOver(earlier: StatementLog): Promise<void> {
    [this.texts, this.#newest] = [earlier.texts, earlier.#newest];
    for await (const text of earlier.#bySession.sorted())
      if (earlier.#lasting.has(text.slice(0, text.indexOf(" ")))) await this.#bySession.add(text);
  }

  /** Whether this pass took the session of a later line to be over. Its id begins with the second at which it started. */
  hasLetGo({ session, process = "" }: LogLine): boolean {
    const hadBegun = (Number.parseInt(session, 16) + 1) * SECOND <= this.#newest;
    return hadBegun && !this.#lasting.has(session) && !this.#snapshot.processes.includes(process);
  }

  /** Oldest first. */
  async *statements(): AsyncGenerator<Ran> {
    for await (const line of this.#byTime.sorted()) {
      const ran = sorted<Ran>(line);
      const undone = this.#undone.get(ran.id.slice(0, ran.id.indexOf(":")));
      this.#given++;
      yield { ...ran, transaction: fateOf(undone ?? [], ran.index) };
    }
  }

  fraction(): number {
    return this.#given / this.#statements;
  }

  async close(): Promise<void> {
    await Promise.all([this.#bySession.close(), this.#byTime.close()]);
  }

  async #readFile(path: string, bookmark: Bookmark | undefined): Promise<void> {
    const [problems, cuts] = [this.problems, this.cuts.length];
    const period: Period = bookmark ? [...bookmark.period] : [Infinity, -Infinity];
    const size = await sizeOf(path);
    const isFile = path !== STANDARD_INPUT && (await stat(path).catch(() => undefined))?.isFile();
    const start = bookmark?.bytes;
    const label = start ? `${path}, after byte ${start}` : path;
    let [bytes, rows] = [start ?? 0, 0];
    let unreadable: Unreadable | undefined;
    let last: LogLine | undefined;
    const onBytes = (count: number): void => {
      bytes += count;
      this.#progress.show(`Reading ${labelOf(path)}`, size && Math.min(1, bytes / size));
    };
    try {
      for await (const row of logRows(path, { onBytes, start })) {
        if (unreadable) this.#refuse(label, unreadable);
        unreadable = row instanceof Row ? undefined : row;
        if (!(row instanceof Row)) continue;
        rows++;
        const line = this.#lineIn(label, row);
        if (!line) continue;
        last = line;
        await this.#bySession.add(sortable(`${line.session} ${String(line.number).padStart(16)}`, line));
        // The importer's own statements would make the period longer each time.
        if (line.kind !== "text" || row.text("application_name") === "headwater") continue;
        this.texts++;
        period.splice(0, 2, Math.min(period[0], line.time), Math.max(period[1], line.time));
      }
      if (unreadable && !(await isGrowing(path, bytes)))
        this.cuts.push(`${labelOf(path)} is cut short, or damaged at its end (${unreadable.where}: ${unreadable.problem}).`);
    } catch (error) {
      if (!(error instanceof FileError) || rows === 0) throw error;
      this.cuts.push(error.message);
    }
    if (last && (unreadable || this.cuts.length > cuts)) this.#beforeCuts.add(`${last.session} ${last.number}`);
    if (this.problems === problems && period[0] <= period[1]) this.periods.push(period);
    const isRead = isFile && !unreadable && this.problems === problems && this.cuts.length === cuts;
    this.#bookmarks.set(path, isRead ? await bookmarkAt(path, bytes, period) : undefined);
  }

  #lineIn(path: string, row: Row): LogLine | undefined {
    try {
      const place = placeOf(row, this.#clock.timeOf(row));
      this.#newest = Math.max(this.#newest, place.time);
      this.paths.note(row.text("message") ?? "", place.time);
      return row.text("dbname") === this.#snapshot.database ? lineOf(row, place) : undefined;
    } catch (error) {
      if (!(error instanceof BadRow)) throw error;
      return this.#refuse(path, { where: row.where, problem: error.message });
    }
  }

  #refuse(path: string, { where, problem }: Unreadable): undefined {
    this.#progress.clear();
    if (++this.problems <= PROBLEMS_SHOWN) console.error(plain(`${labelOf(path)}: ${where}: ${problem}.`));
  }

  /** False if a session goes on whose start the `earlier` pass did not keep, as where the log is a copy that lags. */
  async #followSessions(earlier: StatementLog | undefined): Promise<boolean> {
    const { time: snapshotTime, running } = this.#snapshot;
    const processes = new Set(this.#snapshot.processes);
    const lately = Math.min(snapshotTime, this.#newest - SECOND);
    const mayBeRunning = ({ session, number, time, process, transaction }: TextLine): boolean =>
      time >= snapshotTime || running.includes(`${process} ${transaction}`) || this.#beforeCuts.has(`${session} ${number}`);
    const keep = async (statements: readonly Ran[]): Promise<void> => {
      this.#statements += statements.length;
      for (const ran of statements) await this.#byTime.add(sortable(startOf(ran.start), ran));
    };
    const close = async (session: Session): Promise<void> => {
      await keep(session.close(mayBeRunning));
      if (session.undone.length > 0) this.#undone.set(session.id, session.undone);
    };
    let [session, number] = [new Session(""), 0];
    for await (const text of this.#bySession.sorted()) {
      const line = sorted<LogLine>(text);
      if (processes.has(line.process ?? "") || line.time >= lately || (line.kind === "text" && DEFINES.test(line.text)))
        this.#lasting.add(line.session);
      if (line.session !== session.id) {
        if (earlier?.hasLetGo(line)) return false;
        await close(session);
        session = new Session(line.session);
      } else if (line.number === number) continue;
      number = line.number;
      await keep(session.take(line));
    }
    await close(session);
    return true;
  }
}

/** A session's statements are asked about in order, and its ranges are in the order of their ends. Those that are past are forgotten. */
function fateOf(undone: Undone[], index: number): Undone["fate"] | undefined {
  while (undone[0] && undone[0].to <= index) undone.shift();
  return undone.find(({ from }) => from <= index)?.fate;
}

const sizeOf = (path: string): Promise<number | undefined> =>
  stat(path).then(
    ({ size }) => size,
    () => undefined,
  );

async function isGrowing(path: string, bytesRead: number): Promise<boolean> {
  await sleep(WRITING_MILLISECONDS);
  return ((await sizeOf(path)) ?? 0) > bytesRead;
}

/** A folder is listed at each pass, so that `--every` follows the log from one file to the next. */
async function filesAt(path: string): Promise<string[]> {
  const names = await readdir(path).catch(() => undefined);
  if (!names) return [path];
  const logs = names.filter((name) => LOG_NAME.test(name)).sort();
  if (logs.length === 0) throw new FileError(path, `has no .csv or .json file. ${WHAT_TO_SET}`);
  return logs.map((name) => join(path, name));
}
