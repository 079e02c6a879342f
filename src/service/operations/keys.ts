// API keys and the signing key.
import { buildPage } from "../../api/paging.js";
import { hashApiKey, newApiKey } from "../../auth/api-keys.js";
import { invalid, problem, ProblemError } from "../../problems/problem.js";
import { addApiKey, deleteApiKey, listApiKeys } from "../../store/api-keys.js";
import { formatTime } from "../../text/time.js";
import { firstAdmin } from "../access.js";
import { keyView } from "../views.js";
import type { Operations } from "./operation.js";

export const keyOperations = {
  whoami: ({ caller }) => Promise.resolve(caller),

  async createKey({ service, named: { project }, body }) {
    const key = newApiKey();
    const caller = { name: body.name, role: body.role, project: body.project ?? project };
    const row = body.name === firstAdmin.name ? undefined : await addApiKey(service.database, caller, hashApiKey(key));
    if (row !== undefined) return { ...keyView(row), key };
    throw new ProblemError(
      problem("name_taken", `A key named ${body.name} exists already.`, { hint: "Choose another name." }),
    );
  },

  async listKeys({ service, query: { project, cursor, limit } }) {
    const found = await listApiKeys(service.database, { project, afterName: cursor, limit: limit + 1 });
    return buildPage(found, limit, ({ name }) => name, keyView);
  },

  async deleteKey({ service, named: { name } }) {
    if (name === firstAdmin.name)
      throw invalid("The key admin is a setting of the server.", "Change WAITCOND_ADMIN_KEY and restart.");
    return { deleted: await deleteApiKey(service.database, name) };
  },

  async rotateSigningKey({ service }) {
    const { id, created_ms } = await service.keyring.rotate();
    return { id, created_at: formatTime(created_ms) };
  },
} satisfies Partial<Operations>;
