import type { Pass } from "../../features/access/pass.js";
import { erasureMap } from "../../features/erasure/map.js";
import type { GraphService } from "../../features/service.js";
import { Allowance, type QueryBudget } from "../../graph/read/allowance.js";
import { badInput, QueryError } from "../../graph/read/errors.js";
import { MissingRow } from "../../graph/store/records.js";
import { type MapRequest, mapRequest } from "../../model/erasure-map.js";
import { HttpError, parsed } from "../http-error.js";
import { mapSecondsOf } from "./time-limits.js";

/** From a request's JSON to the erasure map's, within its time. The route has checked the asker. */
export async function answerMap(service: GraphService, budget: QueryBudget, body: Uint8Array, pass: Pass): Promise<string> {
  const allowance = new Allowance({ ...budget, querySeconds: mapSecondsOf(budget) }, pass.caller);
  await allowance.begin();
  const request = requestIn(body);
  const map = await allowance
    .watch(async () => erasureMap(await service.readSettled(allowance), request, pass.may("LITERALS")))
    .catch((error: unknown) => {
      throw error instanceof MissingRow ? new QueryError("UNAVAILABLE", error.message) : error;
    });
  if (map instanceof QueryError)
    throw new QueryError(
      map.code,
      `Finding the person's datasets took more than ${mapSecondsOf(budget)} s, a limit that the server's --query-seconds raises.`,
    );
  if (pass.hasKeys) await pass.record("READ", "erasureMap", { of: request.of });
  return JSON.stringify(map);
}

/** Only a `QueryError` reaches the asker from this thread. */
function requestIn(body: Uint8Array): MapRequest {
  try {
    return parsed(mapRequest, JSON.parse(new TextDecoder().decode(body)));
  } catch (error) {
    throw badInput(error instanceof HttpError ? error.message : "The request's body is not valid JSON.");
  }
}
