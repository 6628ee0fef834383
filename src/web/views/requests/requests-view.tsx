import type { ReactNode } from "react";
import { Link } from "wouter";
import { MINUTELY, usePages } from "../../api/hooks";
import { Choice } from "../../components/controls";
import { GroupHead } from "../../components/group-head";
import { Paged } from "../../components/paging";
import { RequestsDocument } from "../../generated/operations";
import { oneOf, useParams } from "../../lib/urls";
import { AskView } from "./ask-view";
import { RequestFeed } from "./request-feed";
import { RequestView } from "./request-view";

const LISTS = {
  all: { label: "All", filter: {} },
  waiting: { label: "Waiting for you", filter: { waitingForMe: true } },
  mine: { label: "Yours", filter: { mine: true } },
  granted: { label: "Granted", filter: { state: "GRANTED" } },
} as const;
const NAMES = Object.keys(LISTS) as (keyof typeof LISTS)[];

export default function RequestsView({ isNew }: { isNew: boolean }): ReactNode {
  const id = useParams()[0].get("id");
  return isNew ? <AskView /> : id === null ? <RequestList /> : <RequestView id={id} />;
}

function RequestList(): ReactNode {
  const [params, setParams] = useParams();
  const show = oneOf(params.get("show"), NAMES) ?? "all";
  const pages = usePages(
    RequestsDocument,
    { ...LISTS[show].filter, first: 25 },
    ({ accessRequests }) => accessRequests,
    MINUTELY,
  );
  return (
    <>
      <GroupHead group="Home" title="Access requests" about="Your own, and those that you may decide" />
      <div className="page">
        <div className="row spread">
          <Choice
            label="Show"
            value={show}
            options={NAMES.map((name) => [name, LISTS[name].label])}
            onChange={(chosen) => setParams({ show: chosen })}
          />
          <Link className="button primary" href="/requests/new">
            Ask for access
          </Link>
        </div>
        <div className="section">
          <Paged pages={pages} empty={show === "all" ? "There is no request for you to see" : "No request matches"}>
            {(requests) => <RequestFeed requests={requests} />}
          </Paged>
        </div>
      </div>
    </>
  );
}
