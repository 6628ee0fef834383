import { type ApiKey, type Asker, FIRST_ADMIN_NAME } from "./access.js";
import type { Micros } from "./time.js";

/** Who is who. Names are as the audit trail shows them: `key:NAME` or `user:ID (NAME)`. Letter case is ignored. */

export type KeyOrigin = Pick<ApiKey, "id" | "name" | "createdBy" | "createdAt">;

const KIND = /^(?:user|key|team|group):/;
const USER = /^user:(.*?)(?: \((.*)\))?$/s;
const ADDRESS = /(?<![^\s/<(:])[^\s/<>():@]+@[^\s/<>()@]+/g;

/** No domain ends as `ann@example.com-laptop` does. */
const AFTER_DOMAIN = /(@.*\.\p{L}+)[-_][^.]*$/u;

const folded = (name: string): string => name.trim().normalize("NFC").toLowerCase();
const addressesIn = (name: string): string[] => name.match(ADDRESS) ?? [];

/** `key:ann@example.com/laptop` gives its name and the address in it; a user gives their id and their name. */
function handlesOf(name: string): string[] {
  const own = USER.exec(folded(name))?.slice(1) ?? [folded(name).replace(KIND, "")];
  return own.flatMap((handle) => (handle ? [handle, ...addressesIn(handle)] : []));
}

export function isSamePerson(a: string, b: string): boolean {
  const bare = (name: string): string[] => handlesOf(name).map((handle) => handle.replace(AFTER_DOMAIN, "$1"));
  const theirs = bare(b);
  return bare(a).some((handle) => theirs.includes(handle));
}

/**
 * Whether an owner or a member, such as `team:finance` or `Ann <ann@example.com>`, is the asker or one of their groups.
 * A user's display name does not count, since many providers let users choose it.
 */
export function answersTo({ name, email, groups = [] }: Asker, named: string): boolean {
  const id = USER.exec(name)?.[1];
  const own =
    id === undefined ? handlesOf(name) : [id, email ?? "", ...groups.map((group) => group.replace(/^\//, ""))].map(folded);
  const wanted = folded(named).replace(KIND, "");
  return [wanted, ...addressesIn(wanted)].some((one) => one !== "" && own.includes(one));
}

/**
 * Whether a key was made by this person, or by a key that was. HEADWATER_ADMIN_KEY is nobody's own and makes everybody's keys,
 * so of those only the ones made since `since` count.
 */
export function isKeyMadeBy(person: string, since: Micros, keyId: string | undefined, keys: readonly KeyOrigin[]): boolean {
  const key = keys.find(({ id }) => id === keyId);
  if (!key) return false;
  if (isSamePerson(key.createdBy, person)) return person !== FIRST_ADMIN_NAME || key.createdAt >= since;
  // A name can be used again, so the maker is the last key that had it before.
  const [maker] = keys
    .filter(({ name, createdAt }) => `key:${name}` === key.createdBy && createdAt < key.createdAt)
    .sort((a, b) => b.createdAt - a.createdAt);
  return isKeyMadeBy(person, since, maker?.id, keys);
}
