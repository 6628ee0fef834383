import type { Command } from "commander";
import { Client } from "../client.js";
import { STANDARD_INPUT } from "../files/file-error.js";
import type { PostgresOptions } from "../import/postgres/import-postgres.js";
import { type ImporterOptions, runImporter, withImporterOptions } from "../import/run-loop.js";
import { DATABASE_URL_HELP } from "../postgres/connect.js";
import { importGroup } from "./import-group.js";

export function addImportPostgres(program: Command): void {
  withImporterOptions(importGroup(program).command("postgres"))
    .description("add the tables, views and routines of a live PostgreSQL database, and the queries in its statement log")
    .argument("<database>", DATABASE_URL_HELP)
    .option("--log <files...>", "the server's csvlog or jsonlog, plain or gzip: files, their folder, or - for standard input")
    .option("-n, --namespace <namespace>", "the namespace of the tables, if pipelines know the server by another address")
    .option("--job-namespace <namespace>", "the namespace of the jobs (default: that of the tables)")
    .addHelpText("after", "\nExits 1 if some lines of the log could not be read, and 2 if a file is cut short.")
    .action(async (url: string, options: ImporterOptions & PostgresOptions) => {
      if (options.every && options.log?.includes(STANDARD_INPUT))
        throw new Error("--every needs files or their folder, since a pipe can be read only once.");
      const { importPostgres } = await import("../import/postgres/import-postgres.js");
      const client = new Client(options);
      const passes = options.every ? {} : undefined;
      await runImporter(options, () => importPostgres(client, url, options, passes));
    });
}
