// The operations that `waitcond doctor` calls. They give facts, and the command judges them.
import { statfs } from "node:fs/promises";
import type { ServerFacts } from "../../api/responses.js";
import { buildProbeToken, newProbeId } from "../../auth/probes.js";
import { hasRole } from "../../auth/roles.js";
import { isUnavailable } from "../../problems/problem.js";
import { formatTime } from "../../text/time.js";
import { buildEndpoint } from "../../userdata/credentials.js";
import type { EngineClient } from "../engine-client.js";
import { holdIdle } from "../waiting/idle-holds.js";
import type { Operations } from "./call.js";

/** Linux's numbers for tmpfs and ramfs, and for NFS and both kinds of SMB. */
const FILE_SYSTEMS: Record<number, "memory" | "network"> = {
  0x01021994: "memory",
  0x858458f6: "memory",
  0x6969: "network",
  0xff534d42: "network",
  0xfe534d42: "network",
};

async function measureDisk(file: string) {
  const found = await statfs(file).catch(() => undefined);
  if (found === undefined) return null;
  const { bavail, blocks, bsize, type } = found;
  return { free_bytes: bavail * bsize, total_bytes: blocks * bsize, kind: FILE_SYSTEMS[type] ?? ("other" as const) };
}

async function describeDatabase(client: EngineClient): Promise<ServerFacts["database"]> {
  if (client.engine.hasOtherNodes) {
    const row = await client.query("describePostgres", undefined);
    return row ? { kind: "postgres", ...row, fsync: row.fsync === "on" } : null;
  }
  const row = await client.query("describeSqlite", undefined);
  return row ? { kind: "sqlite", ...row, disk: await measureDisk(row.file) } : null;
}

/** Gives what an outage has to say, and throws any other error. */
function describeOutage(error: unknown): string {
  if (isUnavailable(error)) return error.problem.detail;
  throw error;
}

export const doctorOperations = {
  async getServer({ service, caller, query, watchCaller }) {
    const { client, settings } = service;
    await holdIdle(query.timeout, () => service.stopping || watchCaller().aborted);
    const notReady = await service.checkReady().then(() => null, describeOutage);
    const database = hasRole(caller, "admin") ? await describeDatabase(client).catch(describeOutage) : null;
    return {
      version: settings.version,
      now: formatTime(settings.clock() + settings.aheadMs),
      not_ready: notReady,
      public_url: settings.publicUrl,
      userdata_ca:
        settings.userdataCa?.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g)?.join("\n") ?? null,
      database: typeof database === "string" ? null : database,
    };
  },

  async createProbe({ service: { client, settings } }) {
    const id = newProbeId();
    const beganMs = performance.now();
    const expiresMs = await client.run("addProbe", { id });
    return {
      id,
      endpoint: buildEndpoint(settings.publicUrl, id),
      token: buildProbeToken(id),
      expires_at: formatTime(expiresMs),
      write_seconds: Math.ceil(performance.now() - beganMs) / 1000,
    };
  },
} satisfies Partial<Operations>;
