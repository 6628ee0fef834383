import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { sendChecked } from "../../api/client";
import type { AssetName, Name } from "../../lib/names";

export interface MappedPlace extends Name {
  owners: string[];
  columns: { column: string; use: string }[];
}

export interface ErasureMap {
  places: MappedPlace[];
  /** Why it may lack some. */
  warnings: string[];
  askedAt: string;
}

/**
 * Where `headwater erase` would look, without a database at hand. It follows more than a plan does.
 * That can be most of the warehouse, so no change asks for it again, and the page says how old it is.
 */
export function useErasureMap(of: AssetName, enabled: boolean): UseQueryResult<ErasureMap> {
  return useQuery({
    queryKey: ["erasure map", of],
    async queryFn() {
      const askedAt = new Date().toISOString();
      const { places, warnings } = await (await sendChecked("/api/v1/erasures/map", { of, tables: [] })).json();
      return { places, warnings, askedAt };
    },
    enabled,
    staleTime: Infinity,
    retry: false,
    meta: { isHeavy: true },
    refetchOnWindowFocus: false,
  });
}
