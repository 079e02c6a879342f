// Heat's adapter for the table of scenarios. A deployment is a stack with a server for each member.
import { testScenarios, type Deployment, type Engine, type Outcome } from "../scenarios/runner.js";
import type { ProxiedServer } from "../scenarios/server.js";
import { type Heat, soon, type Stack } from "./heat.js";
import { ownHandle, ownWait, userdata, wrapped } from "./own-types.js";
import { condition, handle, script, server } from "./templates.js";

/** With `isOwn`, a member of no group has a token of its own. */
function buildResources({ members, count, timeout, max_failures, group }: Deployment, isOwn: boolean, isHeld: boolean) {
  const names = Object.keys(members);
  const wait = isOwn ? ownWait({ count, timeout }) : condition({ count, timeout });
  const resources = {
    handle: isOwn ? ownHandle({ max_failures, expect: group ? null : names }) : handle,
    condition: { ...wait, depends_on: isHeld ? names : [] },
  };
  for (const [name, revision] of Object.entries(members)) {
    const flavor = isHeld ? "held" : "small";
    if (isOwn && !group) {
      resources[`${name}_userdata`] = userdata(`#!/bin/sh\necho ${revision}`, { id: name });
      resources[name] = wrapped(`${name}_userdata`, { flavor });
    } else resources[name] = server(script(`wc_notify # ${revision}`), { flavor, name: group ? null : name });
  }
  return resources;
}

async function readOutcome(stack: Stack): Promise<Outcome> {
  const { status, reason: message } = await stack.outcome();
  if (status.endsWith("COMPLETE")) {
    const { data } = (await stack.resource("condition")).attributes;
    return { verdict: "succeeded", data: typeof data === "string" ? JSON.parse(data) : data };
  }
  if (message.includes("WaitConditionTimeout")) return { verdict: "timed_out", message };
  if (!message.includes("WaitConditionFailure")) throw new Error(message);
  return { verdict: message.includes("Cancelled") ? "cancelled" : "failed", message };
}

function createAdapter(heat: Heat, isOwn: boolean): ReturnType<Engine["createStack"]> {
  let stack: Stack | undefined;
  let last: Deployment;
  let made: Promise<{ name: string; project: string; endpoint: string; token: string }>;
  return {
    async deploy(deployment, beforeWait) {
      const resources = buildResources((last = deployment), isOwn, beforeWait !== undefined);
      if (deployment.wait_again) await stack.markUnhealthy("condition");
      if (stack === undefined) made = heat.create(resources).then((created) => (stack = created).handle());
      else await stack.update(resources);
      await made;
      await beforeWait?.();
      for (const name of beforeWait ? Object.keys(deployment.members) : []) stack.release(name);
      return readOutcome(stack);
    },
    async credentials(member) {
      const { name, project } = await made;
      if (!isOwn || last.group) return made;
      await soon(async () => (await stack.resource(`${member}_userdata`)).resource_status === "CREATE_COMPLETE");
      return heat.waitcond.ok("PUT", `/v1/handles/${name}/tokens/${member}?project=${project}`);
    },
    handle: () => made,
  };
}

export function testHeatScenarios(getHeat: () => Heat, getServer: () => ProxiedServer) {
  describe("with Heat's types", () => {
    const noProperty = "Heat's types have no max_failures";
    testScenarios({
      createStack: () => createAdapter(getHeat(), false),
      getServer,
      cannotRun: {
        "tolerated-failure": noProperty,
        "too-many-failures": noProperty,
        "replaced-still-running": "Heat's types give every server the same token",
      },
    });
  });
  describe("with waitcond's types", () =>
    testScenarios({ createStack: () => createAdapter(getHeat(), true), getServer }));
}
