import type { ReactNode } from "react";
import { useAnswer } from "../../api/hooks";
import { ActionDialog } from "../../components/action-dialog";
import { Badge, Owners } from "../../components/badges";
import { Code } from "../../components/code";
import { AssetLink, Time } from "../../components/links";
import { FoldedList } from "../../components/paging";
import { Empty } from "../../components/states";
import { CompleteTaskDocument, type TaskFragment, TasksDocument } from "../../generated/operations";
import { nameOf } from "../../lib/names";
import { useParams } from "../../lib/urls";
import { useViewer } from "../../shell/session";

/** The one that a link names comes first, and then the viewer's own. The rest keep their order, sources first, so that none moves when it is done. */
export function TaskList({ tasks }: { tasks: readonly TaskFragment[] }): ReactNode {
  const isSteward = useViewer().roles.includes("STEWARD");
  const mine = new Set(useAnswer(TasksDocument, { mine: true, first: 10_000 }).data?.erasureTasks.nodes.map(({ id }) => id));
  const chosen = useParams()[0].get("task");
  const rank = ({ id }: TaskFragment): number => (id === chosen ? 0 : mine.has(id) ? 1 : 2);
  if (tasks.length === 0) return <Empty title="There is none" />;
  return (
    <FoldedList id="tasks" first={25} items={tasks.toSorted((a, b) => rank(a) - rank(b))}>
      {(task) => <Task key={task.id} task={task} isMine={mine.has(task.id)} mayFinish={isSteward || mine.has(task.id)} />}
    </FoldedList>
  );
}

function Task({ task, isMine, mayFinish }: { task: TaskFragment; isMine: boolean; mayFinish: boolean }): ReactNode {
  const { id, status, owners, instruction, statements, doneAt, doneBy } = task;
  const isChosen = useParams()[0].get("task") === id;
  const isOpen = status === "OPEN";
  return (
    <div className="stack close">
      <div className="row">
        <span className="grow roomy">
          <AssetLink asset={nameOf(task)} placed />
        </span>
        {isChosen && <Badge>Selected</Badge>}
        {isMine && <Badge tone="info">Yours</Badge>}
        <Owners owners={owners} />
        {!isOpen && (
          <Badge tone="good">
            Done {doneBy && `by ${doneBy}`} {doneAt && <Time value={doneAt} ago />}
          </Badge>
        )}
        {isOpen && mayFinish && (
          <ActionDialog
            label="Mark as done"
            title="Is the person's data gone?"
            submit="Yes, it is gone"
            operation={CompleteTaskDocument}
            variablesOf={() => ({ id })}
          >
            <p>
              The receipt will say that it is gone from <strong>{task.name}</strong> in {task.namespace}. This cannot be undone.
            </p>
          </ActionDialog>
        )}
      </div>
      {isOpen && <p className="muted">{instruction}</p>}
      {isOpen && statements.length > 0 && <Code text={statements.join("\n")} language="sql" />}
    </div>
  );
}
