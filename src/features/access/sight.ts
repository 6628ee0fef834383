import type { Role } from "../../model/access.js";

export const NEEDS_DATASETS =
  "A reader who is limited only in jobs sees whatever those jobs claim to write, so one who also sends events needs a limit on datasets too.";

/** Whether it could bring any dataset into its own sight, by listing it as an output. */
export function couldWidenItsSight(grant: { roles: readonly Role[]; jobs?: unknown; datasets?: unknown }): boolean {
  const { roles, jobs, datasets } = grant;
  return Boolean(jobs) && !datasets && roles.includes("PRODUCER") && roles.some((role) => role !== "PRODUCER");
}
