// A cloud that has stacks already: some from before the plug-in, and some from the plug-in of release 0.1.0.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { projectPath } from "../support/files.js";
import { run, scratchFile, scratchFolder } from "../support/processes.js";
import { type Heat, isNewest, type Stack } from "./heat.js";
import { attributes, condition, ends, eventShown, group, handle, nestedTemplate } from "./templates.js";
import { physicalIds, plain, reasonShown, script, server } from "./templates.js";

const RELEASE_COMMIT = "ff6a9eb";

const resources = (count = 1, more = {}) => ({
  ...plain({ count }),
  server: server(script(`wc_notify --data-binary '{"status": "SUCCESS", "data": "old"}'`)),
  ...more,
});
const outputs = { data: { get_attr: ["condition", "data"] } };
const competing = { ...plain(), other: condition() };
const boot = async (stack: Stack) => run("sh", ["-c", (await attributes(stack, "server")).user_data]);

const old: Record<string, Stack> = {};
let previewBefore: object;

/** Takes a Heat that lacks the plug-in through release 0.1.0's, and then gives it a key with subprojects. */
export async function makeOldStacks(heat: Heat) {
  async function make(name: string, mapped: boolean) {
    const stack = await heat.create(resources(), { name, outputs, mapped });
    await boot(stack);
    await ends(stack, "CREATE_COMPLETE");
    old[name] = stack;
  }
  await Promise.all(["before", "untouched", "moved", "toDelete"].map((name) => make(name, false)));
  previewBefore = await old.before.preview();

  const folder = scratchFolder();
  const unpack = `git archive ${RELEASE_COMMIT}:integrations/heat | tar -x -C "$0"`;
  expect(await run("bash", ["-o", "pipefail", "-c", unpack, folder], { cwd: projectPath() })).toMatchObject({
    code: 0,
  });
  // The newest Heat cannot load that release's plug-in from a folder, but imports it as any other package.
  const shim = scratchFolder();
  const imports = "from waitcond_heat import conditions, handles";
  const mapping = "resource_mapping = lambda: {**conditions.resource_mapping(), **handles.resource_mapping()}";
  writeFileSync(
    join(shim, "old.py"),
    `import sys\nsys.path.append(${JSON.stringify(folder)})\n${imports}\n${mapping}\n`,
  );
  writeFileSync(join(shim, "environment.yaml"), (await run("cat", [join(folder, "environment.yaml")])).stdout);
  await heat.restartEngine({ plugin: isNewest ? shim : folder });
  await make("released", true);

  const { key } = await heat.waitcond.ok("POST", "/v1/keys", { name: "tenants", role: "write", subprojects: true });
  writeFileSync(heat.keyFile, `${key}\n`);
  heat.key = key;
}

