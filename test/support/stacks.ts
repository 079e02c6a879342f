// Handles as Heat's plug-in makes them: two tenants with a stack of the same name, and one handle of release 0.1.0.
import type { useServer } from "./server.js";

export const STACK_ID = "0c9f6d52-7a1e-4b83-95d4-2f8e1a6b3c70";
export const TENANT = "heat.8f3a41c09be24d6fa7c35e1b90d24c68";
export const MASTER = "b7e20a64-1d8c-4f0b-9a35-e64f1c07d2a8";
export const MINION = "5d1c7c0e-9f43-4a57-b1f0-3c2a8e6d7b19";

export async function createStacks(server: ReturnType<typeof useServer>) {
  const put = (name: string, project: string, labels: object) =>
    server.ok("PUT", `/v1/handles/${name}?project=${project}`, { labels });
  const createKey = async (name: string, project: string, subprojects: boolean): Promise<string> =>
    (await server.ok("POST", "/v1/keys", { name, role: "write", project, subprojects })).key;

  const stack = {
    heat_stack: "prod-k8s",
    heat_stack_id: STACK_ID,
    heat_project: TENANT.slice(5),
    heat_resource: "handle",
  };
  await put("old", "heat", { heat_stack: "prod-k8s", heat_resource: "old_handle" });
  await put("theirs", "heat.other", { heat_stack: "prod-k8s", heat_resource: "theirs", heat_path: "theirs" });
  await put("unrelated", TENANT, { heat_stack: "<b>db</b>\u001b[2J", heat_resource: "db", heat_path: "db" });
  await put(MASTER, TENANT, { ...stack, heat_path: "master/handle" });
  const minion = await put(MINION, TENANT, { ...stack, heat_path: "minions/0/handle", heat_kept: "rolled back" });
  await server.signal(minion, { status: "FAILURE", reason: "disk full", data: "line\n".repeat(100) });
  return { heat: await createKey("heat", "heat", true), tenant: await createKey("tenant", TENANT, false) };
}
