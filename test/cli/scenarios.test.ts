// The table of scenarios, for a pipeline that ends in `waitcond wait --start`.
import { createClientStack } from "../client/scenario-stack.js";
import { testScenarios } from "../scenarios/runner.js";

const EXIT_CODES = { succeeded: 0, failed: 1, cancelled: 1, timed_out: 124 };

testScenarios({
  cannotRun: { "lowered-count": "the command takes no count, so it goes by the handle's" },
  createStack: (server, name) =>
    createClientStack(server, name, async (client) => {
      const args = ["wait", name, "--start", "--quiet", "--json"];
      const { code, stdout, stderr } = await server.direct.cli(args, { env: server.env });
      if (stdout === "") throw new Error(stderr);
      const { verdict } = JSON.parse(stdout);
      expect(code).toBe(EXIT_CODES[verdict]);
      return { verdict, message: stderr, data: code === 0 ? await client.getData(name) : undefined };
    }),
});
