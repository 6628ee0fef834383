import { expect, test } from "vitest";
import { veiled } from "../../src/features/access/veil/veil.js";
import { ownersOfDataset } from "../../src/features/catalog/catalog.js";
import { promisesOf } from "../../src/features/promises/promises.js";
import { tagsOfAsset, tagsOfJobThen } from "../../src/features/tags/tags.js";
import { assetOf } from "../../src/graph/read/assets.js";
import { findDataset, jobByKey } from "../../src/graph/read/find.js";
import { Reading } from "../../src/graph/read/reading.js";
import { jobKey } from "../../src/model/naming.js";
import { now, parseTime } from "../../src/model/time.js";
import { time } from "../acceptance/stage.mjs";
import { useScenes } from "../incidents/helpers.js";
import { tags } from "./helpers.js";

const begin = useScenes();
const noon = (day) => parseTime(time(day, 12));
const shown = (all) => all.map(({ key, value }) => `${key}=${value}`).join(" ");

async function tagsAt(scene, of, times, reading = scene.read()) {
  const { column, ...name } = scene.ref(of);
  const at = async (asOf) => shown(await tagsOfAsset(reading, assetOf(await findDataset(reading, name, asOf), column)));
  return Promise.all(times.map(at));
}

const correct = (scene, day, correction) => scene.graph.load([JSON.stringify({ eventTime: time(day), correction })]);

test("a producer's tags are those of the time, also on a job, and below a dataset that is hidden", async () => {
  const scene = await begin();
  for (const [index, specs] of [undefined, ["email:pii=email"], undefined, ["email:pii=contact"], []].entries()) {
    const [at, facets] = [time(index + 1), specs && tags(...specs)];
    scene.run("load", { at, outputs: [scene.table("people", "email", facets)], jobFacets: specs && tags(`day=${index + 1}`) });
    scene.run("copy", {
      at: time(index + 1, 6),
      sql: "CREATE TABLE copy AS SELECT email FROM people",
      inputs: ["people"],
      outputs: ["copy"],
    });
  }
  await scene.open();
  const days = [1, 2, 3, 4, 5].map(noon);
  const limited = new Reading(veiled(scene.read(), { datasets: ["*.copy"] }));
  for (const [of, reading] of [["people.email"], ["copy.email"], ["copy.email", limited]])
    expect(await tagsAt(scene, of, days, reading)).toEqual(["", "pii=email", "pii=email", "pii=contact", ""]);
  const [reading, job] = [scene.read(), jobKey({ namespace: scene.jobs, name: "load" })];
  const ofJob = await Promise.all(
    days.map(async (asOf) => shown(await tagsOfJobThen(reading, await jobByKey(reading, job, asOf)))),
  );
  expect(ofJob).toEqual(["", "day=2", "day=2", "day=4", "day=5"]);
});

test("they pass down by the lineage of the time, and with the rows that were held then", async () => {
  const scene = await begin();
  const people = scene.table("people", "id email", tags("email:pii=email"));
  const write = (day, sql) => scene.run("fill", { at: time(day), sql, inputs: [people], outputs: ["out"] });
  write(1, "INSERT INTO out (x) SELECT id FROM people");
  write(2, "INSERT INTO out (x) SELECT email FROM people");
  write(3, "INSERT INTO out (x) SELECT id FROM people");
  write(4, "CREATE OR REPLACE TABLE out AS SELECT id AS x FROM people");
  write(5, "INSERT INTO out (x) SELECT email FROM people");
  await scene.open();
  expect(await tagsAt(scene, "out.x", [1, 2, 3, 4, 5].map(noon))).toEqual(["", "pii=email", "pii=email", "", "pii=email"]);
});

test("what people and contracts said holds from then until they said otherwise", async () => {
  const scene = await begin();
  scene.run("load", { at: time(1), outputs: [scene.table("people", "email")] });
  await scene.open();
  const { column, ...dataset } = scene.ref("people.email");
  const place = { dataset, column, key: "pii" };
  await correct(scene, 2, { action: "tag", ...place, value: "email" });
  await correct(scene, 3, { action: "stopTag", ...place, reason: "Hashed", reach: "tag" });
  await correct(scene, 4, { action: "tag", ...place, value: "token" });
  await correct(scene, 5, { action: "untag", ...place });
  expect(await tagsAt(scene, "people.email", [1, 2, 3, 4, 5].map(noon))).toEqual(["", "pii=email", "", "pii=token", ""]);

  for (const day of [2, 3])
    await correct(scene, day, { action: "setOwners", kind: "dataset", of: dataset, owners: [`team ${day}`] });
  expect(await ownersOfDataset(scene.read(), await findDataset(scene.read(), dataset, noon(2)))).toEqual(["team 2"]);

  const times = [now()];
  for (const classification of ["restricted", "internal", undefined]) {
    const schema = [{ name: "people", properties: [{ name: "email", classification }] }];
    const contract = { apiVersion: "v3.0.0", kind: "DataContract", id: "people", version: "1", status: "active", schema };
    await scene.apply(classification ? { "people.odcs.json": contract } : {});
    times.push(now());
  }
  expect(await tagsAt(scene, "people.email", times)).toEqual(["", "sensitivity=restricted", "sensitivity=internal", ""]);
  const promised = await Promise.all(times.map((asOf) => promisesOf(scene.read(), asOf)));
  expect(promised.map(({ contracts }) => contracts.length)).toEqual([0, 1, 1, 0]);
});
