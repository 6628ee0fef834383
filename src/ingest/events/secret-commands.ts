import { Edits, REDACTED } from "./edits.js";
import { matchEnd, quotedValueAt } from "./secret-values.js";
import { COMMAND_HINTS, redactQuotedCommands } from "./secret-words.js";

/** How a program takes a secret, other than by a flag that is named for one. */
interface Program {
  /** The secret is the next word, or is joined to the flag. */
  flags?: string[];
  /** With a space after it, this flag asks for the password, and the next word is something else. */
  joinedFlag?: string;
  /** Flags before `user:password`. */
  loginFlags?: string[];
  /** It takes `user/password@database`. */
  slashLogin?: true;
  /** The secret is a word of its own, after arguments that match this. */
  after?: RegExp;
}

const KINDS: [names: string, program: Program][] = [
  ["mysql mysqldump mysqlimport mysqlsh mariadb mariadb-dump 7z 7za unrar", { joinedFlag: "-p" }],
  ["mysqladmin mariadb-admin", { joinedFlag: "-p", after: / password$/ }],
  ["isql iusql", { flags: ["-P"], after: /^(?: -[a-z])*(?: [^-\s]\S*){2}$| -pa?$/ }],
  ["isql-fb", { after: / -pa?$/i }],
  ["htpasswd", { after: /^(?= -\w*b)(?: -\w*n\w* \S+| -(?!\w*n)\w+ \S+ \S+)$/ }],
  ["rabbitmqctl", { after: / (?:add_user|change_password|authenticate_user) \S+$/ }],
  ["mc mcli", { after: /^ (?:alias set|config host add)(?: \S+){3}$|^ admin user add \S+ \S+$/ }],
  ["smbclient", { loginFlags: ["-U", "--user"], after: /^ [/\\]{2}\S+$/ }],
  ["beeline cqlsh mongo mongosh mongodump mongorestore mongoexport mongoimport cypher-shell hdbsql sshpass", { flags: ["-p"] }],
  ["sqlcmd bcp osql", { flags: ["-P", "/P"] }],
  ["tsql sqsh mssql-cli mosquitto_pub mosquitto_sub", { flags: ["-P"] }],
  ["vsql ldapsearch ldapmodify ldapadd", { flags: ["-w"] }],
  ["nzsql nzload plink pscp", { flags: ["-pw"] }],
  ["redis-cli valkey-cli", { flags: ["-a"], after: / auth(?: \S+)?$/i }],
  ["openssl", { flags: ["-k", "-K", "-passin", "-passout"] }],
  ["keytool jarsigner", { flags: ["-storepass", "-keypass", "-srcstorepass", "-deststorepass"] }],
  ["zip unzip", { flags: ["-P"] }],
  ["curl lftp", { loginFlags: ["-u", "-U", "--user", "--proxy-user"] }],
  ["sqlplus sqlldr sqlcl expdp impdp rman dgmgrl", { slashLogin: true }],
];
const PROGRAMS = new Map(KINDS.flatMap(([names, program]) => names.split(" ").map((name) => [name, program] as const)));
const ANY_PROGRAM = `(?:${[...PROGRAMS.keys()].join("|")})(?:\\.exe)?`;
/** Any other program that is given a user, or told to log in, may be given a password by `-p`. */
const NAMES_A_USER = /^(?:-[uU]|--?user(?:name)?|login)$/;
/** Firebird's programs take any start of `-password`. The others are found by their names. */
const SHORTENED_FLAG = /^-pas(?:swo?r?)?$/i;
const COMMAND = new RegExp(
  String.raw`(?<![\w.-])(?:${ANY_PROGRAM}|-u|--?user(?:name)?|login|-pas(?:swo?r?)?)(?=[ \t]|\\?['"],)`,
  "gi",
);
const STARTS_WITH_PROGRAM = new RegExp(String.raw`^\s{0,40}!?${ANY_PROGRAM} `, "i");
/** Between words: spaces, a line that goes on, or the comma of a printed list. */
const GAP = /,?(?:[ \t]|\\\r?\n){1,200}|,/y;
const BARE_WORD = /(?:[^\s'"|;&\\]|[|;&](?=[^\s|&])|\\(?![\r\n'"])){1,2000}/y;
const OPENS_A_WORD = /\\?['"][^\s,)\]]/y;
const PORT_OR_PATH = /^[\d:.]+$|^\.{0,2}\//;
const SLASH_LOGIN = /^(?:\w{1,20}=)?[\w$#]{1,128}\/(?=[^@\s])/;
const MOST_WORDS = 200;
const MOST_ARGUMENT_CHARACTERS = 500;

export const PROGRAM_HINTS = [
  ...COMMAND_HINTS,
  "kinit",
  "sudo -S",
  " -p",
  "'-p",
  '"-p',
  ...[...PROGRAMS.keys()].flatMap((name) => [" ", '"', "'", ".exe"].map((after) => name + after)),
];

/** What is piped into a program that reads a password. */
const PIPED = /(\b(?:echo|printf) (?:-n )?['"]?)[^\s'"|]{1,500}(?=['"]? ?\| ?(?:kinit|sudo -S|[^\n|]{0,200}--password-stdin))/g;

/** Reads a command line word by word. */
export class ArgumentList {
  #program: Program | undefined;
  #hasUser = false;
  #previous = "";
  /** The first words after the program, each after a space. */
  #arguments = "";

  /** Where the secret starts in this word, if it holds one. */
  take(word: string): number | undefined {
    const secretAt = this.#secretIn(word, this.#previous);
    this.#previous = secretAt === undefined ? word : "";
    if (this.#program?.after && this.#arguments.length < MOST_ARGUMENT_CHARACTERS)
      this.#arguments += ` ${word.slice(0, MOST_ARGUMENT_CHARACTERS).replace(/\s/g, "_")}`;
    if (secretAt !== undefined) return secretAt;
    const name = word.slice(word.lastIndexOf("/") + 1).toLowerCase();
    this.#program ??= PROGRAMS.get(name.replace(/\.exe$/, ""));
    this.#hasUser ||= NAMES_A_USER.test(word);
    return undefined;
  }

  #secretIn(word: string, previous: string): number | undefined {
    if (word === "") return undefined;
    if (SHORTENED_FLAG.test(previous)) return 0;
    if (!this.#program)
      return this.#hasUser && /^-pa?$/i.test(previous) && !word.startsWith("-") && !PORT_OR_PATH.test(word) ? 0 : undefined;
    const { flags = [], joinedFlag, loginFlags = [], slashLogin, after } = this.#program;
    if (flags.includes(previous) || (!word.startsWith("-") && after?.test(this.#arguments))) return 0;
    const flag = [...flags, joinedFlag].find((start) => start?.startsWith("-") && word.startsWith(start) && word !== start);
    if (flag && !flags.includes(word) && (flag.length === 2 || word[flag.length] === "=")) return flag.length;
    if (loginFlags.includes(previous) || loginFlags.some((start) => word.startsWith(start) && !word.startsWith(`${start}-`)))
      return /^[^:%,]{0,200}[:%,](?=.)/.exec(word)?.[0].length;
    return slashLogin && !/^(?!userid)\w+=/i.test(word) ? SLASH_LOGIN.exec(word)?.[0].length : undefined;
  }

  /** Whether a quote straight after this word opens its secret, as in `-p'x'` and `scott/"x"`. */
  awaitsSecret(word: string): boolean {
    return this.#secretIn(`${word}x`, this.#previous) === word.length;
  }
}

export function startsWithProgram(text: string): boolean {
  return STARTS_WITH_PROGRAM.test(text);
}

/** `sqlcmd -U etl -P x` gives `sqlcmd -U etl -P ***`, also where it is printed as a list. */
export function redactCommands(sent: string): string {
  const text = sent.includes("|") ? sent.replace(PIPED, `$1${REDACTED}`) : sent;
  const edits = new Edits(text);
  COMMAND.lastIndex = 0;
  for (let match = COMMAND.exec(text); match; match = COMMAND.exec(text))
    COMMAND.lastIndex = redactArguments(text, match[0], COMMAND.lastIndex, edits);
  return redactQuotedCommands(edits.result());
}

/** Gives the place from which to look for the next command. */
function redactArguments(text: string, first: string, from: number, edits: Edits): number {
  const command = new ArgumentList();
  command.take(first);
  let at = matchEnd(/\\?['"]/y, text, from) ?? from;
  for (let count = 0; count < MOST_WORDS; count++) {
    const wordAt = matchEnd(GAP, text, at);
    if (wordAt === undefined) break;
    const quoted = quotedWordAt(text, wordAt);
    const [start, end] = quoted ?? [wordAt, matchEnd(BARE_WORD, text, wordAt) ?? wordAt];
    const word = text.slice(start, end);
    const joined = !quoted && command.awaitsSecret(word) ? quotedWordAt(text, end) : undefined;
    const secretAt = command.take(word);
    if (joined) edits.replace(...joined, REDACTED);
    else if (secretAt !== undefined) edits.replace(start + secretAt, start + endOfSecret(word, secretAt), REDACTED);
    // A command in quotes, or one that another starts, is read by itself.
    else if (quoted ? word.includes(" ") && holdsCommand(word) : startsAnother(text, wordAt, end)) return start;
    at = joined ? joined[1] + joined[0] - end : end + start - wordAt;
  }
  return Math.min(at, text.length);
}

function quotedWordAt(text: string, at: number): [number, number] | undefined {
  return matchEnd(OPENS_A_WORD, text, at) === undefined ? undefined : quotedValueAt(text, at);
}

function holdsCommand(word: string): boolean {
  return word.split(" ").some((part) => PROGRAMS.has(part));
}

/** After a flag, a word such as `mysql` is a host or a database. */
function startsAnother(text: string, start: number, end: number): boolean {
  return PROGRAMS.has(text.slice(start, end)) && !/\s--?\w+ $/.test(text.slice(Math.max(0, start - 20), start));
}

/** The database in `scott/x@db` stays. */
function endOfSecret(word: string, secretAt: number): number {
  const database = word[secretAt - 1] === "/" ? word.lastIndexOf("@") : -1;
  return database > secretAt ? database : word.length;
}
