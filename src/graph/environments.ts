import { ALL_ENVIRONMENTS, commonEnvironment, Environments, environmentNamed, PRODUCTION } from "../model/environments.js";
import type { Key } from "../model/hash.js";
import { compareText } from "../model/names.js";
import { type Flow, NO_OUTPUT } from "../model/records.js";
import { badInput } from "./read/errors.js";
import type { Reading } from "./read/reading.js";
import { flowsOfJob } from "./walk/flows.js";

/** The one row of `environments`. */
export const ENVIRONMENTS_ROW = "all";

export function environmentsOf(reading: Reading): Promise<Environments> {
  const load = async (): Promise<Environments> => new Environments(await reading.get("environments", ENVIRONMENTS_ROW));
  return reading.once("environments", () => reading.cached("environments", load, ({ rules }) => rules.length));
}

/** The environment that a question names, in its normal spelling. An unknown one is an error, and not an empty answer. */
export async function requireEnvironment(reading: Reading, given: string | null | undefined): Promise<string> {
  if (given === null || given === undefined) return PRODUCTION;
  const [name, { names }] = [environmentNamed(given), await environmentsOf(reading)];
  if (name === ALL_ENVIRONMENTS || names.includes(name)) return name;
  throw badInput(`No environment is named "${given}". Give ${[...names, ALL_ENVIRONMENTS].join(" or ")}.`);
}

export async function environmentOfDataset(reading: Reading, key: Key): Promise<string> {
  const environments = await environmentsOf(reading);
  const record = environments.areSeveral ? await reading.get("datasets", key) : undefined;
  return record ? environments.ofDataset(record) : PRODUCTION;
}

/** Its own, or else that of all the datasets that it writes. */
export async function environmentOfJob(reading: Reading, key: Key): Promise<string> {
  const environments = await environmentsOf(reading);
  if (!environments.areSeveral) return PRODUCTION;
  const [record, flows] = await Promise.all([reading.get("jobs", key), flowsOfJob(reading, key)]);
  const own = record ? environments.ofJob(record) : PRODUCTION;
  const outputs = flows.filter(({ output }) => output !== NO_OUTPUT);
  if (own !== PRODUCTION) return own;
  return commonEnvironment(await Promise.all(outputs.map(({ output }) => environmentOfDataset(reading, output))));
}

/** The job that was sent under another name. Where that is a dbt node with a job in each target, production's. */
export async function jobSentAs(reading: Reading, alias: Key): Promise<Key | undefined> {
  const jobs = (await reading.scan("jobAliases", { group: alias })).map(({ value }) => value);
  const environments = await Promise.all(jobs.map((job) => environmentOfJob(reading, job)));
  return jobs[Math.max(0, environments.indexOf(PRODUCTION))];
}

/** How much of another environment an answer left out. */
export interface LeftOut {
  environment: string;
  jobs: number;
  datasets: number;
}

/** Says which environments a question is about, and keeps count of what it leaves out. */
export class EnvironmentScope {
  readonly #reading: Reading;
  readonly #wanted: string;
  readonly #leftOut = new Map<string, Record<"jobs" | "datasets", Set<Key>>>();

  /** Once it is known that there is nothing to choose between. */
  #admitsAll: boolean;

  constructor(reading: Reading, wanted = PRODUCTION) {
    this.#reading = reading;
    this.#wanted = wanted;
    this.#admitsAll = wanted === ALL_ENVIRONMENTS;
  }

  get admitsAll(): boolean {
    return this.#admitsAll;
  }

  /** The readers of a dataset that are followed. From a dataset outside production, those of its own environment always are. */
  admitted<Reader extends Pick<Flow, "job" | "output">>(source: Key, readers: Reader[]): Reader[] | Promise<Reader[]> {
    return this.#admitsAll ? readers : this.#choose(source, readers);
  }

  async #choose<Reader extends Pick<Flow, "job" | "output">>(source: Key, readers: Reader[]): Promise<Reader[]> {
    this.#admitsAll = !(await environmentsOf(this.#reading)).areSeveral;
    if (this.#admitsAll) return readers;
    const [own, ...environments] = await Promise.all([
      environmentOfDataset(this.#reading, source),
      ...readers.map((reader) => this.#environmentOf(reader)),
    ]);
    return readers.filter(({ job }, index) => {
      const environment = environments[index] ?? PRODUCTION;
      return (environment === own && own !== PRODUCTION) || this.lists("jobs", job, environment);
    });
  }

  /** Whether a dataset or job of this environment belongs in a list. `key` is counted if it does not. */
  lists(kind: "jobs" | "datasets", key: Key, environment: string): boolean {
    if (this.#wanted === ALL_ENVIRONMENTS || environment === this.#wanted) return true;
    const keys = this.#leftOut.get(environment) ?? { jobs: new Set<Key>(), datasets: new Set<Key>() };
    this.#leftOut.set(environment, keys);
    keys[kind].add(key);
    return false;
  }

  async #environmentOf({ job, output }: Pick<Flow, "job" | "output">): Promise<string> {
    const [environments, record, ofOutput] = await Promise.all([
      environmentsOf(this.#reading),
      this.#reading.get("jobs", job),
      environmentOfDataset(this.#reading, output),
    ]);
    return ofOutput === PRODUCTION && record ? environments.ofJob(record) : ofOutput;
  }

  leftOut(): LeftOut[] {
    const all = [...this.#leftOut].map(([environment, { jobs, datasets }]) => ({
      environment,
      jobs: jobs.size,
      datasets: datasets.size,
    }));
    return all.sort((a, b) => compareText(a.environment, b.environment));
  }
}
