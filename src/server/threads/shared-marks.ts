import { getEnvironmentData, setEnvironmentData } from "node:worker_threads";
import { CommitMarks } from "../../graph/kept/commit-marks.js";

const NAME = "commit marks";

/** For the threads that are started after this. */
export function shareCommitMarks(): void {
  setEnvironmentData(NAME, new CommitMarks().memory);
}

export function sharedCommitMarks(): CommitMarks {
  return new CommitMarks(getEnvironmentData(NAME) as SharedArrayBuffer);
}
