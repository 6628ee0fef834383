import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { importPostgres } from "../../src/cli/import/postgres/import-postgres.js";
import { imported } from "./helpers.js";

const ASSET = "{ name column }";
const GAPS = "completeness { gaps { kind message } }";

/** Asks about one database in shorthand: "raw.orders" is a table, and "raw.orders.amount" its column. */
export function questionsAbout(server, namespace, database) {
  const ref = (short) => {
    const [schema, table, column] = Array.isArray(short) ? short : short.split(".");
    return { namespace, name: [database, schema, table].join("."), column };
  };
  const shorten = (name) => name.replace(`${database}.`, "");
  const label = ({ name, column }) => shorten(name) + (column ? `.${column}` : "");
  const ask = (field, selection, of, more = "") =>
    server.client.ask(`query ($of: AssetRef!) { ${field}(of: $of${more}) { ${selection} } }`, { of: ref(of) });
  const gapsOf = ({ completeness }) => completeness.gaps.map(({ message }) => message);
  return {
    ask,
    look: (of, fields) =>
      server.client.ask(
        `query ($namespace: String!, $name: String!) { dataset(namespace: $namespace, name: $name) { ${fields} } }`,
        {
          namespace,
          name: ref(of).name,
        },
      ),
    async tables() {
      const query = "query ($namespace: String!) { datasets(namespace: $namespace, first: 1000) { nodes { name } } }";
      const { nodes } = await server.client.ask(query, { namespace });
      return nodes.flatMap(({ name }) => (name.startsWith(`${database}.`) ? shorten(name) : [])).sort();
    },
    /** What is upstream, and then each gap. */
    async sources(of) {
      const answer = await ask("upstream", `nodes { asset ${ASSET} } ${GAPS}`, of);
      return [...answer.nodes.map(({ asset }) => label(asset)).sort(), ...gapsOf(answer)];
    },
    async breaks(of) {
      const { jobs } = await ask("impact", "jobs { job { name } severity }", of, ", change: DROP");
      return jobs.map(({ job, severity }) => `${shorten(job.name)} ${severity}`).sort();
    },
    /** Oldest first. An uncertain read has a `?`, and one that did not complete its state. */
    async readers(of) {
      const { nodes } = await ask("reads", "nodes { certain run { principal state } }", of);
      const told = ({ certain, run }) =>
        `${run.principal}${certain ? "" : "?"}${run.state === "COMPLETED" ? "" : ` ${run.state}`}`;
      return nodes.map(told).reverse();
    },
  };
}

/** A database for one test. The role `reader`, which imports it, may do no more than connect. */
export async function newDatabase(server, postgres, schema) {
  const name = `db_${randomUUID().slice(0, 8)}`;
  await postgres.sql(`CREATE DATABASE ${name}`);
  const url = `postgresql://reader@127.0.0.1:${postgres.port}/${name}`;
  const sql = (text, options) => postgres.sql(text, { database: name, ...options });
  const attempt = ({ passes, ...options } = {}, given = url) =>
    imported(server, (client) => importPostgres(client, given, options, passes));
  await sql(`REVOKE ALL ON SCHEMA public FROM PUBLIC; ${schema}`);
  return {
    ...questionsAbout(server, postgres.namespace, name),
    name,
    url,
    sql,
    attempt,
    async load(options, given) {
      const result = await attempt(options, given);
      expect([result.error, result.code], result.printed).toEqual([undefined, undefined]);
      return result;
    },
  };
}
