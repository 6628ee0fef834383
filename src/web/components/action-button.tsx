import type { MouseEvent, ReactNode } from "react";
import type { Operation } from "../api/client";
import { useChange } from "../api/hooks";
import { Badge } from "./badges";

interface ActionButtonProps<Variables> {
  operation: Operation<unknown, Variables>;
  variables: NoInfer<Variables>;
  children: ReactNode;
}

/** Makes one change, and says beside itself why it could not. */
export function ActionButton<Variables>({ operation, variables, children }: ActionButtonProps<Variables>): ReactNode {
  const change = useChange(operation);
  // By the second click of a double click, the next row's button may have taken this one's place.
  const act = ({ detail: clicks }: MouseEvent): unknown => clicks < 2 && change.mutate(variables);
  return (
    <>
      <button type="button" className="button" disabled={change.isPending} onClick={act}>
        {children}
      </button>
      {change.error && (
        <span role="alert">
          <Badge tone="bad">{change.error.message}</Badge>
        </span>
      )}
    </>
  );
}
