import { looksGenerated, matchEnd } from "./secret-values.js";
import { isPlainWord } from "./secret-words.js";
import type { SqlToken } from "./sql-tokens.js";

/** Which arguments of a function are secret, counted from 0. */
export interface SecretArguments {
  from: number;
  to?: number;
  /** The place of the secret in a shorter form of the call, where it comes last. */
  orLast?: number;
  /** Literals that are known to be something else. */
  except?: RegExp;
  /** The first argument is mostly data. It is a key when it is a constant, and not a part of something. */
  orConstantFirst?: true;
  /** Nothing is known of the function, so only its literals that look like no secret are kept. */
  unlessPlain?: true;
}

const CIPHER_OPTION =
  /^(?:(?:aes|des|3des|bf|blowfish|rc4|sm4|sha3?|md|hmac)(?:[-_/:]?(?:\d{1,3}|sha|ecb|cbc|gcm|ctr|[co]fb|pad|pkcs|none)){0,6}|ecb|cbc|gcm|ctr|pkcs|none|default|utf-?8|hex|base64|(?:cipher|compress)-algo=.*)$/i;
/** A format, a compression, or a list of columns with their types. */
const FILE_OPTION =
  /^(?:nosign|auto|none|gzip|gz|zstd|lz4|bz2|xz|br|(?:csv|tsv|tabseparated|json|parquet|orc|avro|arrow|native|rowbinary|lineas|raw|values)[a-z]{0,40})$|^[\w`]{1,100} (?:U?Int|Float|String|Date|Decimal|Bool|UUID|Nullable|Array|Map|Tuple|LowCardinality|FixedString|Enum)/i;
const OBJECT_STORES = ["s3", "s3queue", "gcs", "oss", "cosn", "iceberg", "icebergs3", "deltalake", "hudi"];
const AZURE_STORES = ["azureblobstorage", "azurequeue", "icebergazure", "deltalakeazure"];
const DATABASES = ["mysql", "postgresql", "materializedmysql", "materializedpostgresql", "mongodb", "remote", "remotesecure"];

function withClusterForm(names: string[], from: number): [string, SecretArguments][] {
  return names.flatMap((name): [string, SecretArguments][] => [
    [name, { from, except: FILE_OPTION }],
    [`${name}cluster`, { from: from + 1, except: FILE_OPTION }],
  ]);
}

const BY_NAME = new Map<string, SecretArguments>([
  ["password", { from: 0, to: 0 }],
  ["redis", { from: 4, to: 4 }],
  ["dbms_cloud.create_credential", { from: 2 }],
  ["aws_commons.create_aws_credentials", { from: 1 }],
  ["vault.create_secret", { from: 0, to: 0 }],
  ...DATABASES.map((name): [string, SecretArguments] => [name, { from: 4, to: 4, orLast: 3 }]),
  ...withClusterForm(OBJECT_STORES, 1),
  ...withClusterForm(AZURE_STORES, 3),
]);
const CIPHER = /(?:en|de)crypt(?!ed|ion)|hmac|^crypt$|^dbms_crypto\.mac$|^keys\./;
/** SQL Server and BigQuery take the key first, and the others after the data. */
const KEY_COMES_FIRST = /bypassphrase$|^aead\.|^deterministic_|^keys\./;
const KEY_FIRST: SecretArguments = { from: 0, except: CIPHER_OPTION };
const KEY_AFTER_DATA: SecretArguments = { from: 1, except: CIPHER_OPTION, orConstantFirst: true };
/** Table functions that make rows out of their arguments, or whose arguments name tables, which lineage needs. */
const MAKES_ROWS =
  /unnest|explode|flatten|json|xml|split|regexp|series|values|sequence|stack|inline|result_scan|identifier|changes|query|_scan$|^(?:table|lateral|cluster|clusterallreplicas|appends|dictionary|openrowset)$/i;
const OTHER_TABLE_FUNCTION: SecretArguments = { from: 0, except: FILE_OPTION, unlessPlain: true };
/** What follows a server's address may be a login, whatever it looks like. Paths, SQL and options are not. */
const AFTER_ADDRESS: SecretArguments = { from: 1, except: new RegExp(`${FILE_OPTION.source}|^\\W*$|^/|://|\\s`, "i") };
const STARTS_WITH_ADDRESS = /\s{0,40}'(?:[a-z][\w+:]{1,30}:\/\/|[\w.-]{1,200}:\d{2,5}')/iy;
const CONVERTS =
  /^(?:unhex|hextoraw|decode|cast|convert|(?:try_)?to_binary|from_(?:hex|base64)|unbase64|base64_?decode\w*|utl_raw\.cast_to_raw)$/i;
