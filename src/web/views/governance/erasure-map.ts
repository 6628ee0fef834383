import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { sendChecked } from "../../api/client";
import { HEAVY } from "../../api/hooks";
import type { AssetName, Name } from "../../lib/names";

export interface MappedPlace extends Name {
  owners: string[];
  columns: { column: string }[];
}

/** Where `headwater erase` would look, without a database at hand. It follows more than a plan does. */
export function useErasureMap(of: AssetName, enabled: boolean): UseQueryResult<MappedPlace[]> {
  return useQuery({
    queryKey: ["erasure map", of],
    queryFn: async () => (await (await sendChecked("/api/v1/erasures/map", { of, tables: [] })).json()).places,
    enabled,
    meta: { isHeavy: true },
    refetchOnWindowFocus: false,
    refetchInterval: HEAVY.everyMilliseconds,
  });
}
