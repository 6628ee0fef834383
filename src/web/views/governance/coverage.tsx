import type { ReactNode } from "react";
import { usePages } from "../../api/hooks";
import { Badge, Owners, type Tone } from "../../components/badges";
import { Incomplete } from "../../components/completeness";
import { Choice } from "../../components/controls";
import { AssetLink } from "../../components/links";
import { Paged } from "../../components/paging";
import { Table } from "../../components/table";
import { CoverageDocument, type ShortfallKind } from "../../generated/operations";
import { plainly, sentenceCase } from "../../lib/format";
import { oneOf, useParams } from "../../lib/urls";

const KINDS = ["FAILING_TESTS", "STALE", "UNKNOWN_COLUMN_LINEAGE", "NO_OWNER", "NO_DESCRIPTION"] as const;
const OPTIONS = ["ALL", ...KINDS].map((kind) => [kind, sentenceCase(kind)] as const);
/** The other kinds say all in their names. */
const SERIOUS: Partial<Record<ShortfallKind, Tone>> = { FAILING_TESTS: "bad", STALE: "warn", UNKNOWN_COLUMN_LINEAGE: "warn" };

export function Coverage(): ReactNode {
  const [params, setParams] = useParams();
  const only = oneOf(params.get("only"), KINDS);
  const environment = params.get("environment");
  const pages = usePages(CoverageDocument, { kinds: only && [only], environment }, ({ coverage }) => coverage);
  return (
    <>
      <div className="row">
        <p className="grow roomy">
          Datasets in {environment === "all" ? "any environment" : (environment ?? "production")} that lack something
        </p>
        <label className="check">
          <input
            type="checkbox"
            checked={environment === "all"}
            onChange={(event) => setParams({ environment: event.target.checked ? "all" : null })}
          />
          All environments
        </label>
        <Choice
          label="Show"
          value={only ?? "ALL"}
          options={OPTIONS}
          onChange={(kind) => setParams({ only: oneOf(kind, KINDS) })}
        />
      </div>
      {pages.data && <Incomplete completeness={pages.data.completeness} />}
      <div className="section">
        <Paged
          pages={pages}
          empty={pages.data?.completeness.complete ? "No dataset falls short" : "None was found among what could be looked at"}
        >
          {(rows) => (
            <Table
              rows={rows}
              columns={[
                { title: "Dataset", cell: ({ dataset }) => <AssetLink asset={dataset} tab="details" placed /> },
                {
                  title: "Shortfalls",
                  cell: ({ shortfalls }) => (
                    <div className="stack close">
                      <span className="row close">
                        {[...new Set(shortfalls.map(({ kind }) => kind))].map((kind) => (
                          <Badge key={kind} tone={SERIOUS[kind]}>
                            {sentenceCase(kind)}
                          </Badge>
                        ))}
                      </span>
                      {shortfalls.map(
                        ({ kind, message }, index) =>
                          SERIOUS[kind] && (
                            <p key={index} className="muted small clamped">
                              {plainly(message)}
                            </p>
                          ),
                      )}
                    </div>
                  ),
                },
                { title: "Owners", cell: ({ dataset }) => <Owners owners={dataset.owners} /> },
              ]}
            />
          )}
        </Paged>
      </div>
    </>
  );
}
