import { PROGRAM_HINTS } from "./secret-commands.js";
import { FUNCTION_HINTS, TABLE_CALL } from "./secret-functions.js";
import { SCRIPT_HINTS } from "./secret-scripts.js";
import { matchEnd } from "./secret-values.js";
import { WORD_HINTS } from "./secret-words.js";
import { automatonOf, FOUND, stateAfter } from "./word-automaton.js";

/** Text without any of these, in any case, holds no secret that we would find. Every rule of redaction needs one of them. */
const HINTS = [
  ...["pass", "pwd", "secret", "token", "key", "credential", "auth", "cookie", "identified", "bearer", "jaas", "sas", "sig"],
  ...["eyj", "gho_", "ghp_", "ghs_", "ghu_", "_pat_", "xox", "_live_", "dapi", "hooks", "akia", "crypt"],
  ...[
    "jdbc:",
    "://(",
    "logon",
    "logdata",
    "&#",
    "&quot",
    "\\\\u00",
    "sp_add",
    "rowset",
    "connect ",
    "conn ",
    "%3d",
    "%3a",
    "%253",
    "webhook",
    "/bot",
  ],
  ...['env"', "environ", "env_", "env-", "envv", 'properties"', 'conf"', "_config"],
  ...["sk-proj", "sk-ant", "aiza", "hf_", "glpat"],
  ...WORD_HINTS,
  ...PROGRAM_HINTS,
  ...SCRIPT_HINTS,
  ...FUNCTION_HINTS,
  // An escape in JSON can hide any letter.
  ...[2, 3, 4, 5, 6, 7].map((digit) => `\\u00${digit}`),
];
const WORDS = automatonOf([...HINTS, "@"]);
/** The `=` of a parameter is a hint too, and so is the `(` of a table function. */
const EQUALS_SIGN = 61;
const BRACKET = 40;
const AFTER_A_PARAMETER = /(?<=[?&#;,][\w.%-]{1,101}|;[\w ]{1,40})=/y;

/** Where the next hint ends, or the text's length. Every event is searched, and a pattern alone takes several times as long. */
export function nextHintIn(text: string, from: number): number {
  let state = 0;
  for (let at = from; at < text.length; at++) {
    const code = text.charCodeAt(at);
    state = stateAfter(WORDS, state, code);
    if (state === FOUND) return at;
    if (code === EQUALS_SIGN && matchEnd(AFTER_A_PARAMETER, text, at) !== undefined) return at;
    if (code === BRACKET && matchEnd(TABLE_CALL, text, at) !== undefined) return at;
  }
  return text.length;
}

export function mayHoldSecret(text: string): boolean {
  return nextHintIn(text, 0) < text.length;
}
