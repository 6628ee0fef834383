import { QueryError } from "./errors.js";
import { type Contender, FairTurns } from "./fair-turns.js";

export interface QueryBudget {
  querySeconds: number;
  maxQueryCost: number;
}

/** The cost of a step comes after it starts, when its batch is read. So the steps of a turn are counted too, by what the last ones took. */
const STEPS_IN_A_TURN = { least: 8, first: 256, most: 2048 };
/** So many of a request's questions are worked on at once. */
const LANES = 4;

const turns = new FairTurns();
/** By caller, the end of the work that each does alone. */
const lastAlone = new Map<string, Promise<unknown>>();

const nothing = (): undefined => undefined;
const never = (): Promise<never> => new Promise(() => undefined);

/**
 * The time and the size that one request may take. Once either is used up, no step of its work starts again:
 * the promises that it waits for never settle, and are collected with all that they hold.
 */
export class Allowance implements Contender {
  readonly caller: string;
  used = 0;
  readonly #budget: QueryBudget;
  readonly #deadline: number;
  readonly #waiting: (() => void)[] = [];
  readonly #lanes: Promise<unknown>[] = [];
  #turnLength = 0;
  #turnEnds = 0;
  #steps = STEPS_IN_A_TURN.first;
  #stepsLeft = 0;
  #cost = 0;
  #excess: QueryError | undefined;
  #onExcess: ((excess: QueryError) => void) | undefined;

  constructor(budget: QueryBudget, caller = "") {
    this.caller = caller;
    this.#budget = budget;
    this.#deadline = performance.now() + budget.querySeconds * 1000;
  }

  /** The result of the whole work, or the limit that stopped it. */
  async watch<Result>(work: () => Result | Promise<Result>): Promise<Result | QueryError> {
    const timer = setTimeout(() => this.#runOutOfTime(), this.#deadline - performance.now());
    const excess = new Promise<QueryError>((resolve) => {
      this.#onExcess = resolve;
      if (this.#excess) resolve(this.#excess);
    });
    try {
      return await Promise.race([excess, work()]);
    } finally {
      clearTimeout(timer);
      this.#onExcess = undefined;
    }
  }

  /** Waits for the request's first turn, in which its text is read. */
  begin(): Promise<void> {
    turns.ask(this);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** Runs one step of the work: now, after others have had a turn, or never. */
  step<Result>(work: () => Result): Result | Promise<Awaited<Result>> {
    const now = performance.now();
    if (now > this.#deadline) this.#runOutOfTime();
    if (this.#excess) return never();
    if (now < this.#turnEnds && this.#stepsLeft > 0) {
      this.#stepsLeft--;
      return work();
    }
    if (this.#waiting.length === 0) turns.ask(this);
    const turn = new Promise<void>((resolve) => this.#waiting.push(resolve));
    return turn.then(() => (this.#excess ? never() : work())) as Promise<Awaited<Result>>;
  }

  /** Runs one of the request's questions. Were hundreds begun together, each of their turns would be hundreds of times as long. */
  question<Result>(work: () => Result): Promise<Awaited<Result>> {
    const before = this.#lanes.length < LANES ? undefined : this.#lanes.shift();
    const result = Promise.resolve(before).then(() => this.step(work)) as Promise<Awaited<Result>>;
    // A lane holds no answer, since an allowance outlasts its request.
    this.#lanes.push(result.then(nothing, nothing));
    return result;
  }

  /** Runs work after that of the same caller's other requests. */
  async alone<Result>(work: () => Promise<Result>): Promise<Result> {
    const { caller } = this;
    const result = Promise.resolve(lastAlone.get(caller)).then(() => (this.#excess ? undefined : work()));
    const end: Promise<unknown> = result
      .catch(() => undefined)
      .then(() => lastAlone.get(caller) === end && lastAlone.delete(caller));
    lastAlone.set(caller, end);
    await end;
    return this.#excess ? never() : (result as Promise<Result>);
  }

  takeTurn(milliseconds: number): void {
    if (this.#excess) this.#waiting.length = 0;
    const released = this.#waiting.splice(0, this.#steps);
    this.#turnLength = milliseconds;
    this.#turnEnds = performance.now() + milliseconds;
    this.#stepsLeft = this.#steps - released.length;
    if (this.#waiting.length > 0) turns.ask(this);
    for (const release of released) release();
  }

  endTurn(milliseconds: number): void {
    const taken = this.#steps - this.#stepsLeft;
    const fitting = Math.min((taken * this.#turnLength) / milliseconds, 2 * this.#steps, STEPS_IN_A_TURN.most);
    this.used += milliseconds;
    // A short turn with steps to spare tells nothing of how many would fit.
    if (milliseconds > this.#turnLength || this.#stepsLeft === 0)
      this.#steps = Math.ceil(Math.max(fitting, this.#steps / 4, STEPS_IN_A_TURN.least));
  }

  /** From 1 down to 0, for a question that would rather give a part than nothing. */
  shareOfTimeLeft(): number {
    return Math.max(0, this.#deadline - performance.now()) / (this.#budget.querySeconds * 1000);
  }

  /** Counts fields that the answer is about to hold. */
  spend(fields: number): void {
    const { maxQueryCost } = this.#budget;
    this.#cost += fields;
    if (this.#cost > maxQueryCost)
      this.#stop(`The answer would hold more than ${maxQueryCost} fields, the limit that --max-query-cost sets.`);
  }

  #runOutOfTime(): void {
    this.#stop(`The query took more than ${this.#budget.querySeconds} s, the limit that --query-seconds sets.`);
  }

  #stop(why: string): void {
    this.#excess ??= new QueryError("LIMIT_EXCEEDED", `${why} Ask for less at once.`);
    this.#onExcess?.(this.#excess);
  }
}
