import type { ReactNode } from "react";
import { Filter } from "../../components/controls";
import { NamespaceFilter } from "../../components/namespace-filter";
import { useParams } from "../../lib/urls";
import { useDebounced } from "../../lib/use-debounced";

export function useListFilters(): { namespace: string | null; contains: string | null } {
  const [params] = useParams();
  return { namespace: params.get("namespace"), contains: useDebounced(params.get("contains"), 200) };
}

export function ListFilters({ having }: { having: "hasDatasets" | "hasJobs" }): ReactNode {
  const [params, setParams] = useParams();
  return (
    <>
      <Filter
        label="Filter by name"
        value={params.get("contains") ?? ""}
        onChange={(text) => setParams({ contains: text || null }, { replace: true })}
      />
      <NamespaceFilter having={having} />
    </>
  );
}
