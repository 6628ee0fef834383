import type { ReactNode } from "react";
import { useAnswer } from "../api/hooks";
import { NamespacesDocument } from "../generated/operations";
import { useParams } from "../lib/urls";

/** Sets the URL's `namespace`. */
export function NamespaceFilter({ having }: { having: "hasDatasets" | "hasJobs" }): ReactNode {
  const [params, setParams] = useParams();
  const chosen = params.get("namespace") ?? "";
  const { nodes: known = [], pageInfo } = useAnswer(NamespacesDocument, {}).data?.namespaces ?? {};
  const names = new Set([...known.filter((namespace) => namespace[having]).map(({ name }) => name), chosen]);
  names.delete("");
  return (
    <select aria-label="Namespace" value={chosen} onChange={(event) => setParams({ namespace: event.target.value || null })}>
      <option value="">All namespaces</option>
      {[...names].map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
      {pageInfo?.hasNextPage && <option disabled>There are more than can be listed</option>}
    </select>
  );
}
