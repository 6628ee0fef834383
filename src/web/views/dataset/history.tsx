import type { ReactNode } from "react";
import { Link } from "wouter";
import { counted } from "../../../client/words";
import { usePages } from "../../api/hooks";
import { Badge, type Tone } from "../../components/badges";
import { Section } from "../../components/layout";
import { Time } from "../../components/links";
import { Folded, Paged } from "../../components/paging";
import { RunPlots } from "../../components/run-plot";
import { RunTable } from "../../components/run-table";
import { Table } from "../../components/table";
import { DatasetWritesDocument, SchemaHistoryDocument } from "../../generated/operations";
import type { Name } from "../../lib/names";
import { runUrl } from "../../lib/urls";

interface Props {
  subject: Name & { asOf: string | null };
}

type Columns = readonly { name: string; type: string | null }[];

export function Writes({ subject }: Props): ReactNode {
  const pages = usePages(DatasetWritesDocument, subject, ({ dataset }) => dataset?.writes);
  return (
    <Section title="Runs that wrote it">
      <Paged pages={pages} empty="No run has written it">
        {(rows) => (
          <>
            <RunPlots runs={rows} />
            <RunTable rows={rows} />
          </>
        )}
      </Paged>
    </Section>
  );
}

function editsBetween(older: Columns, newer: Columns): [Tone, string][] {
  const [before, after] = [new Map(older.map(({ name, type }) => [name, type])), new Set(newer.map(({ name }) => name))];
  return [
    ...older.filter(({ name }) => !after.has(name)).map(({ name }): [Tone, string] => ["bad", `− ${name}`]),
    ...newer.flatMap(({ name, type }): [Tone, string][] => {
      if (!before.has(name)) return [["good", `+ ${name}`]];
      const was = before.get(name);
      return was === type
        ? []
        : [[was && type ? "warn" : "plain", `${name}: ${was ?? "type not known"} → ${type ?? "type not known"}`]];
    }),
  ];
}

function Edits({ older, newer }: { older: Columns; newer: Columns }): ReactNode {
  const edits = editsBetween(older, newer);
  if (edits.length === 0) return <span className="muted">Order or descriptions</span>;
  return (
    <Folded id="edits" items={edits} first={12}>
      {(shown) => (
        <span className="row close">
          {shown.map(([tone, text]) => (
            <Badge key={text} tone={tone}>
              {text}
            </Badge>
          ))}
        </span>
      )}
    </Folded>
  );
}

export function SchemaHistory({ subject }: Props): ReactNode {
  const pages = usePages(SchemaHistoryDocument, subject, ({ dataset }) => dataset?.schemaHistory);
  return (
    <Section title="Schema history">
      <Paged pages={pages} empty="No schema has been seen">
        {(versions) => (
          <Table
            // The oldest of a page waits for the version that it is compared with.
            rows={versions
              .map((version, index) => ({ ...version, older: versions[index + 1] }))
              .filter(({ older }) => older || !pages.hasMore)}
            columns={[
              {
                title: "Since",
                kind: "tight",
                cell: ({ since, run }) =>
                  run ? (
                    <Link className="name" href={runUrl(run.id)}>
                      <Time value={since} />
                    </Link>
                  ) : (
                    <Time value={since} />
                  ),
              },
              {
                title: "Change",
                cell: ({ columns, older }) =>
                  older ? (
                    <Edits older={older.columns} newer={columns} />
                  ) : (
                    `First seen, with ${counted(columns.length, "column")}`
                  ),
              },
            ]}
          />
        )}
      </Paged>
    </Section>
  );
}
