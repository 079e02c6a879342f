// The table of scenarios, for a program that deploys with the client.
import { Client } from "../../src/client/index.js";
import { testScenarios, type Credentials } from "../scenarios/runner.js";

testScenarios({
  createStack({ url, direct }, name) {
    const client = new Client({ url, apiKey: direct.adminKey });
    const given: Record<string, Credentials> = {};
    return {
      handle: () => ({ name }),
      credentials: (member) => given[member],
      async deploy({ members, count, timeout, max_failures, group }, beforeWait) {
        const expect = group ? null : Object.keys(members);
        const shared = await client.putHandle(name, { start: "manual", count, timeout, max_failures, expect });
        for (const [id, revision] of Object.entries(members))
          given[id] = group ? shared : await client.replaceMachine(name, id, { revision: String(revision) });
        await beforeWait?.();
        const { verdict, reason, data } = await client.wait(name, { start: true, count, data: true });
        return { verdict, message: reason, data };
      },
    };
  },
});
