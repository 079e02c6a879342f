// The operations that are about the server itself: its API keys, its signing key and its metrics.
import { buildPage } from "../../api/paging.js";
import { hashApiKey, newApiKey } from "../../auth/api-keys.js";
import { hasRole } from "../../auth/roles.js";
import { invalidFields, isUnavailable, problem, ProblemError } from "../../problems/problem.js";
import { formatTime } from "../../text/time.js";
import { firstAdmin } from "../auth/api-keys.js";
import type { Operations } from "./call.js";
import { showKey } from "./views.js";

export const serverOperations = {
  whoami: ({ caller }) => Promise.resolve(caller),

  async createKey({ service: { client }, named: { project }, body }) {
    const key = newApiKey();
    const { name, role } = body;
    const subprojects = body.subprojects ?? false;
    const input = { name, role, project: body.project ?? project, subprojects, hash: hashApiKey(key) };
    const row = name === firstAdmin.name ? undefined : await client.run("addApiKey", input);
    if (row !== undefined) return { ...showKey(row), key };
    throw new ProblemError(
      problem("name_taken", `A key named ${name} exists already.`, { hint: "Choose another name." }),
    );
  },

  async listKeys({ service: { client }, query: { project, cursor, limit } }) {
    const found = await client.query("listApiKeys", { project, afterName: cursor, limit: limit + 1 });
    return buildPage(found, limit, ({ name }) => name, showKey);
  },

  async deleteKey({ service: { client }, named: { name } }) {
    if (name === firstAdmin.name)
      throw invalidFields(
        ["name"],
        "The key admin is a setting of the server.",
        "Change WAITCOND_ADMIN_KEY and restart.",
      );
    return { deleted: await client.run("deleteApiKey", { name }) };
  },

  async rotateSigningKey({ service }) {
    const { id, created_ms } = await service.keyring.rotate();
    return { id, created_at: formatTime(created_ms) };
  },

  async getMetrics({
    service: { client, metrics, waiters, dataWaits, signals, calls, memory, settings },
    caller,
    named: { project },
    query,
  }) {
    if (!hasRole(caller, "admin") || query.project !== undefined)
      return metrics.renderProject(project, await client.query("readMetrics", { project }));
    const stored = await client.query("readMetrics", {}).catch((error: unknown) => {
      if (isUnavailable(error)) return undefined;
      throw error;
    });
    return metrics.renderAll(stored, {
      waiters: waiters.count,
      maxWaiters: settings.maxWaiters,
      dataWaiters: dataWaits.count,
      queued: signals.queued,
      queuedCalls: calls.queued,
      slowdown: calls.slowdown,
      bodyBytes: memory.signalBodies.heldBytes + memory.apiBodies.heldBytes,
      answerBytes: memory.answers.heldBytes,
      droppedLines: settings.countDroppedLines(),
    });
  },
} satisfies Partial<Operations>;
