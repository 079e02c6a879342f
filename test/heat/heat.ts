// Real Heat with the plug-in, a waitcond server for it, and stacks on them.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ask } from "../support/api.js";
import { projectPath } from "../support/files.js";
import { claimPorts, eventually, onFinish, run, scratchFolder } from "../support/processes.js";
import { spawnServer } from "../support/server.js";

export const environmentFile = projectPath("integrations/heat/environment.yaml");
export const PATIENCE_MS = 180_000;

async function peer(args: string[], env = {}) {
  const { code, stdout, stderr } = await run(projectPath("test/peers/heat/heat-peer"), args, { env });
  if (code !== 0) throw new Error(`heat-peer ${args[0]} failed: ${stderr}`);
  return stdout;
}

/** Heat is slow to ask, so this leaves it time to work in between. */
export function soon<T>(probe: () => Promise<T>) {
  return eventually(async () => {
    await sleep(300);
    return probe();
  }, PATIENCE_MS / 2);
}

export async function startHeat() {
  const waitcond = await spawnServer();
  const { key } = await waitcond.ok("POST", "/v1/keys", { name: "heat", role: "write", project: "default" });
  const folder = scratchFolder();
  const [state, keyFile, config, environments] = ["peer", "key", "heat.conf", "env.d"].map((n) => join(folder, n));
  writeFileSync(keyFile, `${key}\n`);
  mkdirSync(environments);
  writeFileSync(
    join(environments, "nova.yaml"),
    `resource_registry: {"OS::Nova::Server": "file://${projectPath("test/heat/server-stand-in.yaml")}"}`,
  );
  writeFileSync(
    config,
    `[DEFAULT]\nplugin_dirs = ${projectPath("integrations/heat")}\nenvironment_dir = ${environments}\n` +
      `[waitcond]\nurl = ${waitcond.url}/\napi_key_file = ${keyFile}\n`,
  );

  onFinish(() => existsSync(state) && peer(["stop", state]));
  await peer(["start", state], {
    HEAT_PEER_CONFIG: config,
    HEAT_PEER_PORT_BASE: String(await claimPorts()),
    HEAT_PEER_WORKERS: "1",
    PYTHONDONTWRITEBYTECODE: "1",
  });
  const { stacks_url, token } = JSON.parse(await peer(["login", state]));

  async function request(method: string, url: string, body?: object) {
    const headers = { "x-auth-token": token, "content-type": "application/json" };
    const answer = await ask(url, { method, headers, body: JSON.stringify(body) });
    if (answer.status >= 300) throw new Error(answer.body?.error?.message ?? answer.text);
    return answer.body;
  }

  const definition = (resources: object, { mapped = true, files = {} } = {}) => ({
    files,
    template: { heat_template_version: "2018-08-31", resources },
    environment: mapped ? readFileSync(environmentFile, "utf8") : {},
  });

  function stackAt(url: string) {
    const resource = async (name: string) => (await request("GET", `${url}/resources/${name}`)).resource;
    const reached = (name: string, status: string) =>
      soon(async () => {
        const found = await resource(name);
        return found.resource_status === status && found;
      });
    /** How the stack's current action ends. */
    const outcome = () =>
      soon(async () => {
        const { stack } = await request("GET", `${url}?resolve_outputs=false`);
        const { stack_status: status, stack_status_reason: reason } = stack;
        return !status.endsWith("IN_PROGRESS") && { status, reason };
      });

    /** Heat answers before it begins, so this also waits for the action to show. */
    async function act(method: string, body?: object) {
      const stamp = async () => (await events()).filter((event) => event.physical_resource_id === id).length;
      const before = await stamp();
      await request(method, url, body);
      await soon(async () => (await stamp()) > before);
    }

    const events = async () => (await request("GET", `${url}/events`)).events;
    const [name, id] = url.split("/").slice(-2);
    return {
      name,
      resource,
      reached,
      outcome,
      events,
      /** The waitcond handle of a resource, once it is there. */
      handle: (resourceName = "handle") =>
        soon(async () => {
          const found = await resource(resourceName);
          return found.resource_status === "CREATE_COMPLETE" && waitcond.read({ name: found.physical_resource_id });
        }),
      update: (...args: Parameters<typeof definition>) => act("PUT", definition(...args)),
      /** As `openstack stack update --existing -e environment.yaml` does. */
      updateExisting: () => act("PATCH", { environment: readFileSync(environmentFile, "utf8") }),
      signal: (resourceName: string, body: object | null) =>
        request("POST", `${url}/resources/${resourceName}/signal`, body),
      markUnhealthy: (resourceName: string) =>
        request("PATCH", `${url}/resources/${resourceName}`, { mark_unhealthy: true }),
      delete: () => act("DELETE"),
    };
  }

  return {
    waitcond,
    key,
    keyFile,
    async create(...args: Parameters<typeof definition>) {
      const { stack } = await request("POST", stacks_url, { stack_name: `s${randomUUID()}`, ...definition(...args) });
      return stackAt(stack.links[0].href);
    },
    async find(name: string) {
      const { stacks } = await request("GET", `${stacks_url}?name=${name}`);
      return stackAt(stacks[0].links[0].href);
    },
    /** Runs commands as a user who is logged in to the cloud. */
    shell: (commands: string, cwd?: string) => run("bash", ["-ec", `source ${state}/env\n${commands}`], { cwd }),
    log: () =>
      readdirSync(join(state, "log"))
        .filter((file) => file.startsWith("heat-"))
        .map((file) => readFileSync(join(state, "log", file), "utf8"))
        .join(""),
  };
}
