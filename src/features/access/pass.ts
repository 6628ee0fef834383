import { QueryError } from "../../graph/read/errors.js";
import {
  type Asker,
  maySendIn,
  maySendJob,
  mayWriteDataset,
  type Permission,
  type Role,
  seesOnlyPart,
  type TrailKind,
} from "../../model/access.js";
import { matchesDataset } from "../../model/name-patterns.js";
import type { Name } from "../../model/names.js";
import type { Author, Keys } from "./keys.js";
import { couldWidenItsSight, NEEDS_DATASETS } from "./sight.js";
import type { Trail } from "./trail.js";

/** Who is asking, or why that is not known. */
export type Identity =
  { asker: Asker; keyRequired: boolean } | { asker?: undefined; problem: string; code: "UNAUTHENTICATED" | "UNAVAILABLE" };

/** GraphQL reaches these from another thread, so it can use only the methods that take and give plain data in a promise. */
export interface Registers {
  keys: Keys;
  trail: Trail;
}

/** What another thread needs to make the same pass. */
export interface Papers {
  identity: Identity;
  action: string;
  address: string | undefined;
}

/** What one request may do. Every check of a role, for routes and for GraphQL alike, is made here. */
export class Pass {
  readonly identity: Identity;
  readonly #registers: Registers;
  readonly #action: string;
  readonly #address: string | undefined;
  readonly #refusals = new Map<string, QueryError>();

  constructor(identity: Identity, registers: Registers, action: string, address: string | undefined) {
    this.identity = identity;
    this.#registers = registers;
    this.#action = action;
    this.#address = address;
  }

  get refused(): boolean {
    return this.#refusals.size > 0;
  }

  /** False on a server that lets anyone in. */
  get hasKeys(): boolean {
    return !this.identity.asker || this.identity.keyRequired;
  }

  /** Requests with the same one share the server's time. */
  get caller(): string {
    return (this.hasKeys ? this.identity.asker?.name : undefined) ?? this.#address ?? "";
  }

  papers(): Papers {
    return { identity: this.identity, action: this.#action, address: this.#address };
  }

  has(role: Role): boolean {
    return this.identity.asker?.roles.includes(role) ?? false;
  }

  may(permission: Permission): boolean {
    return this.identity.asker?.permissions?.includes(permission) ?? false;
  }

  /** Throws unless the asker has this role. */
  require(role: Role): Asker {
    const { identity } = this;
    if (!identity.asker) throw this.refuse(identity.problem, identity.code);
    if (!this.has(role))
      throw this.refuse(`This needs the role ${role.toLowerCase()}, which ${identity.asker.name} does not have.`);
    if (role === "PRODUCER" && couldWidenItsSight(identity.asker)) throw this.refuse(NEEDS_DATASETS);
    return identity.asker;
  }

  /** Throws unless the asker may send events in this namespace. */
  requireNamespace(namespace: string): void {
    const { name, namespaces } = this.require("PRODUCER");
    if (!maySendIn({ namespaces }, namespace)) throw this.#outside("The event is outside the job namespaces", name, namespaces);
  }

  /** Throws unless the asker may send events of this job. */
  requireJob(job: Name): void {
    this.requireNamespace(job.namespace);
    const asker = this.require("PRODUCER");
    if (!maySendJob(asker, job)) throw this.#outside("The event is outside the jobs", asker.name, asker.jobs);
  }

  /** Throws unless the asker may say that it writes this dataset. */
  requireDataset(dataset: Name): void {
    const asker = this.require("PRODUCER");
    if (!mayWriteDataset(asker, dataset))
      throw this.#outside("The event writes outside the datasets", asker.name, asker.datasets);
  }

  /** Throws unless a steward may bring this name into the graph. A limited one could otherwise join a hidden dataset to their own. */
  requireOwnName(name: Name, isJobToo: boolean): void {
    const asker = this.require("STEWARD");
    if (!seesOnlyPart(asker)) return;
    if (!matchesDataset(asker.datasets ?? [], name))
      throw this.#outside("The name is outside the datasets", asker.name, asker.datasets);
    if (isJobToo && !maySendJob({ jobs: asker.jobs }, name))
      throw this.#outside("The name is outside the jobs", asker.name, asker.jobs);
  }

  /** Notes a refusal in the audit trail, once for the request, and gives the error to throw. */
  refuse(reason: string, code: QueryError["code"] = "FORBIDDEN"): QueryError {
    let error = this.#refusals.get(reason);
    if (!error) {
      error = new QueryError(code, reason);
      this.#refusals.set(reason, error);
      this.#registers.trail.refused({
        by: this.identity.asker?.name,
        address: this.#address,
        action: this.#action,
        detail: reason,
      });
    }
    return error;
  }

  /** Writes a line in the audit trail. Call it before the deed, so that none goes unrecorded. */
  record(kind: Extract<TrailKind, "CHANGE" | "EXPORT" | "READ">, action: string, detail: object = {}): Promise<void> {
    const by = this.identity.asker?.name;
    return this.#registers.trail.record({ kind, by, address: this.#address, action, detail: JSON.stringify(detail) });
  }

  /** The keys and the audit trail, for an admin. */
  registers(): Registers & { author: Author } {
    return { ...this.#registers, author: { by: this.require("ADMIN").name, address: this.#address } };
  }

  /** The refused name is not quoted, since it has not been cleared of passwords. */
  #outside(what: string, name: string, limit: readonly string[] = []): QueryError {
    return this.refuse(`${what} to which ${name} is limited: ${limit.join(", ").slice(0, 200)}.`);
  }
}
