// The table of scenarios, for a program that deploys with the client.
import { testScenarios } from "../scenarios/runner.js";
import { createClientStack } from "./scenario-stack.js";

testScenarios({
  createStack: (server, name) =>
    createClientStack(server, name, async (client, { count }) => {
      const { verdict, reason, data } = await client.wait(name, { start: true, count, data: true });
      return { verdict, message: reason, data };
    }),
});
