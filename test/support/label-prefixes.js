import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import neo4j from "neo4j-driver";
import { labelsOf, plainLabel } from "../../src/graph/neo4j/schema.js";

// Neo4j plans every query anew for a new label, and forgets all its plans when a constraint comes or goes.
// So the suites of one run take turns with a few prefixes, whose constraints stay until the run ends.

export const NEO4J_URL = process.env.HEADWATER_TEST_NEO4J_URL ?? "bolt://127.0.0.1:7687";

export const uniqueName = () => `T${randomBytes(6).toString("hex")}`;

/** A prefix that nothing else uses. Release it only once its nodes are gone. */
export function borrowPrefix() {
  const folder = process.env.HEADWATER_TEST_PREFIXES;
  const prefix = readdirSync(folder).find((name) => tryLock(join(folder, name, "lock"))) ?? addLocked(folder);
  return { prefix, release: () => rmdirSync(join(folder, prefix, "lock")) };
}

function tryLock(lock) {
  try {
    mkdirSync(lock);
    return true;
  } catch (error) {
    if (error.code === "EEXIST") return false;
    throw error;
  }
}

function addLocked(folder) {
  const prefix = uniqueName();
  mkdirSync(join(folder, prefix));
  return tryLock(join(folder, prefix, "lock")) ? prefix : addLocked(folder);
}

export const everyLabel = (prefix) => [
  ...new Set(Object.values(labelsOf(prefix)).flatMap((label) => [label, plainLabel(label)])),
];

export async function dropSchema(driver, prefix) {
  const labels = labelsOf(prefix);
  for (const label of everyLabel(prefix)) await driver.executeQuery(`DROP CONSTRAINT ${label}_key IF EXISTS`);
  for (const index of [`${labels.word}_text`, `${labels.column}_lookup`, `${labels.derived}_lookup`])
    await driver.executeQuery(`DROP INDEX ${index} IF EXISTS`);
}

/** Vitest calls it once before all suites, and what it returns after them. */
export function setup() {
  const folder = mkdtempSync(join(tmpdir(), "headwater-prefixes-"));
  process.env.HEADWATER_TEST_PREFIXES = folder;
  return async () => {
    const prefixes = readdirSync(folder);
    rmSync(folder, { recursive: true });
    const driver = neo4j.driver(NEO4J_URL);
    try {
      for (const prefix of prefixes) await dropSchema(driver, prefix);
    } finally {
      await driver.close();
    }
  };
}
