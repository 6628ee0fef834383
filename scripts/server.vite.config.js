import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { defineConfig } from "vite";
import { sharedShapes } from "./shared-shapes.js";

/** Each thread and child process starts from a file of its own, which the source finds as `#threads/NAME`. */
const STARTED = readdirSync("src", { recursive: true })
  .filter((file) => /-(?:thread|process)\.ts$/.test(file))
  .map((file) => [`threads/${basename(file, ".ts")}`, join("src", file)]);
const ENTRIES = { index: "src/index.ts", "cli/main": "src/cli/main.ts", ...Object.fromEntries(STARTED) };
/** These load files of their own as they run, or are large and seldom needed. */
const UNBUNDLED = ["@photostructure/sqlite", "fastify", "kafkajs", "neo4j-driver", "pino", "piscina", "prom-client"];

// Node takes longer to find and link hundreds of modules than to run them, in each thread and each command.
export default defineConfig({
  // graphql has two builds, and neither knows the other's classes.
  resolve: {
    alias: [
      { find: /^graphql$/, replacement: "graphql/index.mjs" },
      { find: /^(graphql\/.+)\.js$/, replacement: "$1.mjs" },
    ],
  },
  plugins: [sharedShapes],
  ssr: { noExternal: true, external: UNBUNDLED },
  build: {
    ssr: true,
    target: "node20",
    emptyOutDir: false,
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
    rolldownOptions: {
      input: ENTRIES,
      // The source finds the web app and package.json relative to itself, so every file lies one folder deep.
      output: { chunkFileNames: "chunks/[name].js" },
    },
  },
});
