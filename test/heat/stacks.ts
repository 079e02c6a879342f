// One tenant's stacks, through Heat's API.
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type apiAt, ask, handlePath } from "../support/api.js";
import { eventually } from "../support/processes.js";

export const PATIENCE_MS = 180_000;

/** Heat is slow to ask, so this leaves it time to work in between. */
export function soon<T>(probe: () => Promise<T>, limitMs = PATIENCE_MS / 2) {
  return eventually(async () => {
    await sleep(300);
    return probe();
  }, limitMs);
}

/** What `heat-peer login` prints. */
type Login = { stacks_url: string; project_id: string; token: string };

type Cloud = {
  waitcond: ReturnType<typeof apiAt>;
  /** The text of the plug-in's environment.yaml. */
  environment: () => string;
  mappedByDefault: () => boolean;
  /** Where the stand-in for a server looks for its release. */
  releasedFolder: string;
};

type UpdateOptions = {
  /** Whether to send the plug-in's environment.yaml, as `-e` does. */
  mapped?: boolean;
  /** An environment to send in place of that one. */
  environment?: object | string;
  /** The parameters' values. */
  parameters?: Record<string, unknown>;
  files?: Record<string, string>;
  rollback?: boolean;
};

type StackOptions = UpdateOptions & {
  /** The value of each output. */
  outputs?: Record<string, unknown>;
  /** More sections of the template. Unless it has `parameters`, each is declared with the type of its value. */
  template?: object;
};

const mapValues = (values: object, change: (value: unknown) => unknown) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, change(value)]));

const declareParameter = (value: unknown) => ({ type: typeof value === "object" ? "json" : typeof value });

