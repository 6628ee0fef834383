import { afterAll, vi } from "vitest";
import { thisFile } from "./this-file.js";

thisFile.beganAt = Date.now();

afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});
