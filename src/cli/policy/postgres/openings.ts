import { PRODUCTION } from "../../../model/environments.js";
import { groupedBy } from "../../../model/groups.js";
import { assetLabel } from "../../asset-name.js";
import { identifier, literal } from "../../postgres/quote.js";
import type { ColumnAccess, RoleAccess } from "../effective-policy.js";
import type { Privilege, Relation } from "./catalog.js";
import type { Known, KnownRelations } from "./known-relations.js";
import { before, shownAs } from "./masked-sql.js";
import { canLimitRows, hasOwnRowSecurity } from "./row-security.js";
import { labelOf, type Site } from "./site.js";
import { listed, type Plan } from "./steps.js";
import { unvouchedColumns } from "./unvouched.js";

/** What one role gets of one relation. */
export interface Opening {
  role: string;
  relation: Relation;
  isProduction: boolean;
  /** What its view shows of each column, as SQL. Empty when it gets no view. */
  shown: Map<string, string>;
  hasTokens: boolean;
  /** The columns that it may read in the relation itself. */
  direct: string[];
  /** Which rows, as SQL. */
  filter?: string;
  /** Until when the view has any, as SQL, where only grants open it. */
  term?: string;
}

/** A trigger can copy rows, and a foreign key can probe for values. */
export function isForReading({ privilege }: Pick<Privilege, "privilege">): boolean {
  return privilege === "SELECT" || privilege === "TRIGGER" || privilege === "REFERENCES";
}

export class Openings {
  readonly all: Opening[];
  readonly #byPlace: Map<string, Opening>;

  constructor(all: Opening[]) {
    this.all = all;
    this.#byPlace = new Map(all.map((opening) => [`${opening.relation.oid} ${opening.role}`, opening]));
  }

  of(role: string, { oid }: Relation): Opening | undefined {
    return this.#byPlace.get(`${oid} ${role}`);
  }

  /** An update can bring rows within a filter. */
  concernsReading(role: string, relation: Relation, held: Pick<Privilege, "privilege">): boolean {
    if (relation.readingRules.includes(held.privilege)) return true;
    return held.privilege === "UPDATE" ? this.of(role, relation)?.filter !== undefined : isForReading(held);
  }

  /** Whether a role would learn more than it may by a privilege of another's, to whom its row filter does not apply. */
  isExceededBy(role: string, relation: Relation, held: Pick<Privilege, "privilege" | "column">): boolean {
    if (relation.readingRules.includes(held.privilege)) return true;
    if (relation.runsAsReader || !this.concernsReading(role, relation, held)) return false;
    const { direct = [], filter } = this.of(role, relation) ?? {};
    if (filter !== undefined) return true;
    return held.column === null ? direct.length === 0 || direct.length < relation.columns.length : !direct.includes(held.column);
  }
}

/** These are the policy's own word, and wait for nobody's decision. */
const INTENDED = ["NOT_READ", "CLEARANCE"];

/** Notes in `plan` what is withheld until somebody decides. */
export function openingsOf(site: Site, known: KnownRelations, plan: Plan): Openings {
  const unvouchedIn = unvouchedColumns(site, known);
  // A partition has its parent's rows without its parent's tags, so it is read through that.
  const relations = site.relations.filter(({ parents }) => parents.length === 0);
  const all = relations.flatMap((relation) => {
    const policy = known.get(relation.oid);
    const roles = policy?.roles.filter(({ role }) => site.named.includes(role)) ?? [];
    if (!policy || roles.length === 0) return [];
    const unvouched = unvouchedIn(relation, policy);
    for (const [cause, columns] of groupedBy([...unvouched.keys()], (name) => unvouched.get(name)))
      plan.notes.push(`Withheld in ${labelOf(relation)}: ${listed(columns)}, since ${cause}.`);
    if (hasOwnRowSecurity(relation))
      plan.notes.push(
        `${labelOf(relation)} has row security of its own, which a view would get round. Only clear columns are open.`,
      );
    const columns = relation.columns.filter(({ name }) => !unvouched.has(name));
    return roles.flatMap((access) => {
      noteUndecided(plan, relation, access);
      return openingOf(site, { relation, policy, columns }, access, plan) ?? [];
    });
  });
  const read = new Set(all.map(({ relation }) => relation.schema));
  const unknown = relations.filter(({ oid, schema }) => !known.has(oid) && read.has(schema)).map(labelOf);
  if (unknown.length > 0) plan.notes.push(`Withheld, since the graph does not know them: ${unknown.join(", ")}.`);
  return new Openings(all);
}

function noteUndecided(plan: Plan, relation: Relation, { role, columns }: RoleAccess): void {
  const undecided = columns.filter(({ reason, grant }) => reason && !grant && !INTENDED.includes(reason));
  for (const [explanation, alike] of groupedBy(undecided, (column) => column.explanation)) {
    const origin = alike[0]?.origin ? ` See ${assetLabel(alike[0].origin)}.` : "";
    plan.notes.push(
      `For ${role} in ${labelOf(relation)} (${listed(alike.map(({ column }) => column))}): ${explanation}${origin}`,
    );
  }
}

interface Vouched {
  relation: Relation;
  policy: Known;
  columns: Relation["columns"];
}

function openingOf(site: Site, { relation, policy, columns }: Vouched, access: RoleAccess, plan: Plan): Opening | undefined {
  const { role, rows } = access;
  const byName = new Map(access.columns.map((one) => [one.column, one]));
  const open = columns.flatMap((column): (typeof column & ColumnAccess)[] => {
    const found = byName.get(policy.matched.get(column.name)?.name ?? "");
    return found && (found.standing !== "WITHHELD" || found.grant) ? [{ ...found, ...column }] : [];
  });
  if (open.length === 0) return undefined;

  const conditions = rows.map(({ column, values }) => {
    if (!values) throw new Error("The values of a row filter are hidden from this key. It needs the permission to see literals.");
    const [name] = [...policy.matched].find(([, matched]) => matched.name === column) ?? [];
    return name && `${identifier(name)} IN (${values.map(literal).join(", ")})`;
  });
  if (conditions.includes(undefined)) {
    plan.notes.push(
      `${labelOf(relation)} is withheld from ${role}, since it lacks a column that the role's rows are filtered by.`,
    );
    return undefined;
  }
  const filter = conditions.join(" AND ") || undefined;
  const ends = open.flatMap(({ standing, grant }) => (standing === "WITHHELD" && grant ? grant.until : []));
  const last = ends.length === open.length ? ends.sort((a, b) => Date.parse(b) - Date.parse(a))[0] : undefined;
  const inView = hasOwnRowSecurity(relation) ? [] : open;
  const isDirect = filter === undefined || canLimitRows(site, relation, role);
  return {
    role,
    relation,
    isProduction: policy.dataset.environment === PRODUCTION,
    shown: new Map(inView.map((column) => [column.name, shownAs(column, column)])),
    hasTokens: inView.some(({ mask }) => mask === "TOKEN"),
    direct: isDirect ? open.filter(({ standing }) => standing === "CLEAR").map(({ name }) => name) : [],
    filter,
    term: last && before(last),
  };
}
