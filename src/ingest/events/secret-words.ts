import { REDACTED } from "./edits.js";

/** A password among arguments has no name and no shape. So there, a word is kept only if it is known to be something else. */

const SHORTEST_SECRET = 6;
const LONGEST_WORD = 500;
/** A path, a URL, a file, a variable, a template, a time, or code. */
const NO_VALUE = /^(?:\.{0,2}\/|~|\$[A-Z_{(]|%[A-Za-z])|:\/\/|[{}()[\]<>]|\.[a-z]{1,8}$|^\d{4}-?\d\d-?\d\dT[\d:.+Z_-]+$/;
const BETWEEN_PARTS = /[-_.:,;=@/\\*]+/;
/** A word, a number, a size, a short code such as `k8s`, or a word in one case with a number, as `line1` is. */
const PLAIN_PART = /^(?:\p{L}*|\d+[a-z]{0,8}|\w{1,3}|(?:\p{Ll}+|\p{Lu}+)\d{1,4}|\d{4}T\d\d)$/u;
const FLAG = /^--?[\w.-]+=/;
const RUN_ID = /run[_-]?id=[\da-f-]{36}$/i;
const WORD = /[^\s'"|]+/g;

const COMMAND_KEY = /^(?:(?:bash|shell|ssh)_?)?(?:commands?|cmds?)$|^(?:\w{1,30}_)?(?:args|arguments)$|^argv$/i;
const SAYS_SHELL = /"language": ?"(?:bash|sh|shell)"/i;
/** How Python and Airflow quote a command. */
const QUOTED_COMMAND =
  /(?<=\bCommand ')(?:(?!Command ').){1,4000}?(?=' (?:returned|timed out|died))|(?<=\bcommand: \[)(?:(?!command: )[^\n\]]){1,4000}/g;

/** Such as `smtp.login("etl", "x")` and `auth=("etl", "x")`. The first argument is a user or an address. */
const LOGIN_CALL =
  /((?:auth|authprovider|login|connect|connection|credentials?)(?:\(| ?= ?\()[^(),\n]{1,200},)([^()\n]{1,500})/gi;
const QUOTED_ARGUMENT = /(?<=(?:^|,) ?(['"]))[^\s'"]+(?=\1)/g;
/** Not a part of a path, of a dotted name or of a call. */
const LONE_WORD = /(?<![\w./\\+!#$%&*-])[\w+!#$%&*-]{10,500}(?![\w+!#$%&*(/-]|\.\w)/g;
const SPEAKS_OF_A_SECRET =
  /(?:pass(?:w|code|phrase)|secret|token|api.?key|auth(?!ors?\b)|bearer|login|credential|signature|securestring).*$/i;
const NAMES_AN_ID = /(?:\bid|_id|Id|ID)\W{1,4}$/;
const NEARBY = 100;

export const WORD_HINTS = ["login", "connect(", "connection(", "securestring"];

export const COMMAND_HINTS = [
  'command"',
  'commands"',
  'cmd"',
  'cmds"',
  'args"',
  'arguments"',
  'argv"',
  'sourcecode"',
  "command '",
  "command: ",
];

export function isPlainWord(word: string): boolean {
  if (word.length < SHORTEST_SECRET) return true;
  return word.length <= LONGEST_WORD && (NO_VALUE.test(word) || word.split(BETWEEN_PARTS).every((part) => PLAIN_PART.test(part)));
}

/** Whether a field holds a command line or its words. `before` is the JSON that leads up to it. */
export function holdsCommand(key: string, before: string): boolean {
  return COMMAND_KEY.test(key) || (key === "sourceCode" && SAYS_SHELL.test(before));
}

/** `load.py etl S3cr3t! --day=2026-03-01` gives `load.py etl *** --day=2026-03-01`. */
export function redactCommandLine(line: string): string {
  return line.replace(WORD, (word) => {
    const flag = FLAG.exec(word)?.[0] ?? "";
    return isPlainWord(word.slice(flag.length)) || RUN_ID.test(word) || word.includes(REDACTED) ? word : flag + REDACTED;
  });
}

/** In source code and its stack traces, a password is an argument with no name. */
export function redactLoginCalls(text: string): string {
  const redacted = (rest: string): string => rest.replace(QUOTED_ARGUMENT, (word) => (isPlainWord(word) ? word : REDACTED));
  return text.includes("(") ? text.replace(LOGIN_CALL, (_, start, rest) => start + redacted(rest)) : text;
}

/** However a line is laid out, a word that a machine made up is taken for the secret of which the line has just spoken. */
export function redactMadeUpWords(text: string): string {
  return text.replace(LONE_WORD, (word, at: number) => {
    if (!/\d\D+\d/.test(word) || !/\d[a-z]/.test(word) || !/[A-Z]/.test(word) || word.includes(REDACTED)) return word;
    const before = text.slice(Math.max(0, at - NEARBY), at).trimEnd();
    return SPEAKS_OF_A_SECRET.test(before) && !NAMES_AN_ID.test(text.slice(Math.max(0, at - 8), at)) ? REDACTED : word;
  });
}

export function redactQuotedCommands(text: string): string {
  return text.includes("ommand") ? text.replace(QUOTED_COMMAND, redactCommandLine) : text;
}
