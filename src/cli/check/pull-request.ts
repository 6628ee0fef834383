import { appendFile, readFile, writeFile } from "node:fs/promises";
import { relative, resolve, sep } from "node:path";
import { nameText } from "../../client/stand-ins.js";
import { keyOf } from "../../model/hash.js";
import { oneLine, print } from "../output/text.js";
import { type Check, type Finding, isInDoubt, messageText } from "./findings.js";
import { checkMarkdown } from "./report.js";

/** Puts a check where a pull request shows it: in one comment that each run replaces, and on the lines at fault. */

export type Forge = "github" | "gitlab";

const PAGE = 100;
const MOST_PAGES = 100;
const REQUEST_MILLISECONDS = 30_000;
const CODE_QUALITY_FILE = "gl-code-quality-report.json";

interface Comment {
  id: number;
  body?: string;
  user?: { id: number; type?: string };
  author?: { id: number };
}

/** The comments of one pull request. Each path is below `api`. */
interface Thread {
  api: string;
  token: string;
  comments: string;
  edit(id: number): [method: string, path: string];
}

function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set`);
  return value;
}

/** Nothing outside a pull request, as in a merge queue. */
async function githubThread(): Promise<Thread | undefined> {
  const { pull_request: pull } = JSON.parse(await readFile(variable("GITHUB_EVENT_PATH"), "utf8")) as {
    pull_request?: { number: number };
  };
  if (!pull) return undefined;
  const issues = `/repos/${variable("GITHUB_REPOSITORY")}/issues`;
  return {
    api: variable("GITHUB_API_URL"),
    token: variable("GITHUB_TOKEN"),
    comments: `${issues}/${Number(pull.number)}/comments`,
    edit: (id) => ["PATCH", `${issues}/comments/${id}`],
  };
}

function gitlabThread(): Thread | undefined {
  const { CI_MERGE_REQUEST_IID: number, CI_MERGE_REQUEST_PROJECT_ID: project } = process.env;
  if (!number) return undefined;
  const comments = `/projects/${project ?? variable("CI_PROJECT_ID")}/merge_requests/${number}/notes`;
  return {
    api: variable("CI_API_V4_URL"),
    token: variable("GITLAB_TOKEN"),
    comments,
    edit: (id) => ["PUT", `${comments}/${id}`],
  };
}

async function keepComment({ api, token, comments, edit }: Thread, mark: string, text: string): Promise<void> {
  const call = async <Answer>(method: string, path: string, body?: object): Promise<Answer> => {
    const response = await fetch(api + path, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(REQUEST_MILLISECONDS),
    });
    if (!response.ok) throw new Error(`${method} ${path} was answered with ${response.status}`);
    return response.json() as Promise<Answer>;
  };
  // Anyone can copy the mark into a comment that they can edit later. A workflow's own token is a bot's, and may not ask who it is.
  const self = await call<{ id: number }>("GET", "/user").catch(() => undefined);
  const isOurs = ({ body, user, author }: Comment): boolean =>
    body?.startsWith(mark) === true && (self ? (user ?? author)?.id === self.id : user?.type === "Bot");
  const body = { body: `${mark}\n${text}` };
  for (let page = 1; page <= MOST_PAGES; page++) {
    const found = await call<Comment[]>("GET", `${comments}?per_page=${PAGE}&page=${page}`);
    const ours = found.find(isOurs);
    if (ours) return ours.body === body.body ? undefined : call(...edit(Number(ours.id)), body);
    if (found.length < PAGE) break;
  }
  await call("POST", comments, body);
}

interface Annotation {
  level: "error" | "warning" | "notice";
  /** From the top of the repository. */
  path?: string;
  finding: Finding;
}

function annotationsOf({ findings }: Check, root = "."): Annotation[] {
  return findings.flatMap((finding): Annotation[] => {
    const level = finding.fails
      ? "error"
      : isInDoubt(finding) || finding.warns
        ? "warning"
        : finding.accepted
          ? "notice"
          : undefined;
    return level ? [{ level, finding, path: finding.file && relative(root, resolve(finding.file)).replaceAll(sep, "/") }] : [];
  });
}

function textOf(finding: Finding): string {
  const { impact, accepted } = finding;
  const jobs = impact?.jobs.filter(({ severity }) => severity !== "AFFECTED") ?? [];
  const readers = jobs
    .slice(0, 10)
    .map(({ job, severity }) => ` ${nameText(job)} ${severity === "BREAKS" ? "breaks" : "may break"}.`);
  return oneLine(messageText(finding) + readers.join("") + (accepted ? ` Accepted: ${accepted}` : ""));
}

function workflowCommand({ level, path, finding }: Annotation): string {
  const place = path ? { file: path, line: finding.line } : {};
  const settings = Object.entries({ ...place, title: `Headwater ${finding.kind}` }).map(
    ([name, value]) => `${name}=${oneLine(String(value)).replace(/[%:,]/g, encodeURIComponent)}`,
  );
  return `::${level} ${settings.join(",")}::${textOf(finding).replaceAll("%", "%25")}`;
}

function codeQualityIssue({ level, path, finding }: Annotation): object {
  return {
    description: textOf(finding),
    check_name: `headwater/${finding.kind}`,
    fingerprint: keyOf(finding.kind, finding.message),
    severity: { error: "blocker", warning: "major", notice: "info" }[level],
    // A deleted model has no file left.
    location: { path: path ?? finding.subject, lines: { begin: finding.line ?? 1 } },
  };
}

/** A comment that cannot be written, as from a fork, is a warning: the verdict stands. */
export async function publish(check: Check, forge: Forge): Promise<void> {
  const { GITHUB_WORKSPACE, GITHUB_STEP_SUMMARY, CI_PROJECT_DIR } = process.env;
  const text = checkMarkdown(check).join("\n");
  if (forge === "github") {
    print(annotationsOf(check, GITHUB_WORKSPACE).map(workflowCommand));
    if (GITHUB_STEP_SUMMARY) await appendFile(GITHUB_STEP_SUMMARY, `${text}\n`);
  } else {
    const issues = annotationsOf(check, CI_PROJECT_DIR).map(codeQualityIssue);
    await writeFile(resolve(CI_PROJECT_DIR ?? ".", CODE_QUALITY_FILE), JSON.stringify(issues, null, 2));
  }
  try {
    const thread = forge === "github" ? await githubThread() : gitlabThread();
    // Each project of a repository keeps its own comment.
    if (thread) await keepComment(thread, `<!-- headwater check ${check.project?.replace(/\W/g, "_") ?? "files"} -->`, text);
  } catch (error) {
    console.error(oneLine(`headwater: the comment was not written: ${(error as Error).message}.`));
  }
}
