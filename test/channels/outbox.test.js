import { pino } from "pino";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { discardMessages, requireChannel } from "../../src/features/channels/admin.js";
import { Lane } from "../../src/features/channels/lane.js";
import { post, posting } from "../../src/features/channels/outbox.js";
import { outboxPruning } from "../../src/features/channels/pruning.js";
import { deliveryAddress } from "../../src/features/channels/rows.js";
import { channelStatuses } from "../../src/features/channels/status.js";
import { EMBEDDED } from "../support/adapters.js";
import { opened, resolved } from "./helpers.js";

const logger = pino({ level: "silent" });
const DAY_SECONDS = 86_400;
const REFUSED = { isDelivered: false, problem: "No." };

// The clock stands still, and only ever moves on, as `now` expects.
vi.useFakeTimers({ toFake: ["Date"] });

describe("a channel's lane", () => {
  /** `after(seconds)` moves the clock, delivers what is due, and gives the titles that were tried. */
  async function laneWith(answer) {
    const place = EMBEDDED.store();
    onTestFinished(place.dispose);
    const store = await place.open();
    const tried = [];
    const send = async ({ message: { title } }) => {
      tried.push(title);
      return (await answer(title)) ?? { isDelivered: true };
    };
    const after = async (seconds, lane = new Lane("a", send, store, logger)) => {
      vi.setSystemTime(Date.now() + seconds * 1000 + 5);
      await lane.deliver(() => true);
      return tried.splice(0);
    };
    return { store, after, send };
  }

  test("sends an id once, until it is pruned, and nothing of a commit that did not happen", async () => {
    const { store, after } = await laneWith(() => undefined);
    await store.commit(await posting(store, [opened("lost", "a")]), { counter: "state", expected: 1 });
    await post(store, [resolved("x", "a"), opened("x", "a", "A"), opened("x", "a")]);
    await post(store, [opened("x", "a")]);
    expect(await after(0)).toEqual(["x opened", "x resolved"]);
    await post(store, [opened("x", "a"), opened("waits", "b")]);
    expect(await after(29 * DAY_SECONDS)).toEqual([]);
    const left = async () => {
      await outboxPruning(store).step();
      return Promise.all(["postedMessages", "outbox"].map(async (table) => (await store.page(table, undefined, 9)).length));
    };
    expect(await left()).toEqual([3, 1]);
    await after(2 * DAY_SECONDS);
    expect(await left()).toEqual([0, 1]);
  });

  test("keeps a resolve behind an open that a clock ahead has posted", async () => {
    const { store, after } = await laneWith(() => undefined);
    const ahead = await posting(store, [opened("x", "a")]);
    const [noted, waiting] = ahead;
    noted.value += 60e6;
    waiting.value.postedAt = noted.value;
    Object.assign(waiting, deliveryAddress(waiting.order.split(".")[0], "waiting", waiting.value));
    await store.commit(ahead);
    await post(store, [resolved("x", "a")]);
    expect(await after(0)).toEqual(["x opened", "x resolved"]);
  });

  test("backs off to 30 s, tries one message at a time while the receiver is down, and then sends all in order", async () => {
    let isDown = true;
    const { store, after } = await laneWith(() => (isDown ? REFUSED : undefined));
    await post(store, [opened("x", "a")]);
    await after(0);
    for (const seconds of [1, 2, 4, 8, 16, 30, 30])
      expect([await after(seconds - 0.1), await after(0.1)]).toEqual([[], ["x opened"]]);
    const names = Array.from({ length: 110 }, (_, index) => `n${index}`);
    await post(store, [resolved("x", "a"), ...names.flatMap((name) => [opened(name, "a"), resolved(name, "a")])]);
    expect(await after(0)).toEqual(names.map((name) => `${name} opened`));
    expect(await after(30)).toHaveLength(1);
    isDown = false;
    const sent = await after(30);
    expect([sent.length, new Set(sent).size]).toEqual([222, 222]);
    expect(sent.slice(0, 111).every((title) => title.endsWith("opened"))).toBe(true);
  });

  test("sends nothing for as long as Retry-After says", async () => {
    const outcomes = [{ ...REFUSED, pauseSeconds: 120 }];
    const { store, after } = await laneWith(() => outcomes.pop());
    await post(store, [opened("x", "a"), opened("y", "a")]);
    expect([await after(0), await after(119), await after(1)]).toEqual([["x opened"], [], ["y opened", "x opened"]]);
  });

  test("passes a message that is always refused, and abandons it after a week, in sight", async () => {
    const { store, after } = await laneWith((title) => (title === "x opened" ? REFUSED : undefined));
    await post(store, [opened("x", "a"), resolved("x", "a"), opened("y", "a"), resolved("y", "a")]);
    expect(await after(0)).toEqual(["x opened", "y opened", "y resolved"]);
    expect(await after(6 * DAY_SECONDS)).toEqual(["x opened"]);
    expect(await after(DAY_SECONDS)).toEqual(["x opened", "x resolved"]);
    expect(await after(60)).toEqual([]);
    expect(await channelStatuses(store)).toMatchObject([{ name: "a", delivered: 3, waiting: 0, abandoned: 1 }]);
  });

  test("does not bring back a message that was discarded during its attempt", async () => {
    const { store, after } = await laneWith(
      async () => (await discardMessages(store, await requireChannel(store, "a"))) && REFUSED,
    );
    await post(store, [opened("x", "a")]);
    expect([await after(0), await after(60)]).toEqual([["x opened"], []]);
  });

  test("sends no copies while the store takes no writes", async () => {
    const { store, after, send } = await laneWith(() => undefined);
    const lane = new Lane("a", send, store, logger);
    await post(store, [opened("x", "a")]);
    const full = vi.spyOn(store, "commit").mockRejectedValue(new Error("The disk is full."));
    for (const seconds of [0, 60]) await expect(after(seconds, lane)).rejects.toThrow("full");
    full.mockRestore();
    expect(await after(60, lane)).toEqual(["x opened"]);
  });
});
