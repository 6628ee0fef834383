import { Readable } from "node:stream";
import type { FastifyInstance } from "fastify";
import { restoreIncidents } from "../../features/incidents/backup.js";
import { eraseValue, isErased } from "../../features/log/erase.js";
import { withErasureLock } from "../../features/log/erasure-lock.js";
import { exportLog, importEntries } from "../../features/log/export.js";
import { restoreLetters, restoreTrail } from "../../features/log/registers.js";
import type { GraphService } from "../../features/service.js";
import { erasureRequest, type ImportReply, importRequest } from "../../model/export.js";
import { SHA256 } from "../../model/signatures.js";
import { needs } from "../access/guard.js";
import { type Config, MEGABYTE } from "../config.js";
import { HttpError } from "../http-error.js";
import { signingKeyOf } from "../signing-key.js";

/** The whole log, out and in. An import can hold people's corrections, which intake refuses, so both are for admins. */
export async function logRoutes(
  app: FastifyInstance,
  { config, service }: { config: Config; service: GraphService },
): Promise<void> {
  app.get("/api/v1/log", needs("ADMIN"), async ({ pass }, reply) => {
    await pass.record("EXPORT", "exportLog", await service.log.head());
    return reply.type("application/x-ndjson").send(Readable.from(exportLog(service), { objectMode: false }));
  });

  // Quoted in JSON, an entry can be twice its size.
  const bodyLimit = (2 * config.maxEventMb + 8) * MEGABYTE;
  app.post("/api/v1/log", { ...needs("ADMIN"), bodyLimit }, async ({ body, pass }): Promise<ImportReply> => {
    const { entries, letters, incidents, trail, keys } = importRequest.safeParse(body).data ?? {};
    if (!entries || !letters || !incidents || !trail || !keys)
      throw new HttpError(
        400,
        'The body must be {"entries": [{"id": SHA-256, "text": TEXT}, ...]}, with any "letters", "incidents", "trail" and "keys" as an export has them.',
      );
    await pass.record("CHANGE", "importLog", {
      entries: entries.length,
      first: entries[0]?.id,
      last: entries.at(-1)?.id,
      letters: letters.length || undefined,
      incidents: incidents.length || undefined,
      trail: trail.length || undefined,
      keys: keys.length > 0 ? keys.map(({ id, name }) => ({ id, name })) : undefined,
    });
    const reply = await importEntries(service, entries);
    const lettersAdded = await restoreLetters(service.store, letters);
    const incidentsAdded = await restoreIncidents(service.store, incidents);
    const trailAdded = await restoreTrail(service.store, trail);
    return {
      ...reply,
      lettersAdded,
      incidentsAdded,
      trailAdded,
      keysAdded: keys.length > 0 ? await pass.registers().keys.restore(keys) : 0,
    };
  });

  const signingKey = signingKeyOf(config);
  app.post("/api/v1/log/erasures", needs("ADMIN"), async ({ body, pass }) => {
    const { value, dryRun } = erasureRequest.safeParse(body).data ?? {};
    if (value === undefined)
      throw new HttpError(400, 'The value to erase must have 3 to 1000 characters, and come as {"value": TEXT}.');
    if (dryRun) return eraseValue(service, value);
    const signer = { by: pass.require("ADMIN").name, key: signingKey() };
    await pass.record("CHANGE", "eraseValue");
    return withErasureLock(service.store, () => eraseValue(service, value, signer));
  });

  app.get<{ Params: { id: string } }>("/api/v1/log/erasures/:id", needs("ADMIN"), async ({ params: { id } }) => {
    if (!SHA256.safeParse(id).success) throw new HttpError(400, "An erasure's id is the SHA-256 of its receipt, in hex.");
    return { done: await isErased(service.store, id) };
  });
}
