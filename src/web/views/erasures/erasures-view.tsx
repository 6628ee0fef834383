import type { ReactNode } from "react";
import { Link } from "wouter";
import { counted } from "../../../client/words";
import { MINUTELY, usePages } from "../../api/hooks";
import { Choice } from "../../components/controls";
import { GroupHead } from "../../components/group-head";
import { Section } from "../../components/layout";
import { Paged } from "../../components/paging";
import { CasesDocument, TasksDocument } from "../../generated/operations";
import { formatNumber } from "../../lib/format";
import { fullLabel } from "../../lib/names";
import { urlOf, useParams } from "../../lib/urls";
import { useIsLimited, useViewer } from "../../shell/session";
import { CaseBadges, CaseView } from "./case-view";
import { TaskFeed } from "./task-feed";

export default function ErasuresView(): ReactNode {
  const id = useParams()[0].get("case");
  const isLimited = useIsLimited();
  if (id !== null) return <CaseView id={id} />;
  return (
    <>
      <GroupHead group="Home" title="Erasures" about="The soonest due first" />
      <div className={isLimited ? "page" : "page halves"}>
        {!isLimited && <Cases />}
        <OpenTasks />
      </div>
    </>
  );
}

function Cases(): ReactNode {
  const [params, setParams] = useParams();
  const status = params.get("status") === "CLOSED" ? "CLOSED" : "OPEN";
  const pages = usePages(CasesDocument, { status }, ({ erasureCases }) => erasureCases, MINUTELY);
  return (
    <Section
      title="Cases"
      actions={
        <Choice
          label="Cases"
          value={status}
          options={[
            ["OPEN", "Open"],
            ["CLOSED", "Closed"],
          ]}
          onChange={(chosen) => setParams({ status: chosen })}
        />
      }
    >
      <Paged pages={pages} empty={`No case is ${status.toLowerCase()}`}>
        {(cases) => (
          <div className="feed">
            {cases.map((one) => (
              <Link key={one.id} href={urlOf("/erasures", { case: one.id })}>
                <span className="row close">
                  <strong>{one.id}</strong> <CaseBadges erasure={one} />
                </span>
                <span className="muted">One person, by {fullLabel(one.of)}</span>
                {one.tasks.length > 0 && (
                  <span className="small">
                    {formatNumber(one.tasks.filter((task) => task.status === "DONE").length)} of{" "}
                    {counted(one.tasks.length, "task")} done
                  </span>
                )}
              </Link>
            ))}
          </div>
        )}
      </Paged>
      <p className="footnote">
        <code>headwater erase</code> opens a case, so that the person's identifier never reaches this server.
      </p>
    </Section>
  );
}

function OpenTasks(): ReactNode {
  const [params, setParams] = useParams();
  const mine = params.get("tasks") === "mine";
  const pages = usePages(TasksDocument, { status: "OPEN", mine, first: 25 }, ({ erasureTasks }) => erasureTasks);
  return (
    <Section
      title="Open tasks"
      actions={
        useViewer().keyRequired && (
          <Choice
            label="Tasks"
            value={mine ? "mine" : "all"}
            options={[
              ["all", "All"],
              ["mine", "Yours"],
            ]}
            onChange={(tasks) => setParams({ tasks })}
          />
        )
      }
    >
      <Paged pages={pages} empty={mine ? "No open task is yours" : "No task that you may see is open"}>
        {(tasks) => <TaskFeed tasks={tasks} />}
      </Paged>
    </Section>
  );
}
