import { type ErasureMap, MAP_ROUTE, type MapRequest } from "../../model/erasure-map.js";
import { normalNamespace, platformOf } from "../../model/naming.js";
import { type AssetOptions, resolveAsset } from "../asset-name.js";
import type { Client } from "../client.js";
import { STANDARD_INPUT } from "../files/file-error.js";
import { readText } from "../files/text-file.js";
import { type Database, withDatabase } from "../postgres/connect.js";
import { Person } from "./person.js";
import { datasetNameOf, liveTableOf, readTarget, type Target } from "./relations.js";
import { Search } from "./search.js";
import { columnIn, type Located, type Table, tablesOf } from "./tables.js";
import { addListsOfKeys, addNamesakes, adoptTwins } from "./twins.js";
import { canIdentify, Values } from "./values.js";

export interface Question extends AssetOptions {
  named: string;
  value: string;
  targets: readonly string[];
  purpose: "plan" | "erase" | "export";
}

/** All that `erase` and `subject export` share: who is meant, and where to look. */
export interface Inquiry {
  of: MapRequest["of"];
  map: ErasureMap;
  targets: Target[];
  /** By their places in the map's `tables`. */
  located: Located[];
  tables: Table[];
  values: Values;
  person: Person;
  search: Search;
  /** Names the table in any error of `work`. */
  about<Result>(table: Table, work: () => Promise<Result>): Promise<Result>;
}

const LONGEST_VALUE = 1000;
const LOOPBACK = /^(postgres:\/\/)(?:localhost|127\.0\.0\.1|\[::1\])(?=:|$)/;
const SETTINGS = `SELECT set_config('bytea_output', 'hex', true), set_config('jit', 'off', true),
  set_config('lock_timeout', CASE current_setting('lock_timeout') WHEN '0' THEN '60s' ELSE current_setting('lock_timeout') END, true)`;

async function readValue(given: string): Promise<string> {
  const value = (given === STANDARD_INPUT ? await readText(given) : given).trim();
  if (value === "") throw new Error("The value is empty.");
  if (/[\r\n]/.test(value)) throw new Error("The value has several lines. Give one person at a time.");
  if (value.length > LONGEST_VALUE || /\p{Cc}/u.test(value))
    throw new Error(`The value must have at most ${LONGEST_VALUE} characters, and no control character.`);
  return value;
}

/** Runs `work` in one transaction on each target. No error that leaves it has one of the person's values. */
export async function withInquiry<Result>(
  client: Client,
  question: Question,
  work: (inquiry: Inquiry) => Promise<Result>,
): Promise<Result> {
  if (/^[^\s/]+@[^\s/]+$/.test(question.named)) throw new Error("Give the column first, and then the value.");
  const value = await readValue(question.value);
  const { column, ...dataset } = await resolveAsset(client, question.named, question);
  if (!column)
    throw new Error(`${dataset.name} is a dataset. Name the column that identifies a person, as in ${dataset.name}.id.`);
  const of = { ...dataset, column };
  return withDatabases(question, [], async (databases) => {
    let [values, place] = [new Values([{ name: "", kind: "ALIAS" }]), ""];
    values.add(0, [value]);
    const about: Inquiry["about"] = async (table, step) => {
      place = ` in ${table.place.name}`;
      const result = await step();
      place = "";
      return result;
    };
    try {
      const targets: Target[] = [];
      for (const database of databases) targets.push(await readTarget(database, namespaceOf(database, of.namespace, question)));
      const located = targets.flatMap((target) => [...target.relations.values()].map((relation) => ({ target, relation })));
      const body = JSON.stringify({ of, tables: located.map(({ target, relation }) => liveTableOf(target, relation)) });
      const map = (await (await client.request(MAP_ROUTE, { body })).json()) as ErasureMap;
      refuseMisnamed(map, targets, located);
      // A hold or a retention rule keeps no row from an export.
      if (question.purpose === "export") for (const one of map.places) one.action = "DELETE";
      values = valuesOf(map, value, of.column);
      const tables = tablesOf(map.places, located);
      await adoptTwins(tables, map.identifiers);
      for (const table of tables)
        for (const key of table.columns)
          if (key.gives && columnIn(table, key.column)?.category === "N") values.numeric.add(key.identifier);
      addNamesakes(tables, map.identifiers);
      addListsOfKeys(tables, map.identifiers);
      const person = new Person(tables, values);
      await person.identify();
      return await work({ of, map, targets, located, tables, values, person, search: new Search(tables, values, person), about });
    } catch (error) {
      const { severity, code, message } = error as Error & { severity?: string; code?: string };
      if (!severity) throw error;
      throw new Error(`PostgreSQL failed${place}, so nothing was changed: ${values.hiddenIn(message)} (${code}).`);
    }
  });
}

function withDatabases<Result>(
  question: Question,
  open: Database[],
  work: (databases: Database[]) => Promise<Result>,
): Promise<Result> {
  const [url, ...targets] = question.targets;
  if (url === undefined) return work(open);
  return withDatabase(url, async (database) => {
    const rest = { ...question, targets };
    if (open.some((one) => sameHost(one.namespace, database.namespace) && one.name === database.name))
      return withDatabases(rest, open, work);
    // The rows' addresses hold only while the snapshot keeps them from being used again.
    const mode = question.purpose === "erase" ? "ISOLATION LEVEL REPEATABLE READ" : "ISOLATION LEVEL REPEATABLE READ READ ONLY";
    return database.transaction(async () => {
      await database.query(SETTINGS);
      return withDatabases(rest, [...open, database], work);
    }, mode);
  });
}

function sameHost(a: string, b: string): boolean {
  return normalNamespace(a).replace(LOOPBACK, "$1") === normalNamespace(b).replace(LOOPBACK, "$1");
}

function namespaceOf({ namespace }: Database, ofColumn: string, question: Question): string {
  const isSaid = question.namespace !== undefined && question.targets.length === 1 && platformOf(ofColumn) === "postgres";
  return isSaid || sameHost(namespace, ofColumn) ? ofColumn : namespace;
}

/** Through a tunnel or another host name, the tables would pass for strangers, and be searched by address alone. */
function refuseMisnamed({ places }: ErasureMap, targets: readonly Target[], located: readonly Located[]): void {
  for (const target of targets) {
    if (places.some(({ isInGraph, tables }) => isInGraph && tables.some((index) => located[index]?.target === target))) continue;
    const names = new Set([...target.relations.values()].map((relation) => datasetNameOf(target, relation)));
    const namesake = places.find(
      ({ tables, name, namespace }) => tables.length === 0 && names.has(name) && platformOf(namespace) === "postgres",
    );
    if (namesake)
      throw new Error(
        `Events have nothing in ${target.namespace}, but have ${namesake.name} in ${namesake.namespace}. If that is the same server, give --namespace ${namesake.namespace} with this one target, or add a namespace alias.`,
      );
  }
}

function valuesOf({ identifiers, isNumber }: ErasureMap, value: string, column: string): Values {
  const values = new Values(identifiers);
  const kind = values.kindOf({ identifier: 0 });
  if (isNumber && !/^[+-]?\d+$/.test(value)) throw new Error(`${column} holds whole numbers, and the value is none.`);
  if (!canIdentify(kind, value))
    throw new Error(
      `The value is no ${kind === "EMAIL" ? "e-mail address" : "whole number of a phone or a document"}, which ${column} holds.`,
    );
  if (isNumber) values.numeric.add(0);
  values.add(0, [isNumber ? String(BigInt(value)) : value]);
  return values;
}
