import { Client } from "../../src/client/index.js";
import type { Credentials, Deployment, Outcome, Stack } from "../scenarios/runner.js";
import type { ProxiedServer } from "../scenarios/server.js";

/** A stack that a program builds with the client, and then waits for in its own way. */
export function createClientStack(
  { url, direct }: ProxiedServer,
  name: string,
  wait: (client: Client, deployment: Deployment) => Promise<Outcome>,
): Stack {
  const client = new Client({ url, apiKey: direct.adminKey });
  const given: Record<string, Credentials> = {};
  return {
    handle: () => ({ name }),
    credentials: (member) => given[member],
    async deploy(deployment, beforeWait) {
      const { members, count, timeout, max_failures, group } = deployment;
      const expect = group ? null : Object.keys(members);
      const shared = await client.putHandle(name, { start: "manual", count, timeout, max_failures, expect });
      for (const [id, revision] of Object.entries(members))
        given[id] = group ? shared : await client.replaceMachine(name, id, { revision: String(revision) });
      await beforeWait?.();
      return wait(client, deployment);
    },
  };
}