export function testAdoption(getHeat: () => Heat) {
  const check = (...args: string[]) =>
    run(getHeat().python, ["-Bc", "import sys, waitcond_heat; sys.exit(waitcond_heat.main())", "check", ...args], {
      cwd: projectPath("integrations/heat"),
    });

  it.concurrent(
    "updates a stack from before the plug-in, with and without a change, and replaces nothing",
    async () => {
      const stack = old.before;
      const look = async () => [await physicalIds(stack), await attributes(stack, "handle"), await stack.outputs()];
      const before = await look();
      expect(before[2]).toEqual({ data: '{"1": "old"}' });
      expect(before[1].endpoint).toContain("/resources/handle/signal");
      expect(await stack.preview()).toEqual(previewBefore);
      await stack.updateExisting();
      await ends(stack, "UPDATE_COMPLETE");
      expect(await look()).toEqual(before);

      await stack.update(resources(2), { outputs });
      await stack.reached("condition", "UPDATE_IN_PROGRESS");
      await boot(stack);
      await ends(stack, "UPDATE_COMPLETE");
      expect(await look()).toEqual([before[0], before[1], { data: '{"1": "old", "2": "old"}' }]);
    },
  );

  it.concurrent("suspends, resumes, checks and deletes such a stack as Heat does", async () => {
    const stack = old.toDelete;
    for (const action of ["suspend", "resume", "check", "delete"]) {
      await stack[action]();
      await ends(stack, `${action.toUpperCase()}_COMPLETE`);
    }
  });

  it.concurrent("moves such a stack once its handle is marked unhealthy", async () => {
    const stack = old.moved;
    await stack.markUnhealthy("handle");
    await stack.updateExisting();
    await reasonShown(stack, /^0 of 1 received/);
    await boot(stack);
    await ends(stack, "UPDATE_COMPLETE");
    expect(await stack.handle()).toMatchObject({ state: "succeeded", project: getHeat().waitcondProject });
  });

  it.concurrent("goes on with a stack that release 0.1.0 made, in the project that it had", async () => {
    const stack = old.released;
    const [ids, first] = [await physicalIds(stack), await stack.handle()];
    await stack.update(resources(2), { outputs });
    await reasonShown(stack, /^1 of 2 received/);
    await boot(stack);
    await ends(stack, "UPDATE_COMPLETE");
    expect(await physicalIds(stack)).toEqual(ids);
    expect(await stack.outputs()).toEqual({ data: '{"1": "old", "2": "old"}' });
    expect(await stack.handle()).toMatchObject({ id: first.id, project: "default", labels: { heat_path: "handle" } });
    expect((await check(...getHeat().configArgs, "--stack", "released")).stdout).toContain("handle: stays on waitcond");

    await stack.update(resources(2, { server: server(script("wc_notify # new")) }), { outputs });
    await reasonShown(stack, /^0 of 2 received/);
  });

  it.concurrent("leaves to Heat a new handle that waitcond cannot serve, and says so", async () => {
    const byLogin = { ...handle, properties: { signal_transport: "HEAT_SIGNAL" } };
    const stack = await getHeat().create({ ...competing, byLogin });
    await eventShown(stack, "since the conditions condition and other would wait on one handle at the same time");
    await eventShown(stack, "since waitcond cannot carry HEAT_SIGNAL");
    await run("sh", ["-c", (await attributes(stack, "handle")).curl_cli]);
    await ends(stack, "CREATE_COMPLETE");
  });

  it.concurrent("tells the operator what will happen to each stack", async () => {
    const heat = getHeat();
    const files = { "member.yaml": nestedTemplate({ handle }) };
    const nested = await heat.as("other").create({ group: group(1, { type: "member.yaml" }) }, { files });
    await ends(nested, "CREATE_COMPLETE");
    const { code, stdout } = await check(...heat.configArgs, "--stack", "untouched", "--stack", nested.id);
    expect(stdout).toContain("Each tenant's new handles go to the project default.KEYSTONE_PROJECT_ID.");
    expect(stdout).toContain(
      `stack untouched (${old.untouched.id})\n  handle: stays Heat's own, and nothing is replaced`,
    );
    expect(stdout).toContain("  group/0/handle: stays on waitcond");
    expect(code).toBe(0);
    expect(await check(...heat.configArgs, "--stack", "nope")).toMatchObject({ code: 1 });
  });

  it.concurrent("tells the operator what will happen to each template", async () => {
    const file = (some: object) => scratchFile("t.yaml", `\ufeff${nestedTemplate(some)}`);
    const empty = { ...plain(), server: server(script("wc_notify --data-binary '{}'")) };
    const { code, stdout } = await check(file(resources()), file(competing), file(empty), file({}), "/missing.yaml");
    expect(stdout.split("\n").filter((line) => line.startsWith("  "))).toEqual([
      "  handle: a new one goes to waitcond.",
      expect.stringMatching(/^ {2}handle: a new one is Heat's own, since the conditions condition and other/),
      expect.stringMatching(/^ {2}! handle: .*an empty body is refused/),
      "  It has no wait condition, so nothing changes.",
      expect.stringMatching(/^ {2}! It cannot be read/),
    ]);
    expect(code).toBe(1);
  });
}

/** For a cloud on which waitcond is not the default. */
export function testOptingIn(getHeat: () => Heat) {
  it.concurrent("keeps a stack on waitcond that is updated without the environment file", async () => {
    const stack = await getHeat().create(resources(), { mapped: true, outputs });
    await boot(stack);
    await ends(stack, "CREATE_COMPLETE");
    const ids = await physicalIds(stack);
    for (const mapped of [false, true]) {
      await stack.update(resources(), { mapped, outputs });
      await ends(stack, "UPDATE_COMPLETE");
      expect([await physicalIds(stack), await stack.outputs()]).toEqual([ids, { data: '{"1": "old"}' }]);
    }
    expect((await stack.handle()).state).toBe("succeeded");
  });

  it.concurrent("leaves a stack with Heat that is made without the file, also when it is given later", async () => {
    const stack = await getHeat().create(resources(), { mapped: false });
    expect((await attributes(stack, "handle")).endpoint).toContain("/resources/handle/signal");
    await boot(stack);
    await ends(stack, "CREATE_COMPLETE");
    const ids = await physicalIds(stack);
    await stack.updateExisting({ mapped: true });
    await ends(stack, "UPDATE_COMPLETE");
    expect(await physicalIds(stack)).toEqual(ids);
  });

  it.concurrent("still refuses Swift's types where there is no Swift", async () => {
    const swift = { handle: { type: "OS::Heat::SwiftSignalHandle" } };
    await expect(getHeat().create(swift, { mapped: false })).rejects.toThrow("Service swift is not available");
  });
}

/** For a cloud that has convergence turned off, where the plug-in could not tell which servers are replaced. */
export function testLegacyEngine(getHeat: () => Heat) {
  it("leaves a new handle to Heat, and says why", async () => {
    const stack = await getHeat().create(resources(), { outputs });
    await eventShown(stack, "since its stack does not use the convergence engine");
    await boot(stack);
    await ends(stack, "CREATE_COMPLETE");
    await stack.updateExisting();
    await ends(stack, "UPDATE_COMPLETE");
    expect(await stack.outputs()).toEqual({ data: '{"1": "old"}' });
  });
}
