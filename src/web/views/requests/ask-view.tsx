import { KeyRound, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import { hasPart } from "../../../client/words";
import { useAnswer, useChange } from "../../api/hooks";
import { TextField, textIn } from "../../components/action-dialog";
import { Badge } from "../../components/badges";
import { AccessTable } from "../../components/column-access";
import { Filter } from "../../components/controls";
import { GroupHead } from "../../components/group-head";
import { Section } from "../../components/layout";
import { AssetLink } from "../../components/links";
import { Folded } from "../../components/paging";
import { SearchPicker } from "../../components/search-picker";
import { Answer, Empty, Notice } from "../../components/states";
import {
  AskableColumnsDocument,
  AskDocument,
  RequestPreviewDocument,
  type RequestPreviewQuery,
} from "../../generated/operations";
import { dateIn } from "../../lib/format";
import type { Name } from "../../lib/names";
import { paramsOfAsset, urlOf, useParams, useViewState } from "../../lib/urls";
import { Alternatives } from "./alternatives";

interface Wish {
  dataset: Name;
  columns: string[];
}

const FIRST_SHOWN = 20;
const USUAL_DAYS = 30;

export function AskView(): ReactNode {
  const [params, setParams] = useParams();
  const dataset = { namespace: params.get("namespace") ?? "", name: params.get("name") ?? "" };
  const columns = params.getAll("column");
  return (
    <>
      <GroupHead group="Home" title="Ask for access" />
      <div className="page">
        <div className="row">
          <SearchPicker
            className="wide"
            label="Find a dataset or column"
            kinds={["DATASET", "COLUMN"]}
            onChoose={({ asset }) => setParams(paramsOfAsset(asset))}
          />
          {params.has("name") && <AssetLink asset={dataset} placed />}
        </div>
        {params.has("name") ? (
          <div className="with-side side-first">
            <ColumnChoice dataset={dataset} columns={columns} />
            {columns.length > 0 ? (
              <Preview dataset={dataset} columns={columns} />
            ) : (
              <Empty icon={KeyRound} title="Choose the columns that you need" />
            )}
          </div>
        ) : (
          <Empty icon={KeyRound} title="Choose a dataset">
            <p>Before you ask, you will see what your role gets of it today, and the alternatives.</p>
          </Empty>
        )}
      </div>
    </>
  );
}

function ColumnChoice({ dataset, columns }: Wish): ReactNode {
  const [, setParams] = useParams();
  const [text, setText] = useViewState("columns");
  const answer = useAnswer(AskableColumnsDocument, { of: dataset });
  const toggle = (name: string): void =>
    setParams({ column: columns.includes(name) ? columns.filter((one) => one !== name) : [...columns, name] }, { replace: true });
  return (
    <Section title="Columns" padded>
      <Answer to={answer}>
        {({ policy }) => {
          const all = policy.of[0]?.columns ?? [];
          if (all.length === 0) return <Empty icon={SearchX} title="No column of it is known" />;
          return (
            <div className="stack close">
              {all.length > FIRST_SHOWN && <Filter label="Filter the columns" value={text ?? ""} onChange={setText} />}
              <Folded id="columns" items={all.filter(({ name }) => hasPart(name, text?.trim() ?? ""))} first={FIRST_SHOWN}>
                {(shown) =>
                  shown.map((column) => (
                    <label key={column.name} className="check">
                      <input type="checkbox" checked={columns.includes(column.name)} onChange={() => toggle(column.name)} />
                      {column.name} {column.protected && <Badge tone="warn">Protected</Badge>}
                    </label>
                  ))
                }
              </Folded>
            </div>
          );
        }}
      </Answer>
    </Section>
  );
}

function Preview(wish: Wish): ReactNode {
  const [params, setParams] = useParams();
  const answer = useAnswer(RequestPreviewDocument, { ...wish, role: params.get("role") }, { steady: true });
  return (
    <div className="stack" aria-busy={answer.isPlaceholderData}>
      <Answer to={answer}>
        {({ accessPreview: preview }) => (
          <>
            {preview.roles.length > 0 && (
              <label className="row">
                The database role that you work as
                <select
                  value={preview.role ?? ""}
                  onChange={(event) => setParams({ role: event.target.value }, { replace: true })}
                >
                  {preview.role === null && <option value="">Choose one</option>}
                  {preview.roles.map((role) => (
                    <option key={role} value={role}>
                      {role}
                    </option>
                  ))}
                </select>
              </label>
            )}
            {preview.role !== null && (
              <>
                <Alternatives alternatives={preview.alternatives} />
                <Section title={`What ${preview.role} gets today`}>
                  <AccessTable columns={preview.access} />
                </Section>
              </>
            )}
            <AskForm wish={wish} preview={preview} isStale={answer.isPlaceholderData} />
          </>
        )}
      </Answer>
    </div>
  );
}

function AskForm({
  wish,
  preview,
  isStale,
}: {
  wish: Wish;
  preview: RequestPreviewQuery["accessPreview"];
  isStale: boolean;
}): ReactNode {
  const { role, obstacle, owners } = preview;
  const ask = useChange(AskDocument);
  return (
    <Section title="Your request" note={`${owners.length > 0 ? `${owners.join(", ")} or a` : "A"} steward decides.`} padded>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          ask.mutate(
            { ...wish, role, purpose: textIn(form, "purpose"), until: textIn(form, "until") },
            { onSuccess: ({ requestAccess: { id } }) => navigate(urlOf("/requests", { id })) },
          );
        }}
      >
        {obstacle && <Notice tone="warn">{obstacle}</Notice>}
        <TextField label="What do you need them for?" name="purpose" required />
        <div className="row fields">
          <label className="labelled">
            Until the start of this day, in UTC
            <input type="date" name="until" required min={dateIn(1)} max="9999-12-31" defaultValue={dateIn(USUAL_DAYS)} />
          </label>
          <button type="submit" className="button primary" disabled={obstacle !== null || isStale || ask.isPending}>
            Send the request
          </button>
        </div>
        {ask.error && <Notice tone="bad">{ask.error.message}</Notice>}
      </form>
    </Section>
  );
}
