import { LRUCache } from "lru-cache";
import { nameParts } from "../../model/words.js";
import { mayHoldSecret } from "./secret-hints.js";

const PASSWORD_WORD =
  /(?:password|passwd|passphrase|passcode|secret|credential)s?$|^pwd$|^(?:api|access|private|secret|account)key$/;
/** Alone, each of these is as often the name of something harmless, such as a coin's ticker or a way to log in. */
const DOUBTFUL_WORD = /^(?:token|pass|authorization|cookie|auth|sig|signature|sas)$/;
const SECRET_PHRASE =
  /\b(?:(?:api|access|private|account|encryption|signing|symmetric|master|ssh|license|aws|app|client|fernet|storage|keystore|subscription) key|jaas config|azure sas|auth user info|keyfile (?:dict|json))\b/;
/** A name that ends like this describes a secret without holding it. */
const ABOUT_A_SECRET =
  /^(?:provider|type|kind|name|count|enabled|length|at|date|time|status|path|file|location|exception|error|required|policy)$/;
const ASKS_A_QUESTION = /^(?:is|has|use|uses|needs|requires)$/;
const KEY_VARIABLE = /^[A-Z][A-Z\d_]*(?<!PRIMARY|FOREIGN|PARTITION|SORT|DIST|UNIQUE|SURROGATE|BUSINESS|JOIN|MERGE)_KEY$/;
const SAYS_NOTHING = /^(?:true|false|yes|no|y|n|null|none|undefined|[^\p{L}\p{N}]*)$/iu;

const LONGEST_NAME = 200;
const SHORTEST_TOKEN = 12;

const verdicts = new LRUCache<string, boolean>({ max: 10_000 });

/** Whether a property, variable or option of this name holds a secret. */
export function isSecretName(name: string): boolean {
  const tail = name.slice(-LONGEST_NAME);
  if (!mayHoldSecret(tail)) return false;
  let verdict = verdicts.get(tail);
  if (verdict === undefined) {
    verdict = namesASecret(nameParts(tail));
    // A slice would keep the whole event in memory.
    verdicts.set(Buffer.from(tail).toString(), verdict);
  }
  return verdict;
}

function namesASecret(words: readonly string[]): boolean {
  const last = words.at(-1) ?? "";
  if (ABOUT_A_SECRET.test(last) || ASKS_A_QUESTION.test(words[0] ?? "")) return false;
  return (
    DOUBTFUL_WORD.test(last) ||
    last.endsWith("token") ||
    words.some((word) => PASSWORD_WORD.test(word)) ||
    SECRET_PHRASE.test(words.join(" "))
  );
}

/** Among settings, a name such as STRIPE_KEY counts too. In SQL it would be a column. */
export function isSecretSetting(name: string): boolean {
  return isSecretName(name) || (name.length < LONGEST_NAME && KEY_VARIABLE.test(name));
}

export function saysNothing(value: string): boolean {
  return value.length <= SHORTEST_TOKEN && SAYS_NOTHING.test(value);
}

/** For prose and conditions, where a secret's name may stand next to something else: `Invalid token: expired`, `token = 'ETH'`. */
export function isLikelySecret(name: string, value: string): boolean {
  const word = name.slice(name.lastIndexOf(".") + 1).toLowerCase();
  return !saysNothing(value) && (value.length >= SHORTEST_TOKEN || !DOUBTFUL_WORD.test(word));
}
