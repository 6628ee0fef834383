import type { KeyObject } from "node:crypto";
import type { FastifyInstance } from "fastify";
import { z } from "zod";
import type { Pass } from "../../features/access/pass.js";
import { Context } from "../../features/context.js";
import { accountOf, openCase, recordRun, requireCase } from "../../features/erasure/casework.js";
import type { GraphService } from "../../features/service.js";
import { Allowance } from "../../graph/read/allowance.js";
import { QueryError } from "../../graph/read/errors.js";
import { REBUILDING } from "../../graph/walk/completeness.js";
import { CASES_ROUTE, caseColumn, openRequest, runRequest, signCase } from "../../model/erasure-case.js";
import { EXPORTS_ROUTE, MAP_ROUTE } from "../../model/erasure-map.js";
import { formatTime, now } from "../../model/time.js";
import { needs } from "../access/guard.js";
import { MEGABYTE } from "../config.js";
import { parsed } from "../http-error.js";
import type { QueryHost } from "../threads/query-host.js";

/** Work on a case may take as long as it needs, but makes way for intake and for other callers. */
const IN_TURNS = { querySeconds: Infinity, maxQueryCost: Infinity };
/** Room for the columns of a large database. */
const LARGE = { ...needs("STEWARD"), bodyLimit: 32 * MEGABYTE };

const jsonBytes = z.instanceof(Uint8Array);
const exportRequest = z.object({ of: caseColumn, rows: z.int() });

/** What `headwater erase` and `subject export` call. No request holds an identifier. */
export async function erasureRoutes(
  app: FastifyInstance,
  { service, queries, signingKey }: { service: GraphService; queries: QueryHost; signingKey: () => KeyObject },
): Promise<void> {
  const contextOf = (pass: Pass): Context => {
    const context = new Context(service, pass, new Allowance(IN_TURNS, pass.caller));
    context.requireWholeSight("READER", "A person's data may be in any dataset");
    return context;
  };

  app.register(async (unparsed) => {
    unparsed.addContentTypeParser("application/json", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
    unparsed.post(MAP_ROUTE, LARGE, async ({ body, pass, id }, reply) => {
      contextOf(pass);
      const map = await queries.erasureMap(parsed(jsonBytes, body), pass.papers(), id);
      return reply.type("application/json; charset=utf-8").send(map);
    });
  });

  app.post(CASES_ROUTE, needs("STEWARD"), ({ body, pass }) =>
    openCase(contextOf(pass).actor("STEWARD"), parsed(openRequest, body)),
  );

  app.post<{ Params: { id: string } }>(`${CASES_ROUTE}/:id/runs`, LARGE, async ({ body, params: { id }, pass }) => {
    await recordRun(contextOf(pass).actor("STEWARD"), id, parsed(runRequest, body));
    return { id };
  });

  app.get<{ Params: { id: string } }>(`${CASES_ROUTE}/:id/receipt`, needs("READER"), async ({ params: { id }, pass }) => {
    const { allowance } = contextOf(pass);
    const reading = await service.readSettled(allowance);
    if (reading.rebuilding) throw new QueryError("UNAVAILABLE", REBUILDING);
    const receipt = signCase(accountOf(await requireCase({ read: async () => reading }, id)), formatTime(now()), signingKey());
    await pass.record("EXPORT", "erasureReceipt", { subject: id });
    return receipt;
  });

  app.post(EXPORTS_ROUTE, needs("STEWARD"), async ({ body, pass }) => {
    await pass.record("EXPORT", "subjectExport", parsed(exportRequest, body));
    return {};
  });
}
