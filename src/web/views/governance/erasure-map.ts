import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { sendChecked } from "../../api/client";
import type { AssetName, Name } from "../../lib/names";

export interface MappedPlace extends Name {
  owners: string[];
  columns: { column: string }[];
}

/**
 * Where `headwater erase` would look, without a database at hand. It follows more than a plan does.
 * That can be most of the warehouse, so only `refetch` asks for it.
 */
export function useErasureMap(of: AssetName): UseQueryResult<MappedPlace[]> {
  return useQuery({
    queryKey: ["erasure map", of],
    queryFn: async () => (await (await sendChecked("/api/v1/erasures/map", { of, tables: [] })).json()).places,
    enabled: false,
    // An answer from an earlier visit would pass for today's.
    gcTime: 0,
  });
}
