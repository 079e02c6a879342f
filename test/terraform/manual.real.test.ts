// The examples of docs/terraform.md, with local processes as the machines.
import { jest } from "@jest/globals";
import { codeBlocks, projectText, replacing } from "../support/files.js";
import { run } from "../support/processes.js";
import { startServer } from "../support/server.js";
import { CREATE_BEFORE_DESTROY, describeWithTofu, EXAMPLES, PROGRAM, PROVIDER, stackOf } from "./support.js";

jest.setTimeout(180_000);

const manual = codeBlocks("docs/terraform.md");
const [demo, applied, failed] = manual["Try it on your own computer"];
const [oneMachine] = manual["Wait for a real machine"];
const [images, loop] = manual["Replace a fleet one machine at a time"];
const LOCAL = `${EXAMPLES}/local`;

const listInstances = (stack, isWanted: (type: string) => boolean) =>
  JSON.parse(stack.state())
    .resources.filter(({ type }) => isWanted(type))
    .flatMap(({ instances }) => instances);

describeWithTofu("the manual", () => {
  it("begins with an example that prints what it shows, both when it works and when it is broken", async () => {
    const stack = await stackOf(await startServer(), LOCAL, { "main.tf": demo });
    await stack.apply();
    expect(stack.printed()).toContain(applied);
    expect(stack.printed()).not.toContain("Check the userdata");

    stack.write("main.tf", replacing(demo, { "sleep 2": "cp /etc/no-such.conf /tmp" }));
    const error = (await stack.failedApply()).replace(/demo-\w+/g, "demo-5f0c21aa");
    for (const part of failed.split("…")) expect(error).toContain(part.replace(/\s+/g, " ").trim());
  });

  it("waits for one machine with three blocks in 15 lines", async () => {
    expect(oneMachine.match(/^\w/gm)).toHaveLength(3);
    expect(oneMachine.trim().split("\n").length).toBeLessThanOrEqual(15);
    const machine = 'module "web" {\n source = "./machine"\n user_data = waitcond_userdata.web.rendered\n}\n';
    const blocks = replacing(oneMachine, { aws_instance: "module", "cloud-config.yaml": "boot.sh" });
    const files = { "main.tf": PROVIDER + blocks + machine, "boot.sh": "#!/bin/sh\ntrue\n" };
    const stack = await stackOf(await startServer(), LOCAL, files);
    await stack.apply();
    expect(listInstances(stack, (type) => type === "waitcond_wait")).toMatchObject([
      { attributes: { verdict: "succeeded", data: null } },
    ]);
  });

  it("waits for four machines with six resources", async () => {
    const stack = await stackOf(await startServer(), LOCAL);
    expect(new Set(Object.values((await stack.apply()).keys)).size).toBe(4);
    expect(listInstances(stack, (type) => type.startsWith("waitcond_"))).toHaveLength(6);
  });

  it("replaces one machine at a time, and stops at the first that fails, whose predecessor stays", async () => {
    const server = await startServer();
    const boot = 'echo ${each.key} ${local.images[each.key]} >>boots; [ ! -e "bad-${each.key}" ]';
    const stack = await stackOf(server, LOCAL, {
      ...CREATE_BEFORE_DESTROY,
      "images.tf": `${images}variable "image" { default = "new" }\nvariable "old_image" { default = "old" }\n`,
      "main.tf": projectText(`${LOCAL}/main.tf`).replace(/waitcond-data .*/, () => boot),
    });
    await stack.apply(["-var", "upgraded=0"]);
    stack.write("boots", "");
    stack.write("bad-web3", "");
    const env = { ...server.env, TF_CLI_CONFIG_FILE: "/dev/null", CHECKPOINT_DISABLE: "1" };
    await run("sh", ["-c", replacing(loop, { tofu: PROGRAM })], { cwd: stack.cwd, env });
    expect(stack.read("boots")).toBe("web1 new\nweb2 new\nweb3 new\n");
    const machines = listInstances(stack, (type) => type === "terraform_data");
    expect([machines.length, machines.filter(({ deposed }) => deposed).length]).toEqual([5, 1]);
  });
});
