// The cluster of docs/cluster.md, as the provider's example has it.
import { readdirSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { jest } from "@jest/globals";
import { codeBlocks, projectText, replacing } from "../support/files.js";
import { eventually } from "../support/processes.js";
import { startServer } from "../support/server.js";
import { CREATE_BEFORE_DESTROY, describeWithTofu, EXAMPLES, stackOf } from "./support.js";

jest.setTimeout(180_000);

const WORKERS = ["worker-1", "worker-2", "worker-3"];
const MACHINES = ["module.leader", ...WORKERS.map((name) => `module.worker["${name}"]`)];

it("has the manual's scripts", () => {
  const scripts = ["leader.sh", "worker.sh"].map((file) => projectText(`${EXAMPLES}/cluster/${file}`));
  expect(scripts).toEqual(codeBlocks("docs/cluster.md")["Boot a leader and three workers"].slice(0, 2));
});

/** The leader takes as long to be made as the test says, so its workers ask while the old token is still stored. */
const SLOW_LEADER = {
  [`/${EXAMPLES}/local/machine/main.tf`]: replacing(projectText(`${EXAMPLES}/local/machine/main.tf`), {
    "      mkdir": `      %{if var.slow}for _ in $(seq 600); do [ -e go ] && break; sleep 0.2; done%{endif}\n      mkdir`,
    'variable "user_data"': 'variable "slow" { default = false }\nvariable "user_data"',
  }),
  "override.tf": 'module "leader" { slow = true }',
};

function testCluster(files: Record<string, string>) {
  it("is one apply, keeps the join token out of the state, and gives no worker that of an old leader", async () => {
    const server = await startServer();
    const stack = await stackOf(server, `${EXAMPLES}/cluster`, { ...SLOW_LEADER, ...files });
    const spy = `#!/bin/sh\n[ "$1" != join ] || printf %s "$3" >joined/$$\nexec bin/clusterctl "$@"\n`;
    stack.write("spy/clusterctl", spy, 0o755);
    const env = { PATH: join(stack.cwd, "spy") + delimiter + process.env.PATH };
    const tokens = new Set();

    async function applyAll(args: string[]) {
      for (const name of ["go", "joined"]) rmSync(join(stack.cwd, name), { force: true, recursive: true });
      stack.write("joined/.keep", "");
      const applying = stack.apply(args, env);
      applying.catch(() => undefined);
      await eventually(async () => {
        const { items } = await server.read({ name: "workers" }, "/machines?state=booting");
        const { started_at } = await server.read({ name: "workers" });
        const { text } = await server.api("GET", "/metrics");
        return items.length === 3 && started_at !== null && text.includes("\nwaitcond_data_waiters 3");
      }, 90_000);
      stack.write("go", "");
      await applying;

      const { token } = (await server.read({ name: "leader" }, "/data"))["leader-1"];
      const joined = readdirSync(join(stack.cwd, "joined")).filter((name) => name !== ".keep");
      expect(joined.map((name) => stack.read(`joined/${name}`))).toEqual([token, token, token]);
      expect(stack.state() + stack.printed()).not.toContain(token);
      tokens.add(token);
    }

    await applyAll([]);
    await stack.must(["plan", "-out=saved", ...MACHINES.map((module) => `-replace=${module}.terraform_data.machine`)]);
    await stack.expectEmptyPlan();
    await applyAll(["saved"]);
    for (const file of ["leader.sh", "worker.sh"]) stack.write(file, `${stack.read(file)}# changed\n`);
    await applyAll([]);
    expect(tokens.size).toBe(3);
    await stack.expectEmptyPlan();
  });
}

describeWithTofu("the cluster", () => testCluster({}));
describeWithTofu("the cluster under create_before_destroy", () => testCluster(CREATE_BEFORE_DESTROY));
