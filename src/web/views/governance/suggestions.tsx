import type { ReactNode } from "react";
import { usePages } from "../../api/hooks";
import { ActionButton } from "../../components/action-button";
import { ActionDialog, TextField, textIn } from "../../components/action-dialog";
import { Badge } from "../../components/badges";
import { AssetLink } from "../../components/links";
import { Paged } from "../../components/paging";
import { Table } from "../../components/table";
import { AcceptSuggestionDocument, DismissSuggestionDocument, SuggestionsDocument } from "../../generated/operations";
import { type AssetName, assetIdOf, fullLabel } from "../../lib/names";
import { useViewer } from "../../shell/session";

export function Suggestions(): ReactNode {
  const steward = useViewer().roles.includes("STEWARD");
  const pages = usePages(SuggestionsDocument, {}, ({ tagSuggestions }) => tagSuggestions);
  return (
    <>
      <p>Columns whose names hint at personal data. A tag counts only once a steward accepts it.</p>
      <div className="section">
        <Paged pages={pages} empty="There is nothing to suggest">
          {(rows) => (
            <Table
              rows={rows}
              idOf={({ asset }) => assetIdOf(asset)}
              columns={[
                { title: "Column", cell: ({ asset }) => <AssetLink asset={asset} tab="details" placed /> },
                { title: "Tag", cell: ({ key, value }) => <Badge tone="warn">{`${key}: ${value}`}</Badge> },
                {
                  title: "Decision",
                  cell: ({ asset }) => (steward ? <Decision of={asset} /> : <span className="muted">Waiting for a steward</span>),
                },
              ]}
            />
          )}
        </Paged>
      </div>
    </>
  );
}

function Decision({ of }: { of: AssetName }): ReactNode {
  return (
    <div className="row close">
      <ActionButton operation={AcceptSuggestionDocument} variables={{ of }}>
        Accept
      </ActionButton>
      <ActionDialog
        label="Dismiss"
        title="Dismiss this suggestion"
        submit="Dismiss it"
        operation={DismissSuggestionDocument}
        variablesOf={(form) => ({ of, reason: textIn(form, "reason") })}
      >
        <p>
          {fullLabel(of)} in {of.namespace}
        </p>
        <TextField label="Why is the suggestion wrong?" name="reason" required />
      </ActionDialog>
    </div>
  );
}