export function stacksOf({ stacks_url, project_id: projectId, token }: Login, cloud: Cloud) {
  const waitcondProject = `default.${projectId}`;

  /** `path` is a whole URL, or what follows the tenant's /stacks. */
  async function request(method: string, path: string, body?: object | null) {
    const headers = { "x-auth-token": token, "content-type": "application/json" };
    const url = URL.canParse(path) ? path : stacks_url + path;
    const answer = await ask(url, { method, headers, body: JSON.stringify(body) });
    if (answer.status >= 300) throw new Error(answer.body?.error?.message ?? answer.text);
    return answer.body;
  }

  function buildUpdate({ mapped = cloud.mappedByDefault(), environment, parameters, files, rollback }: UpdateOptions) {
    return {
      environment: environment ?? (mapped ? cloud.environment() : {}),
      parameters,
      files,
      disable_rollback: rollback === undefined ? undefined : !rollback,
    };
  }

  const buildDefinition = (resources: object, options: StackOptions = {}) => ({
    ...buildUpdate(options),
    template: {
      heat_template_version: "2018-08-31",
      parameters: mapValues(options.parameters ?? {}, declareParameter),
      resources,
      outputs: mapValues(options.outputs ?? {}, (value) => ({ value })),
      ...options.template,
    },
  });

  /** A handle is in its tenant's project, or in "default" if the plug-in of 0.1.0 made it. */
  async function findHandle(name: string) {
    const { status, body } = await cloud.waitcond.api("GET", handlePath({ name, project: waitcondProject }));
    return status === 200 ? body : cloud.waitcond.read({ name });
  }

  function stackAt(url: string) {
    const [name, id] = url.split("/").slice(-2);
    const events = async (query = "") => (await request("GET", `${url}/events${query}`)).events;
    const resource = async (name: string) => (await request("GET", `${url}/resources/${name}`)).resource;
    const reached = (name: string, status: string) =>
      soon(async () => {
        const found = await resource(name);
        return found.resource_status === status && found;
      });

    /** How the stack's current action ends, or the rollback that follows it. */
    const outcome = (limitMs?: number) =>
      soon(async () => {
        const { stack } = await request("GET", `${url}?resolve_outputs=false`);
        const { stack_status: status, stack_status_reason: reason } = stack;
        const willRollBack =
          !stack.disable_rollback && /^(CREATE|UPDATE)_FAILED/.test(status) && !/^Stack \w+ cancelled/.test(reason);
        return !status.endsWith("IN_PROGRESS") && !willRollBack && { status, reason };
      }, limitMs);

    /** Heat answers before it begins, so this also waits for the action to show. */
    async function act(method: string, below: string, body?: object) {
      const countEvents = async () => (await events(`?resource_name=${name}`)).length;
      const before = await countEvents();
      await request(method, url + below, body);
      await soon(async () => (await countEvents()) > before);
    }

    return {
      name,
      id,
      url,
      resource,
      reached,
      outcome,
      events,
      /** Every resource, those of nested stacks too, without attributes. */
      resources: async () => (await request("GET", `${url}/resources?nested_depth=5`)).resources,
      /** The stack that a group or a template resource has made. */
      nested: (resourceName: string) =>
        soon(async () => stackAt((await resource(resourceName)).links.find(({ rel }) => rel === "nested").href)),
      async outputs() {
        const { stack } = await request("GET", url);
        return Object.fromEntries(stack.outputs.map((output) => [output.output_key, output.output_value]));
      },
      /** The waitcond handle of a resource, once it is there. */
      handle: (resourceName = "handle") =>
        soon(async () => {
          const { resource_status: status, physical_resource_id } = await resource(resourceName);
          return /^(?!INIT|DELETE).*_COMPLETE$/.test(status) && findHandle(physical_resource_id);
        }),
      /** Lets one server of the flavor "held" finish its creation: the one that waits, or else the next. */
      release: (resourceName = "server") => writeFileSync(join(cloud.releasedFolder, `${id}.${resourceName}`), ""),
      update: (resources: object, options?: StackOptions) => act("PUT", "", buildDefinition(resources, options)),
      /** As `openstack stack update --existing` does. */
      updateExisting: (options: UpdateOptions = {}) => act("PATCH", "", buildUpdate(options)),
      /** The names of the resources that an update would leave `unchanged`, have `replaced`, and so on. */
      async preview(resources?: object, options: StackOptions = {}) {
        const { resource_changes } = await (resources === undefined
          ? request("PATCH", `${url}/preview`, buildUpdate(options))
          : request("PUT", `${url}/preview`, buildDefinition(resources, options)));
        return mapValues(resource_changes, (list: { resource_name: string }[]) =>
          list.map(({ resource_name }) => resource_name).sort(),
        );
      },
      check: () => act("POST", "/actions", { check: null }),
      suspend: () => act("POST", "/actions", { suspend: null }),
      resume: () => act("POST", "/actions", { resume: null }),
      /** A rollback waits for the resources that are in progress. */
      cancelUpdate: ({ rollback = true } = {}) =>
        act("POST", "/actions", { [rollback ? "cancel_update" : "cancel_without_rollback"]: null }),
      signal: (resourceName: string, body: object | null) =>
        request("POST", `${url}/resources/${resourceName}/signal`, body),
      markUnhealthy: (resourceName: string) =>
        request("PATCH", `${url}/resources/${resourceName}`, { mark_unhealthy: true }),
      delete: () => act("DELETE", ""),
    };
  }

  return {
    projectId,
    waitcondProject,
    request,
    async create(resources: object, options: StackOptions & { name?: string } = {}) {
      const stack_name = options.name ?? `s${randomUUID()}`;
      const { stack } = await request("POST", "", { stack_name, ...buildDefinition(resources, options) });
      return stackAt(stack.links[0].href);
    },
    async find(name: string) {
      const { stacks } = await request("GET", `?name=${name}`);
      return stackAt(stacks[0].links[0].href);
    },
  };
}

export type Stack = Awaited<ReturnType<ReturnType<typeof stacksOf>["create"]>>;
