import { Edits, REDACTED } from "./edits.js";
import { redactCommands } from "./secret-commands.js";
import { type Place, redactConnections } from "./secret-connections.js";
import { redactEncoded } from "./secret-encoded.js";
import { mayHoldSecret } from "./secret-hints.js";
import { isLikelySecret, isSecretName, saysNothing } from "./secret-names.js";
import { redactScripts } from "./secret-scripts.js";
import { BARE, isNoWord, matchEnd, quotedValueAt } from "./secret-values.js";
import { redactLoginCalls, redactMadeUpWords } from "./secret-words.js";

// In every pattern, a repetition is bounded or ends before the pattern can start again, so time stays linear in the text.
// None is written `{n,}`, which takes stack for each character.

/** The first group of each is kept, and the rest of the match is the secret. */
const LOGINS = [
  // A number after the colon is a port. Passwords are often not escaped, and may hold "@" or "/".
  /(:\/\/[^\s:/'"[;?]{0,256}:)(?!\d+[/?;,])(?:[^\s/'"]+|(?:(?!:\/\/)[^\s@'"]){1,512})(?=@)/g,
  /(jdbc:oracle:\w{1,8}:[^\s/@:]{1,128}\/)(?:(?!jdbc:)[^\s@]){1,256}(?=@)/gi,
  /((?<![\w.-])[\w.-]{1,64}:)(?!\/\/)[^\s:'"]{1,128}(?=@(?:tcp|unix)\()/g,
  /(\boracle:\/\/\w{1,128}\/)[^\s@'"/]{1,256}(?=@)/gi,
];

const SECRETS_BY_SHAPE = [
  /(\b(?:Bearer|Authorization['"]?[:=] ?['"]?(?:Basic|Token|Negotiate)) )(?=[a-z]{0,20}[A-Z\d._-]\w|[a-z]{21})[\w.~+/=-]{8}[\w.~+/=-]*/g,
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)(?:[\w\s+/=:,]|\\+[rn]|(?<!-)-(?!-)){16,16384}/g,
  /(?<![\w-])()eyJ[\w-]+\.eyJ[\w-]+\.[\w-]*/g,
  /(?<![\w-])()(?:gh[opsu]_[A-Za-z\d]{30}|github_pat_\w{30}|xox[abprs]-\d{6}|[rs]k_live_[A-Za-z\d]{16}|dapi[\da-f]{32})[\w-]*/g,
  /(?<![\w-])()(?:sk-(?:proj|ant)-[\w-]{30}|hf_[A-Za-z]{34}|glpat-[\w-]{20})[\w-]*/g,
  // So short a start turns up in any long base64, where the text goes on.
  /(?<![\w-])()AIza[\w-]{35}(?![\w+-]|\/[A-Za-z\d+/]{20})/g,
  /(hooks\.slack\.com\/services\/)[\w/]+/g,
  /(discord(?:app)?\.com\/api\/webhooks\/|\.webhook\.office\.com\/|hooks\.zapier\.com\/|api\.telegram\.org\/bot)[\w/@:-]+/g,
  // How the scripts of Teradata, Oracle and Db2 log in.
  /((?:\.|^[ \t]{0,20})LOGON[ \t]{1,20}[^\s,;]{1,200} ?, ?)(?:"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s;,'"]+)/gim,
  /(\bCONN(?:ECT)? [\w$#]{1,128}\/)(?:"[^"\n]{1,200}"|[^\s@;'"/]{1,200}(?=@|;| AS SYS|$))/gim,
  /(\.LOGDATA )[^\n;]+/gi,
  /(\bOPENROWSET ?\( ?'\w{1,40}', ?'[^']{1,200}' ?; ?'[^']{1,200}' ?; ?')[^']+/gi,
  /(\bsp_addlogin N?'[^']{1,200}', ?N?'|\bsp_addlinkedsrvlogin (?:[^,;@]{1,200},){4} ?N?')[^']+/gi,
  /(\bCONNECT TO \w{1,128} USER \w{1,128} USING ['"]?)[^\s;'"]+/gi,
  /(\bAKIA[A-Z\d]{16}\\?['"]?[,:] ?\\?['"]?)[A-Za-z\d/+]{40}/g,
  /(\bIDENTIFIED (?:WITH \w{1,64} )?BY ['"])[^\s'"]+(?=['"])/gi,
];

/** Oracle's way to write a login, unless a version, a digest or a realm follows the `@`. */
const ORACLE_LOGIN =
  /((?<![^\s='"(])[a-z][\w$#]{0,127}\/)[^\s@'"/]{1,200}(?=@(?!sha\d|v?\d+(?:\.\d+){0,2}(?![\d.])|[\w.-]{1,99}\.(?:COM|NET|ORG|LOCAL)(?![:/\w])|main|master|latest)[\w/(])/gi;

/** An address with no scheme: `etl:x@db:5432` or `scott/x@db:1521`. */
const BARE_LOGIN = /^([\w.$#-]{1,128}[:/])[^\s:/]{1,256}(?=@[\w.-]{1,255}:\d)/;

const NAME = String.raw`(?<![\w.-])([\w.-]{1,200})`;
/** In a URL's query, or among a connection string's properties. */
const PARAMETER = new RegExp(`(?<=[?&;])${NAME}(=)`, "g");
/** Not after a slash, where it is a partition's folder. */
const SETTING_IN_A_NAME = new RegExp(`(?<!/)${NAME}(=)`, "g");
const SETTING = new RegExp(String.raw`${NAME}(=|\\?["']\]? ?[:=] ?(?=\\?["']))`, "g");
/** Without it, every way to write a gap is tried after every letter of every word. */
const BEFORE_A_GAP = String.raw`(?=[\\"' =:<>,-])`;
/** Also as configuration files, command lines, XML, Scala's maps and pairs, and quoted SQL have it. */
const ANY_ASSIGNMENT = new RegExp(
  String.raw`${NAME}${BEFORE_A_GAP}((?:\\?["']\]?)?(?: {0,8}(?:=>|->|:=|=(?!=)) {0,8}|(?<=["']) ?: {0,8}|: {1,8}|:(?=\\?["'])| (?='))| (?<=(?:--|\s-)[\w.-]+ ) {0,8}(?!-)|["'], ?(?<=["']--[\w.-]+["'], ?)(?=["'][^-])|>(?<=<[\w.-]+>)|</name>\s{0,40}<value>|["'] value=(?=["'])|["'], ?(?<=(?:option|set|config|put|Property)\(["'][\w.-]+["'], ?)(?=["'])|,(?! )(?<=\(\w+\.[\w.-]+,)|(?: is | {1,8}|:)(?=[^\s=:-]))`,
  "g",
);

const IN_BRACES = /\{[^{}]{0,512}\}(?![^\s;'"])/y;
const HIDDEN_PARAMETER = /\*{3}(?=[,?][\w.]{1,100}=|\))/y;
const BARE_IN_QUERY = /[^\s&;'"]*[^\s&;'"\\]/y;
const BARE_IN_XML = /[^<\n]+/y;
/** A URL, or a longer name with colons, such as an ARN. */
const WORD_AND_COLON = /\/\/|[\w.-]{0,200}:/y;
const NEXT_WORD = /[^\s;'"]{1,100}/y;
const MOST_ENCODINGS = 2;
const AFTER_SET = /(?<=\bset(?:x|env)? (?:--?\w{1,20} )?)\w{1,100}[._-]|(?<=\bset \w{1,40}\/)/y;
const CLOSERS = new Set(".,)]}");
const AUTHORIZATION_SCHEME = /^(?:Bearer|Basic|Token|Negotiate)$/;

/** Hides only what cannot be mistaken: passwords in URIs, and tokens with a well-known shape. */
export function redactUnmistakable(text: string): string {
  const patterns = text.includes("@") ? [...LOGINS, ...SECRETS_BY_SHAPE] : SECRETS_BY_SHAPE;
  return patterns.reduce((result, pattern) => result.replace(pattern, `$1${REDACTED}`), text);
}

/** For the name of a dataset, a job or a column. Only what makes it a URL or a command with a secret is changed. */
export function redactName(name: string): string {
  return redactAs(name, "name", PARAMETER);
}

/** For a namespace or a URI. */
export function redactAddress(address: string): string {
  const place = /^\S{1,40}(?::\/\/|=)|^jdbc:/.test(address) ? "address" : "text";
  // libpq parts its settings with spaces.
  return redactAs(address.replace(BARE_LOGIN, `$1${REDACTED}`), place, /^\w+=/.test(address) ? SETTING : PARAMETER);
}

/** For a description or a literal: also `password=x` and `"password": "x"`, but not `password: hashed with bcrypt`. */
export function redactSettings(text: string): string {
  return redactAs(text, "literal", SETTING);
}

/** For any other text, such as an error, a command line or source code. */
export function redactText(text: string): string {
  if (!mayHoldSecret(text)) return text;
  const named = redactAs(text.includes("@") ? text.replace(ORACLE_LOGIN, `$1${REDACTED}`) : text, "text", ANY_ASSIGNMENT);
  return redactMadeUpWords(redactLoginCalls(named));
}

function redactAs(text: string, place: Place, names: RegExp, encodings = 0): string {
  if (!mayHoldSecret(text)) return text;
  // A cache's key, as a dataset's name, can look like a line of .pgpass.
  const scripted = place === "name" ? text : redactScripts(text);
  const plain = redactValues(redactCommands(redactConnections(redactUnmistakable(scripted), place)), names);
  if (encodings === MOST_ENCODINGS) return plain;
  return redactEncoded(plain, (decoded) =>
    redactAs(decoded, place, names === PARAMETER ? SETTING_IN_A_NAME : names, encodings + 1),
  );
}

/** `names` matches a name and the gap before its value. */
function redactValues(text: string, names: RegExp): string {
  const edits = new Edits(text);
  names.lastIndex = 0;
  for (let match = names.exec(text); match; match = names.exec(text)) {
    const [, name = "", gap = ""] = match;
    if (!isSecretName(name)) continue;
    if (gap === ":" && matchEnd(WORD_AND_COLON, text, names.lastIndex) !== undefined) continue;
    const quoted = quotedValueAt(text, names.lastIndex);
    const isLoose = !quoted && /^(?: is | +|:)$/.test(gap) && !name.startsWith("-");
    if (isLoose && !isLooseSecret(text, name, match.index, names.lastIndex)) continue;
    const [start, end] = quoted ?? bareValueAt(text, names.lastIndex, match.index, gap);
    if (isSecretValue(name, gap, text.slice(start, end))) edits.replace(start, end, REDACTED);
    names.lastIndex = Math.max(end, names.lastIndex);
  }
  return edits.result();
}

/** With no sign between them, what follows a secret's name is mostly the next word of a sentence. */
function isLooseSecret(text: string, name: string, nameAt: number, valueAt: number): boolean {
  if (matchEnd(AFTER_SET, text, nameAt) !== undefined) return true;
  const word = text.slice(valueAt, matchEnd(NEXT_WORD, text, valueAt) ?? valueAt);
  return isNoWord(word) && !/Exception|Error|\.java$/.test(name) && !/\(|=[^=]|:\/\/|^\//.test(word);
}

function isSecretValue(name: string, gap: string, value: string): boolean {
  if (saysNothing(value) || AUTHORIZATION_SCHEME.test(value) || value.startsWith("([")) return false;
  const isJoin = gap === " = " && name.includes(".") && /^\w+\.\w+$/.test(value) && isSecretName(value);
  const isProse = /^:? +$/.test(gap) && !name.startsWith("-");
  return !isJoin && (!isProse || isLikelySecret(name, value));
}

function bareValueAt(text: string, start: number, nameAt: number, gap: string): [number, number] {
  const whole = matchEnd(HIDDEN_PARAMETER, text, start) ?? matchEnd(IN_BRACES, text, start);
  if (whole !== undefined) return [start, whole];
  const inXml = gap.endsWith(">") && !/[=-]>$/.test(gap);
  const pattern = inXml ? BARE_IN_XML : text[nameAt - 1] === "?" || text[nameAt - 1] === "&" ? BARE_IN_QUERY : BARE;
  let end = matchEnd(pattern, text, start) ?? start;
  while (end > start && CLOSERS.has(text.charAt(end - 1))) end--;
  return [start, end];
}
