// Installs and builds whatever is missing or out of date. It uses only Node's own modules, since it runs before any install.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const at = (...parts) => join(root, ...parts);
const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

/** Each step runs when the content of its inputs has changed since it last succeeded. */
const STEPS = [
  {
    name: "types",
    inputs: ["codegen.js", "src"],
    only: /(?:codegen\.js|\.graphql|\.resolvers\.ts)$/,
    output: "src/features/generated",
    run: () => runTool("@graphql-codegen/cli", "graphql-codegen", "--config", "codegen.js"),
  },
  {
    name: "server",
    inputs: ["src", "tsconfig.json", "package-lock.json", "scripts/server.vite.config.js", "scripts/shared-shapes.js"],
    except: "src/web",
    output: "dist/cli/main.js",
    run() {
      rmSync(at("dist/chunks"), { recursive: true, force: true });
      runTool("typescript", "tsc");
      runTool("vite", "vite", "build", "--config", "scripts/server.vite.config.js", "--configLoader", "native");
      chmodSync(at("dist/cli/main.js"), 0o755);
    },
  },
  {
    name: "web",
    inputs: ["src/web", "src/client", "package-lock.json"],
    output: "dist/web/index.html",
    run: () => runTool("vite", "vite", "build", "src/web", "--configLoader", "native"),
  },
];

function run(command, args, options = {}) {
  const { status, stdout, stderr, error } = spawnSync(command, args, { cwd: root, encoding: "utf8", ...options });
  if (status === 0) return;
  console.error(error?.message ?? stdout + stderr);
  process.exit(status ?? 1);
}

function runTool(packageName, bin, ...args) {
  const manifest = at("node_modules", packageName, "package.json");
  const { bin: bins } = readJson(manifest);
  run(process.execPath, [join(dirname(manifest), typeof bins === "string" ? bins : bins[bin]), ...args]);
}

function install() {
  const { dependencies, devDependencies } = readJson(at("package.json"));
  const locked = existsSync(at("package-lock.json")) ? readJson(at("package-lock.json")).packages : undefined;
  const isInstalled = (name) => {
    const manifest = at("node_modules", name, "package.json");
    return existsSync(manifest) && (!locked || readJson(manifest).version === locked[`node_modules/${name}`]?.version);
  };
  if (Object.keys({ ...dependencies, ...devDependencies }).every(isInstalled)) return;
  console.error("Installing Headwater's dependencies...");
  // A global install from a git URL runs this too, and must not pass its own place on.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_config_(global|prefix|location|omit|dry_run)$/i.test(name)),
  );
  const args = ["install", "--no-save", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  run("npm", args, { env, shell: process.platform === "win32" });
}

function filesIn(path) {
  if (!existsSync(path)) return [];
  return statSync(path).isDirectory()
    ? readdirSync(path)
        .sort()
        .flatMap((name) => filesIn(join(path, name)))
    : [path];
}

function digestOf({ inputs, except, only = /./ }) {
  const hash = createHash("sha256");
  const files = inputs
    .flatMap((input) => filesIn(at(input)))
    .filter((file) => only.test(file) && !(except && file.startsWith(at(except, sep))));
  for (const file of files) hash.update(relative(root, file)).update(readFileSync(file));
  return hash.digest("hex");
}

install();
const only = process.argv.slice(2);
for (const step of STEPS.filter(({ name }) => only.length === 0 || only.includes(name))) {
  const stamp = at("dist", `.${step.name}.built`);
  const digest = digestOf(step);
  if (existsSync(at(step.output)) && existsSync(stamp) && readFileSync(stamp, "utf8") === digest) continue;
  console.error(`Building the ${step.name}...`);
  step.run();
  mkdirSync(at("dist"), { recursive: true });
  writeFileSync(stamp, digest);
}
