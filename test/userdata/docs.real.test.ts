// Runs the examples of docs/userdata.md.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { run, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { bin, useServer } from "../support/server.js";
import { certify } from "../support/certificates.js";
import { codeBlocks } from "../support/files.js";
import { boot, dashCurl, machine, powershell, prepare } from "./machine.js";

const [byCommand, byRoute, shScript, rebootScript, powershellScript, withCa, ...untested] = Object.values(
  codeBlocks("docs/userdata.md"),
).flat();

const server = useServer();

it("has no example without a test", () => {
  expect(untested).toEqual([]);
});

describeWith("dash", "openssl")("the sh examples", () => {
  /** Runs commands beside the page's boot.sh, and gives the file that they write. */
  async function paste(commands: string, file: string, caPem = "") {
    const cwd = scratchFolder();
    writeFileSync(join(cwd, "boot.sh"), shScript);
    writeFileSync(join(cwd, "ca.pem"), caPem);
    const waitcond = `waitcond() { "${process.execPath}" "${bin}" "$@"; }\n`;
    expect((await run("sh", ["-ec", waitcond + commands], { cwd, env: server.env })).code).toBe(0);
    return readFileSync(join(cwd, file), "utf8");
  }

  beforeEach(() => server.ok("DELETE", "/v1/handles/web"));

  it("wrap a script with the command", async () => {
    await machine(dashCurl).boot(await paste(byCommand, "userdata.sh")).finished;
    expect(await server.read({ name: "web" }, "/data")).toEqual({ "web-1": { port: 8080 } });
  });

  it("wrap it as a cloud-config with the route", async () => {
    const handle = await server.create({ name: "web" });
    await machine(dashCurl).boot(parse(await paste(byRoute, "userdata.yaml")).runcmd[0]).finished;
    expect((await server.read(handle)).state).toBe("succeeded");
  });

  it("embed a CA", async () => {
    await server.create({ name: "web" });
    const { cert } = await certify();
    expect(await paste(withCa, "userdata.sh", cert)).toContain(cert);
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

describeWith("pwsh")("the PowerShell example", () => {
  it("hands back its data", async () => {
    const outcome = await boot(server, powershell, powershellScript);
    expect(outcome).toMatchObject({ state: "succeeded", signal: { data: { port: 8080 } } });
  });
});
