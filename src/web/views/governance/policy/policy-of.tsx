import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { MINUTELY, useAnswer } from "../../../api/hooks";
import { AccessBadge, reasonOf } from "../../../components/column-access";
import { Section } from "../../../components/layout";
import { Folded } from "../../../components/paging";
import { Answer, Empty, Notice } from "../../../components/states";
import { Table } from "../../../components/table";
import { PolicyOfDocument, type PolicyOfQuery } from "../../../generated/operations";
import { someOf } from "../../../lib/format";
import { type AssetName, type Name, nameOf } from "../../../lib/names";
import { urlOf } from "../../../lib/urls";

type Role = NonNullable<PolicyOfQuery["policy"]["of"][number]>["roles"][number];

export function Unavailable({ reason }: { reason: string | null | undefined }): ReactNode {
  return reason && <Notice tone="bad">Everything is withheld for now. {reason}</Notice>;
}

export function PolicyOf({ asset }: { asset: AssetName }): ReactNode {
  const answer = useAnswer(PolicyOfDocument, { of: nameOf(asset) }, MINUTELY);
  return (
    <Answer to={answer}>
      {({ policy: { unavailable, of } }) => {
        const roles = of[0]?.roles;
        if (!roles) return <Empty icon={Lock} title="This dataset is not known, or was dropped, so all of it is withheld" />;
        if (roles.length === 0)
          return (
            <Notice tone="warn">
              No role of a policy is known for it. The database's own grants decide who can see it, and they are not shown here.
            </Notice>
          );
        return (
          <>
            <Unavailable reason={unavailable} />
            {asset.column == null ? (
              <ByRole dataset={nameOf(asset)} roles={roles} />
            ) : (
              <OfColumn column={asset.column} roles={roles} />
            )}
          </>
        );
      }}
    </Answer>
  );
}

function rowsOf({ rows }: Role): string {
  const filters = rows.map(
    ({ column, values }) =>
      `${column} is ${values ? `${values.length > 1 ? "one of " : ""}${someOf(values, 10)}` : "one of some hidden values"}`,
  );
  return filters.length > 0 ? `Only the rows where ${filters.join(", and ")}.` : "";
}

function ByRole({ dataset, roles }: { dataset: Name; roles: readonly Role[] }): ReactNode {
  const { readers = [], others = [] } = Object.groupBy(roles, ({ reads, columns }) =>
    reads || columns.some(({ grant }) => grant) ? "readers" : "others",
  );
  return (
    <>
      {readers.map((role) => (
        <Section key={role.role} title={`The role ${role.role}`} note={rowsOf(role)}>
          <Folded id="reasons" items={[...Map.groupBy(role.columns, (sight) => sight.access + reasonOf(sight)).values()]}>
            {(groups) => (
              <Table
                rows={groups}
                columns={[
                  {
                    title: "Columns",
                    cell: (group) => <ColumnLinks dataset={dataset} columns={group.map(({ column }) => column)} />,
                  },
                  { title: "Access", kind: "tight", cell: ([first]) => first && <AccessBadge access={first.access} /> },
                  { title: "Why", cell: ([first]) => first && <span className="muted">{reasonOf(first)}</span> },
                ]}
              />
            )}
          </Folded>
        </Section>
      ))}
      {others.length > 0 && (
        <Notice tone="info">
          No rule gives it to {others.map(({ role }) => role).join(", ")}, so all of it is withheld from them.
        </Notice>
      )}
    </>
  );
}

function ColumnLinks({ dataset, columns }: { dataset: Name; columns: readonly string[] }): ReactNode {
  return (
    <Folded id="columns" items={columns} first={12}>
      {(shown) => (
        <span className="row">
          {shown.map((column) => (
            <Link key={column} href={urlOf("/governance/policy", { ...dataset, column })}>
              {column}
            </Link>
          ))}
        </span>
      )}
    </Folded>
  );
}

function OfColumn({ column, roles }: { column: string; roles: readonly Role[] }): ReactNode {
  // A nested field goes by the column that holds it.
  const rows = roles.map((role) => ({
    role,
    sight: role.columns.find((one) => one.column === column) ?? role.columns.find((one) => column.startsWith(`${one.column}.`)),
  }));
  return (
    <Section title="What each role gets here">
      <Table
        rows={rows}
        columns={[
          { title: "Role", cell: ({ role }) => <strong>{role.role}</strong> },
          { title: "Access", kind: "tight", cell: ({ sight }) => <AccessBadge access={sight?.access ?? "WITHHELD"} /> },
          {
            title: "Why",
            cell: ({ role, sight }) => (
              <span className="muted">
                {sight ? reasonOf(sight) : "The column is not known."} {sight?.access !== "WITHHELD" && rowsOf(role)}
              </span>
            ),
          },
        ]}
      />
    </Section>
  );
}
