import { randomBytes } from "node:crypto";
import { badInput, QueryError } from "../../graph/read/errors.js";
import type { Store } from "../../graph/store/store.js";
import { type ApiKey, type Asker, askerOf, PERMISSIONS, type Permission, ROLES, type Role } from "../../model/access.js";
import { sha256Hex } from "../../model/hash.js";
import { type Micros, now } from "../../model/time.js";
import { couldWidenItsSight, NEEDS_DATASETS } from "./sight.js";
import { trailChange } from "./trail.js";

export interface KeyRequest {
  name: string;
  roles: readonly Role[];
  permissions?: readonly Permission[] | null;
  namespaces?: readonly string[] | null;
  jobs?: readonly string[] | null;
  datasets?: readonly string[] | null;
  expiresAt?: Micros | null;
}

export interface NewKey {
  key: ApiKey;
  /** Shown once, and never stored. */
  secret: string;
}

/** Who changes a key, for the audit trail. */
export interface Author {
  by: string;
  address?: string;
}

export type KeyState = "ACTIVE" | "EXPIRED" | "REVOKED";

const GROUP = "all";
const COUNTER = "keys";
const MOST_LIMITS = 100;
const NAME = /^[\p{L}\p{N}][\p{L}\p{N} ._@/-]{0,99}$/u;

export function stateOfKey({ revokedAt, expiresAt = Infinity }: ApiKey): KeyState {
  return revokedAt !== undefined ? "REVOKED" : expiresAt <= Date.now() * 1000 ? "EXPIRED" : "ACTIVE";
}

export function askerOfKey(key: ApiKey): Asker {
  return { ...askerOf(`key:${key.name}`, [key]), keyId: key.id };
}

const isActiveAdmin = (key: ApiKey): boolean => stateOfKey(key) === "ACTIVE" && key.roles.includes("ADMIN");

function checkRequest({ name, roles, permissions, namespaces, jobs, datasets, expiresAt }: KeyRequest): void {
  if (!NAME.test(name))
    throw badInput("A key's name is up to 100 letters, digits, spaces and . _ @ / -, and starts with a letter or digit.");
  if (roles.length === 0) throw badInput("A key needs a role.");
  if ((expiresAt ?? Infinity) <= now()) throw badInput("A key's expiry must be in the future.");
  if (permissions?.length && roles.every((role) => role === "PRODUCER"))
    throw badInput("A permission adds to what a reader sees, so the key must be able to read.");
  if ((jobs || datasets) && roles.includes("ADMIN"))
    throw badInput("An admin can make any key, so an admin's key cannot be limited to jobs or datasets.");
  if (couldWidenItsSight({ roles, jobs, datasets })) throw badInput(NEEDS_DATASETS);
  if (namespaces && (!roles.includes("PRODUCER") || roles.includes("ADMIN") || roles.includes("STEWARD")))
    throw badInput("Namespaces limit only what a producer sends, so the key must be a producer's, and no steward's or admin's.");
  for (const [what, list] of Object.entries({ namespaces, jobs, datasets })) {
    if (list && (list.length === 0 || list.length > MOST_LIMITS || list.some((one) => one === "" || one.length > 1000)))
      throw badInput(`Give 1 to ${MOST_LIMITS} ${what} of 1 to 1000 characters, or leave the list out.`);
  }
}

const distinct = (list: readonly string[] | null | undefined): string[] | undefined => (list ? [...new Set(list)] : undefined);

/** API keys. Requests are checked against a copy in memory, so that intake neither waits for the store nor needs it. */
export class Keys {
  readonly #store: Store;
  /** An admin can get in without any of these keys. */
  readonly #hasOtherAdmin: boolean;
  #copy: { revision: number; byHash: Map<string, ApiKey> } | undefined;

  constructor(store: Store, hasOtherAdmin: boolean) {
    this.#store = store;
    this.#hasOtherAdmin = hasOtherAdmin;
  }

  /** Whether a key has ever been made. Undefined until the store has been read. */
  get exist(): boolean | undefined {
    return this.#copy && this.#copy.byHash.size > 0;
  }

  /** From the copy, in whatever state. */
  withHash(hash: string): ApiKey | undefined {
    return this.#copy?.byHash.get(hash);
  }

