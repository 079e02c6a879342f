// Runs the examples of docs/userdata.md.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { splitMime } from "../../src/userdata/mime.js";
import { scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { codeBlocks } from "../support/files.js";
import { boot, dashCurl, paste, prepare } from "./machine.js";

const [cloudConfig, byCommand, withCheck, shScript, rebootScript, byRoute, ...untested] = Object.values(
  codeBlocks("docs/userdata.md"),
).flat();

const server = useServer();

it("has no example without a test", () => {
  expect(untested).toEqual([]);
});

describeWith("dash", "curl")("the examples", () => {
  it.each([
    ["command", byCommand],
    ["command and a ready check", withCheck],
    ["route", byRoute],
  ])("wrap the cloud-config with the %s, and with no warning", async (_, commands) => {
    await server.ok("PUT", "/v1/handles/web");
    const cwd = scratchFolder();
    writeFileSync(join(cwd, "cloud-config.yaml"), cloudConfig);
    const { code, stderr } = await paste(server, commands, cwd);
    expect([code, stderr]).toEqual([0, expect.not.stringContaining("Warning")]);
    const parts = await splitMime(readFileSync(join(cwd, "user-data"), "utf8"));
    expect(parts.map(({ type }) => type)).toEqual(["text/cloud-config", "text/cloud-boothook"]);
    expect(parts[0].content.toString()).toBe(cloudConfig);
  });

  it("hand back a script's data", async () => {
    expect(await boot(server, dashCurl, shScript)).toMatchObject({
      state: "succeeded",
      signal: { data: { port: 8080 } },
    });
  });

  it.each([
    ["kernel-is-new", "succeeded"],
    ["kernel-is-old", "failed"],
  ])("report after a reboot with %s", async (file, state) => {
    const { handle, host, outcome } = await prepare(server, dashCurl, rebootScript);
    expect((await outcome()).state).toBe("pending");
    rmSync(host.path("stopping"));
    writeFileSync(host.path(file), "");
    await host.exec("dash", ["after-reboot.sh"]).finished;
    expect((await server.read(handle)).state).toBe(state);
  });
});