const ENDS_ARGUMENT = /\s{0,40}(?:[,)]|::|AS\b)/iy;
const CLOSES = /\s{0,40}\)/y;

export const FUNCTION_HINTS = ["crypt", "hmac", ...[...BY_NAME.keys()].flatMap((name) => [`${name}(`, `${name} (`])];

/** Matches at the bracket of a table function's call, in SQL or in the JSON that holds it. */
export const TABLE_CALL =
  /(?<=(?:from|join|function|engine ?=|table ?\()(?:\s|\\[nrt]){0,40}[a-z_][\w.]{0,100} ?)\((?=[^()]{0,300}')/iy;

/** A call of one of them, with up to one more level of brackets. */
export const SECRET_CALL = new RegExp(
  String.raw`(?<![\w.])(?:(?:aead\.)?\w{0,30}(?:(?:en|de)crypt|hmac)\w{0,30}|${[...BY_NAME.keys()].join("|")}) ?\((?:[^()]|\([^()]{0,300}\)){0,2000}\)?`,
  "gi",
);

export function secretArgumentsOf(functionName: string): SecretArguments | undefined {
  const name = functionName.toLowerCase();
  if (CIPHER.test(name)) return KEY_COMES_FIRST.test(name) ? KEY_FIRST : KEY_AFTER_DATA;
  return BY_NAME.get(name);
}

/** For a table function that is not listed. Its arguments start at `at`. */
export function secretArgumentsOfTable(functionName: string, sql: string, at: number): SecretArguments | undefined {
  if (MAKES_ROWS.test(functionName)) return undefined;
  return matchEnd(STARTS_WITH_ADDRESS, sql, at) === undefined ? OTHER_TABLE_FUNCTION : AFTER_ADDRESS;
}

/** What holds inside a call that is part of an argument. */
export function secretArgumentsWithin(secrets: SecretArguments | undefined, functionName: string): SecretArguments | undefined {
  return secrets?.orConstantFirst && !CONVERTS.test(functionName) ? { ...secrets, orConstantFirst: undefined } : secrets;
}

/** `isNamed` is for an argument such as `format => 'delta'`. */
export function isSecretArgument(
  secrets: SecretArguments,
  place: number,
  token: SqlToken,
  sql: string,
  isNamed: boolean,
): boolean {
  const { from, to = place, orLast, except, orConstantFirst, unlessPlain } = secrets;
  if (!isConstant(token) || except?.test(token.body)) return false;
  if (unlessPlain || (isNamed && secrets === AFTER_ADDRESS)) return !/\s/.test(token.body) && !isPlainWord(token.body);
  if (place === 0 && orConstantFirst) return matchEnd(ENDS_ARGUMENT, sql, token.end) !== undefined;
  return (place >= from && place <= to) || (place === orLast && matchEnd(CLOSES, sql, token.end) !== undefined);
}

/** Double quotes hold a string in some dialects, and a column in others. */
function isConstant({ kind, body }: SqlToken): boolean {
  if (kind === "literal") return body !== "";
  return kind === "word"
    ? /^0x[\da-f]{8}/i.test(body)
    : kind === "quoted" && body.length >= 12 && looksGenerated(body) && !body.includes("_");
}