  /** Brings the copy up to date, and returns its revision. */
  async refresh(): Promise<number> {
    const revision = await this.#store.counter(COUNTER);
    if (revision !== this.#copy?.revision) {
      const [rows = []] = await this.#store.scan("apiKeys", [{ group: GROUP }]);
      // A slow read must not bring back a key that a quicker one has seen revoked.
      if (revision > (this.#copy?.revision ?? -1))
        this.#copy = { revision, byHash: new Map(rows.map(({ value }) => [value.hash, value])) };
    }
    return revision;
  }

  /** Oldest first. */
  async list(): Promise<ApiKey[]> {
    await this.refresh();
    return this.#all();
  }

  async create(request: KeyRequest, author: Author): Promise<NewKey> {
    checkRequest(request);
    const secret = `hw_${randomBytes(32).toString("base64url")}`;
    const key: ApiKey = {
      id: randomBytes(6).toString("hex"),
      name: request.name,
      hash: sha256Hex(secret),
      roles: ROLES.filter((role) => request.roles.includes(role)),
      permissions: request.permissions?.length ? PERMISSIONS.filter((one) => request.permissions?.includes(one)) : undefined,
      namespaces: distinct(request.namespaces),
      jobs: distinct(request.jobs),
      datasets: distinct(request.datasets),
      createdAt: now(),
      createdBy: author.by,
      expiresAt: request.expiresAt ?? undefined,
    };
    await this.#change("createKey", author, (keys) => {
      if (keys.some((other) => other.name === key.name && stateOfKey(other) === "ACTIVE"))
        throw badInput(`An active key is already named "${key.name}". Revoke it, or choose another name.`);
      if (keys.length === 0 && !this.#hasOtherAdmin && !(isActiveAdmin(key) && key.expiresAt === undefined))
        throw badInput("The first key closes the server to anyone without one, so it must be an admin's, with no expiry.");
      return key;
    });
    return { key, secret };
  }

  /** By id, or by the name of an active key. */
  revoke(idOrName: string, author: Author): Promise<ApiKey> {
    return this.#change("revokeKey", author, (keys) => {
      const key =
        keys.find(({ id }) => id === idOrName) ?? keys.find((one) => one.name === idOrName && stateOfKey(one) === "ACTIVE");
      if (!key) throw new QueryError("NOT_FOUND", "No key has this id, and no active key has this name.");
      if (!this.#hasOtherAdmin && isActiveAdmin(key) && !keys.some((other) => other !== key && isActiveAdmin(other)))
        throw badInput("This is the last admin key. Create another first.");
      return { ...key, revokedAt: key.revokedAt ?? now() };
    });
  }

  /** Adds the keys of a backup that are not here, and gives their number. One that either side has revoked is revoked. */
  async restore(saved: readonly ApiKey[]): Promise<number> {
    for (;;) {
      const expected = await this.refresh();
      const here = new Map(this.#all().map((key) => [key.id, key]));
      const changes = [...new Map(saved.map((key) => [key.id, key])).values()].map((key) => {
        const own = here.get(key.id) ?? key;
        const value = { ...own, revokedAt: own.revokedAt ?? key.revokedAt };
        return { table: "apiKeys" as const, group: GROUP, order: key.id, value };
      });
      if (!(await this.#store.commit(changes, { counter: COUNTER, expected }))) continue;
      await this.refresh();
      return changes.filter(({ order }) => !here.has(order)).length;
    }
  }

  #all(): ApiKey[] {
    return [...(this.#copy?.byHash.values() ?? [])].sort((a, b) => a.createdAt - b.createdAt);
  }

  /** The key and its line in the trail are one commit. */
  async #change(action: string, author: Author, decide: (keys: ApiKey[]) => ApiKey): Promise<ApiKey> {
    for (;;) {
      const expected = await this.refresh();
      const key = decide(this.#all());
      const { id, name, roles, permissions, namespaces, jobs, datasets } = key;
      const detail = JSON.stringify({ id, name, roles, permissions, namespaces, jobs, datasets });
      const line = trailChange({ kind: "KEY", ...author, action, detail });
      if (
        await this.#store.commit([{ table: "apiKeys", group: GROUP, order: key.id, value: key }, line], {
          counter: COUNTER,
          expected,
        })
      ) {
        // Should this fail, the next refresh makes up for it; the secret must still reach its maker.
        await this.refresh().catch(() => undefined);
        return key;
      }
    }
  }
}
