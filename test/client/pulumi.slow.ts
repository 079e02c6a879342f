// The Pulumi program of docs/pulumi.md under the real engine, with its state in a folder. It needs `pulumi` on PATH:
//   npm run test:slow -- pulumi
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { jest } from "@jest/globals";
import { projectPath } from "../support/files.js";
import { eventually, run, start } from "../support/processes.js";
import { describeUnlessMissing, findProgram } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { copyProject, missingPackages } from "./pulumi/project.js";
import { findNewest, readEverything, readHandles, succeedWith, tellStory, upWith, type Stack } from "./pulumi/story.js";

jest.setTimeout(300_000);

const PLUGINS = {
  "pulumi-resource-hcloud": projectPath("test/client/pulumi/cloud.cjs"),
  "pulumi-resource-pulumi-nodejs": "node_modules/@pulumi/pulumi/cmd/dynamic-provider",
};

const makeUrn = (type: string, name: string) => `urn:pulumi:test::waitcond-example::${type}::${name}`;

const missing = [...missingPackages, ...(findProgram("pulumi") ? [] : ["pulumi"])];

describeUnlessMissing(missing)("the Pulumi program under the real engine", () => {
  const server = useServer();
  let [client, printed] = ["", ""];
  const at = (file: string) => join(stack.project.cwd, file);

  async function pulumi(...args: string[]) {
    const env = {
      ...stack.project.env,
      PATH: `${at("plugins")}:${process.env.PATH}`,
      PULUMI_HOME: at("home"),
      PULUMI_BACKEND_URL: `file://${at("home")}`,
      PULUMI_CONFIG_PASSPHRASE: "for this test",
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    };
    const outcome = await run("pulumi", ["--non-interactive", "--color=never", ...args], { cwd: at(""), env });
    if (!args.includes("--show-secrets")) printed += outcome.stdout + outcome.stderr;
    return outcome;
  }

  async function must(...args: string[]) {
    const outcome = await pulumi(...args);
    if (outcome.code !== 0) throw new Error(`pulumi ${args.join(" ")} failed: ${outcome.stderr}`);
    return outcome.stdout;
  }

  const up = (...args: string[]) => pulumi("up", "--yes", "--diff", client, ...args);

  const stack: Stack = {
    project: undefined,
    configure: async (key, value) => void (await must("config", "set", key, value)),
    preview: () => pulumi("preview", "--diff", client),
    up: (replace) => (replace ? up("--replace", makeUrn("hcloud:index/server:Server", replace)) : up()),
    readOutputs: async () => JSON.parse(await must("stack", "output", "--json", "--show-secrets")),
  };

  beforeAll(async () => {
    stack.project = copyProject(server);
    for (const folder of ["home", "plugins"]) mkdirSync(at(folder));
    for (const [name, script] of Object.entries(PLUGINS))
      writeFileSync(at(`plugins/${name}`), `#!/bin/sh\nexec node '${script}' "$@"\n`, { mode: 0o755 });
    const host = start(process.execPath, [projectPath("test/client/pulumi/language-host.cjs")], stack.project);
    client = `--client=${await eventually(() => host.output.stdout.trim())}`;
    await must("stack", "init", "test");
  });

  tellStory(server, stack);

  it("fails again until the failed machine's userdata is replaced, which rebuilds that one alone", async () => {
    expect((await up()).stderr).toContain("apt failed");
    const before = stack.project.readServers().length;
    const replacing = {
      ...stack,
      up: () => up("--replace", makeUrn("pulumi-nodejs:dynamic/waitcond:Userdata", "web-2")),
    };
    expect(await upWith(server, replacing, { "web-2": succeedWith("mended key") })).toMatchObject({ code: 0 });
    expect(stack.project.readServers().slice(before)).toMatchObject([{ name: "web-2" }]);
  });

  it("adds a machine alone, and rescues it after a timeout", async () => {
    const before = stack.project.readServers().length;
    await stack.configure("names", '["web-1","web-2","web-3"]');
    await stack.configure("timeout", "1s");
    expect((await up()).stderr).toMatch(/ended as timed_out: 2 of 3 received; missing web-3/);
    await server.signal(findNewest(stack, "web-3"), succeedWith("late key"));
    expect(await up()).toMatchObject({ code: 0 });
    expect(stack.project.readServers().slice(before)).toMatchObject([{ name: "web-3" }]);
    await stack.configure("timeout", "15m");
    await stack.configure("names", '["web-1","web-2"]');
    expect(await up()).toMatchObject({ code: 0 });
    expect(await stack.readOutputs()).toEqual({ hostKeys: { "web-1": "key", "web-2": "mended key" } });
  });

  it("rebuilds nothing when the providers' code changes", async () => {
    writeFileSync(at("waitcond.ts"), readFileSync(at("waitcond.ts"), "utf8").replace("300", "200"));
    expect(await up("--expect-no-changes")).toMatchObject({ code: 0 });
  });

  it("leaves the running machines alone when the cloud-config is broken", async () => {
    const [before, good] = [await readEverything(server), readFileSync(at("cloud-config.yaml"))];
    appendFileSync(at("cloud-config.yaml"), "bootcmd: [\n");
    const { code, stderr } = await up();
    writeFileSync(at("cloud-config.yaml"), good);
    expect(code).not.toBe(0);
    expect(stderr).toContain("YAML");
    expect(await readEverything(server)).toEqual(before);
  });

  it("keeps tokens, data and the API key out of the state's clear text and of what it prints", async () => {
    const tokens = stack.project.readServers().map(({ token }) => token);
    const state = await must("stack", "export");
    expect(state).toContain("ciphertext");
    for (const secret of [...tokens, "mended key", server.adminKey]) expect(state + printed).not.toContain(secret);
    const revealed = await must("stack", "export", "--show-secrets");
    expect(revealed).toContain(tokens.at(-2));
    expect(revealed).not.toContain(server.adminKey);
  });

  it("counts a replacement that signals before the wait has begun", async () => {
    const { signal_url } = await server.read((await readHandles(server))[0], "/token?id=web-1");
    writeFileSync(at("signal-at-once"), `${signal_url}?status=SUCCESS&data=early`);
    expect(await stack.up("web-1")).toMatchObject({ code: 0 });
    rmSync(at("signal-at-once"));
    expect(await stack.readOutputs()).toEqual({ hostKeys: { "web-1": "early", "web-2": "mended key" } });
  });

  it("makes a lost handle again after a refresh, with new machines", async () => {
    const [{ name }] = await readHandles(server);
    await server.ok("DELETE", `/v1/handles/${name}`);
    const signals = { "web-1": succeedWith("one"), "web-2": succeedWith("two") };
    expect(await upWith(server, { ...stack, up: () => up("--refresh") }, signals)).toMatchObject({ code: 0 });
  });

  it("deletes the handle with the stack", async () => {
    await must("destroy", "--yes", client);
    expect(await readHandles(server)).toEqual([]);
  });
});
