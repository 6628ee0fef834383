import { REDACTED } from "./edits.js";

/** Passwords that a script gives by their place alone: in a line of a file, in a pipe, or between other arguments. */

const POSTGRES_PORTS = ["5432", "5433", "5439", "6432", "*"];

export const SCRIPT_HINTS = ["net use", "net.exe", ...POSTGRES_PORTS.map((port) => `:${port}:`)];

/** `host:port:database:user:password` */
const PGPASS_LINE =
  /((?:(?<![^\s'"=>])|(?<=\\n))[\w.*/${}-]{1,255}:(\d{2,5}|\*|\$\{?\w{1,40}\}?):(?:[\w.*${}@-]{1,128}:){2})(?:\\[:\\]|[^\s'"\\]){1,500}/g;

const NET = String.raw`\bnet(?:\.exe)? {1,9}`;
const SWITCHES = String.raw`(?:/[^\s'"]{1,200}(?:"[^"\n]{1,200}")? {1,9}){0,5}`;
const SHARE = String.raw`(?:"\\[^"\n]{1,300}"|\\[^\s'"]{1,300}) {1,9}`;
const WORD = String.raw`(?:(?<=")[^"\n]{1,200}|(?![/*>&|]|2>)[^\s'"]{1,200})`;
const READS_A_PASSWORD = String.raw`(?:sudo )?(?:/[\w/]{1,40}/)?(?:chpasswd|(?:smb)?passwd)\b`;

/** The first group of each is kept. */
const PLACES = [
  `(${NET}use {1,9}${SWITCHES}(?:(?:[a-z]:|\\*) {1,9})?${SHARE}${SWITCHES}['"]?)${WORD}`,
  `(${NET}user [\\w.$-]{1,64} ['"]?)${WORD}(?=['"]? /[a-z])`,
  String.raw`(\b(?:echo|printf) (?:-[ne]{1,2} |['"]%s[:%s\\n]{0,9}['"] (?:[^\s|]{1,64} (?!\|))?)?['"]?)(?:(?<=['"])[^\n'"]{1,500}|[^\s'"|]{1,500})(?=['"]? ?\| ?${READS_A_PASSWORD})`,
  String.raw`(\bchpasswd(?: -\w{1,9}){0,3} ?<<< ?['"]?[\w.$-]{1,64}:)${WORD}`,
].map((source) => new RegExp(source, "gi"));
const HERE_DOCUMENT =
  /(\bchpasswd(?: -\w{1,9}){0,3} ?<<-? ?['"]?\w{1,40}['"]?)((?:\r?\n[ \t]{0,20}[\w.$-]{1,64}:.{1,500}){1,100})/g;

export function redactScripts(sent: string): string {
  const namesPgpass = /pgpass/i.test(sent);
  const text = sent.replace(PGPASS_LINE, (line, start, port) =>
    namesPgpass || POSTGRES_PORTS.includes(port) ? start + REDACTED : line,
  );
  if (!/passwd|net(?:\.exe)? {1,9}use/i.test(text)) return text;
  return PLACES.reduce((result, place) => result.replace(place, `$1${REDACTED}`), text).replace(
    HERE_DOCUMENT,
    (_, start, lines: string) => start + lines.replace(/:.+/g, `:${REDACTED}`),
  );
}
