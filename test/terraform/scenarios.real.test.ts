// The table of scenarios, with real tofu and both modules.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { testScenarios } from "../scenarios/runner.js";
import { describeWith } from "../support/programs.js";
import { stackOf } from "./support.js";

const WAIT = "module.ready.module.fetch.terraform_data.request";
const BAD_ENDS = { failed: "failed", "timed out": "timed_out", "was cancelled": "cancelled" };

function readBadEnd(message: string) {
  const words = /waitcond: \S+ (failed|timed out|was cancelled):/.exec(message)?.[1];
  if (words === undefined) throw new Error(message);
  return { verdict: BAD_ENDS[words], message };
}

describeWith("tofu")("the OpenTofu modules", () => {
  testScenarios({
    async createStack(server) {
      const stack = await stackOf(server, "test/terraform/scenario");
      const read = (file: string) => existsSync(join(stack.cwd, file)) && readFileSync(join(stack.cwd, file), "utf8");
      return {
        handle: () => ({ name: read("handle") || undefined }),
        credentials: (member) => JSON.parse(read(`${member}.json`)),
        async deploy(deployment, beforeWait) {
          stack.set({ deployment });
          if (beforeWait !== undefined) {
            await stack.apply(["-target=terraform_data.machine"]);
            await beforeWait();
          }
          const again = deployment.wait_again ? [`-replace=${WAIT}`] : [];
          const { code, error } = await stack.tofu(["apply", "-auto-approve", ...again]);
          return code === 0 ? { verdict: "succeeded", data: stack.outputs().data } : readBadEnd(error);
        },
      };
    },
  });
});
