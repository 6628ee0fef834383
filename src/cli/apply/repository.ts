import { execFile } from "node:child_process";
import { realpath } from "node:fs/promises";
import { promisify } from "node:util";
import { keyOfText } from "../../model/hash.js";

export interface Whereabouts {
  /** `shop` for a folder in a clone of `git@example.com:data/Shop.git`, and so of any fork or mirror. Nothing outside git. */
  repository?: string;
  /** A hash of its path: within the repository, or on this machine. */
  place?: string;
}

export async function whereaboutsOf(cwd: string): Promise<Whereabouts> {
  const git = (...args: string[]): Promise<string> =>
    promisify(execFile)("git", args, { cwd }).then(
      ({ stdout }) => stdout.trim(),
      () => "",
    );
  const [origin, top, prefix] = await Promise.all([
    git("config", "--local", "remote.origin.url"),
    git("rev-parse", "--show-toplevel"),
    git("rev-parse", "--show-prefix"),
  ]);
  const repository = /([^/\\:?]+?)(?:\/?\.git)?\/*(?:\?.*)?$/.exec(origin || top)?.[1]?.toLowerCase();
  return { repository, place: keyOfText(repository ? prefix : await realpath(cwd)) };
}
