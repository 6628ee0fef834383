/** Test files share their modules, so a helper that noted the time when it was loaded would lag ever further behind. */
export const thisFile = { beganAt: Date.now() };
