import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { type Config, isCluster, readConfig } from "../../server/config.js";
import { setUpEngine } from "../../server/engine-settings.js";
import type { McpEndpoint } from "../../server/routes/mcp.js";
import type { RunningServer } from "../../server/server.js";
import { flagOf, SETTINGS, type Setting, variableOf } from "../../server/settings.js";

export function addServe(program: Command): void {
  const command = program.command("serve").description("run the server");
  const secrets: string[] = [];
  for (const [name, { placeholder, help, preset, secret }] of Object.entries<Setting<unknown>>(SETTINGS)) {
    const flag = placeholder ? `${flagOf(name)} <${placeholder}>` : flagOf(name);
    if (secret) secrets.push(`  ${variableOf(name).padEnd(30)}${help}`);
    else command.option(flag, `${help} (${preset ? `default: ${preset}, ` : ""}env: ${variableOf(name)})`);
  }
  command.addHelpText("after", `\nSecrets, which have no flag:\n${secrets.join("\n")}`);
  command.action((flags: Record<string, string | boolean>) => serve(readConfig(flags, process.env)));
}

/** The SDK is loaded by the first request. */
const mcp: McpEndpoint = async (request, asCaller) => (await import("../mcp/mcp-server.js")).answerOverHttp(request, asCaller);

async function serve(config: Config): Promise<void> {
  setUpEngine(config);
  const channels = config.channels
    ? await (await import("../channels/channels-file.js")).readChannels(config.channels, process.env)
    : [];
  const { startServer } = await import("../../server/server.js");
  if (config.demo) {
    const folder = mkdtempSync(join(tmpdir(), "headwater-demo-"));
    process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
    config.data = folder;
  }
  const server = await startServer(config, mcp, channels).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EADDRINUSE" ? new Error(`Port ${config.port} is in use. Choose another with --port.`) : error;
  });
  stopOnSignal(server);
  const welcome = config.demo ? await (await import("../demo/load.js")).loadDemo(server, config.adminKey) : "";
  const mode = isCluster(config)
    ? `role ${config.role}, on Kafka and Neo4j`
    : config.demo
      ? "sample data, removed at exit"
      : `data in ${config.data}`;
  console.log(`Headwater is listening at ${server.url} (${mode})${welcome}`);
  const refusal = await server.lateRefusal;
  if (!refusal) return;
  await server.stop();
  throw refusal;
}

/** The first signal drains. npm passes on a Ctrl-C that we also get ourselves, so a second one counts only after a while. */
function stopOnSignal(server: RunningServer): void {
  let since: number | undefined;
  const stop = (): void => {
    if (since !== undefined && Date.now() - since > 1000) process.exit(1);
    if (since !== undefined) return;
    since = Date.now();
    server.stop().finally(() => process.exit());
  };
  process.on("SIGINT", stop).on("SIGTERM", stop);
}
