import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge } from "../../components/badges";
import { Time } from "../../components/links";
import type { TaskFragment } from "../../generated/operations";
import { Namesakes } from "../../lib/namesakes";
import { urlOf } from "../../lib/urls";
import { useMinute } from "../../lib/use-minute";

export function DueBadge({ due }: { due: string }): ReactNode {
  useMinute();
  const isOverdue = Date.parse(due) < Date.now();
  return (
    <Badge tone={isOverdue ? "bad" : "plain"}>
      {isOverdue ? "Was due" : "Due"} <Time value={due} ago />
    </Badge>
  );
}

export function TaskFeed({ tasks }: { tasks: readonly TaskFragment[] }): ReactNode {
  const namesakes = new Namesakes(tasks);
  const hasSeveralCases = tasks.some(({ caseId }) => caseId !== tasks[0]?.caseId);
  return (
    <div className="feed">
      {tasks.map((task) => (
        <Link key={task.id} href={urlOf("/erasures", { case: task.caseId, task: task.id })}>
          <span className="spread">
            <strong className="clamped">{namesakes.briefName(task)}</strong> <DueBadge due={task.due} />
          </span>
          <span className="muted small clamped">
            {task.owners.join(", ") || "No owner"} · {task.namespace}
            {hasSeveralCases && ` · case ${task.caseId}`}
          </span>
        </Link>
      ))}
    </div>
  );
}
