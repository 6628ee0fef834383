import { afterAll, beforeAll } from "vitest";
import { SqlReader } from "../../src/derive/sql/sql-reader.js";
import { listIncidents } from "../../src/features/incidents/listing.js";
import { summaryOf } from "../../src/features/incidents/seen.js";
import { CommitFeed } from "../../src/features/incidents/watch/commit-feed.js";
import { Watch } from "../../src/features/incidents/watch/watch.js";
import { applyPromises } from "../../src/features/promises/apply.js";
import { Reading } from "../../src/graph/read/reading.js";
import { createContentCache, createRowCache } from "../../src/graph/store/records.js";
import { deedText } from "../../src/model/deeds.js";
import { DEFAULT_NAMING } from "../../src/model/naming.js";
import { now } from "../../src/model/time.js";
import { facet, label, Stage } from "../acceptance/stage.mjs";
import { sqliteStorePlace } from "../support/adapters.js";
import { SteppedGraph } from "../support/graph.js";
import { thisFile } from "../support/this-file.js";

export const HOUR = 3_600_000;

/** So many hours before this file's tests began. */
export const ago = (hours) => new Date(thisFile.beganAt - hours * HOUR).toISOString();

/** The hours of `count` daily runs, oldest first, of which the last was `last` hours ago. */
export const daily = (last, count = 9) => Array.from({ length: count }, (_, index) => last + 24 * (count - 1 - index));

/** How many hours ago it was 02:00 UTC on a day of a coming week, counted from its Monday as 0. */
export const onDay = (day) => ((thisFile.beganAt / HOUR - 4 * 24) % 168) - 2 * 168 - 24 * day - 2;

export const latency = (hours, property = "latency") => ({ slaProperties: [{ property, value: hours, unit: "h" }] });
export const rows = (table, rowCount) => ({ ...table, outputFacets: { outputStatistics: facet({ rowCount }) } });
export const tested = (table, ...assertions) => ({ ...table, inputFacets: { dataQualityAssertions: facet({ assertions }) } });

export function dashboard(stage, name, inputs, owner) {
  const outputs = [stage.dataset(`bi-${stage.id}`, name, undefined, { datasetType: { datasetType: "DASHBOARD" } })];
  stage.event(name, { at: ago(400), inputs, outputs, owner });
}

/** The deriver and the watch on one store, without a server, so that a test decides when each round runs, and as of when. */
class Scene extends Stage {
  constructor(store, sql) {
    super();
    this.store = store;
    this.feed = new CommitFeed(store);
    this.graph = new SteppedGraph(this.feed.store, sql);
  }

  oldEvents = { note() {}, lastAt: Infinity, expectedUntil: -Infinity };

  read = (store = this.graph.store) => {
    const { log, sql } = this.graph;
    const caches = { rows: createRowCache(), content: createContentCache() };
    return new Reading({ store, log, sql, caches, naming: DEFAULT_NAMING, pendingEvents: 0 });
  };

  /** As if another worker had taken over. */
  async restart() {
    const { oldEvents } = this;
    const report = (error) => {
      throw error;
    };
    this.watch = new Watch({
      store: this.feed.store,
      shapes: this.feed.shapes,
      oldEvents,
      isUnbroken: () => this.feed.isUnbroken(),
      report,
    });
    await this.feed.listen((...commit) => this.watch.note(...commit));
    await this.watch.begin(this.read);
  }

  /** A run of a job that writes one table, at each of these hours ago. */
  builds(output, inputs, hours, more = {}) {
    for (const hour of [hours].flat())
      this.run(`build_${output}`, { at: ago(hour), minutes: 1, inputs, outputs: [output], ...more });
  }

  record = (deeds) => this.graph.load(deeds.map((deed) => deedText(deed, now())));

  async apply(files) {
    await this.#derive();
    const documents = Object.entries(files).map(([path, content]) => ({ path, json: JSON.stringify(content) }));
    const actor = { read: async () => this.read(), record: (deeds) => this.record(deeds).then(() => []) };
    const { mistakes } = await applyPromises(actor, { documents, source: "default", withdrawAll: true });
    if (mistakes.length > 0) throw new Error(mistakes[0].message);
  }

  #derive() {
    return this.graph.load(this.take().map((event) => JSON.stringify(event)));
  }

  /** The open incidents so many hours from now, each as `KIND table + KIND table`, with the cause first. */
  async open(hours = 0) {
    await this.#derive();
    if (!this.watch || this.watch.isSpent) await this.restart();
    this.time = Math.max((this.time ?? 0) + 6e7, (thisFile.beganAt + hours * HOUR) * 1000);
    if (this.watch.isDue(this.time)) await this.watch.round(this.read, this.time, this.knownUntil);
    const reading = this.read();
    this.incidents = (await listIncidents(reading, { state: "OPEN" }, { first: 100 })).nodes;
    const text = async ({ kind, dataset, principal, job, endedAt }) => {
      const subject = dataset
        ? label(await reading.get("datasets", dataset))
        : (principal ?? (await reading.get("jobs", job)).name);
      return `${endedAt ? "was " : ""}${kind} ${subject}`;
    };
    const all = this.incidents.map(async ({ symptoms }) => {
      const [cause, ...others] = await Promise.all(symptoms.map(text));
      return [cause, ...others.sort()].join(" + ");
    });
    return (await Promise.all(all)).sort();
  }

  summary() {
    return summaryOf(this.read(), this.incidents[0].symptoms[0]);
  }

  /** What waits in the outbox, oldest first, each as `channel: opened`. */
  async alerts() {
    const [all] = await this.feed.store.scan("outbox", [{ group: "all" }]);
    this.messages = all.map(({ value }) => value).sort((a, b) => a.postedAt - b.postedAt || a.channel.localeCompare(b.channel));
    return this.messages.map(({ channel, message }) => `${channel}: ${message.type.split(".")[1]}`);
  }
}

export const TO_TEAM = { "governance.yaml": { alerts: [{ channel: "team" }] } };

/** Gives a function that empties the store, applies these files, and gives a scene. */
export function useScenes() {
  const place = sqliteStorePlace();
  const sql = new SqlReader();
  let store;
  beforeAll(async () => {
    store = await place.open();
  });
  afterAll(() => Promise.all([place.dispose(), sql.close()]));
  return async (files = TO_TEAM) => {
    const scene = new Scene(store, sql);
    await scene.graph.empty();
    await scene.apply(files);
    await scene.open();
    return scene;
  };
}
