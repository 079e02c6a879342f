import { readFileSync } from "node:fs";
import { stringify } from "yaml";
import { codeBlocks } from "../support/files.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { findScripts, prepareWindows } from "./windows-machine.js";

const server = useServer();

const asTasks = (...inputs: object[]) =>
  stringify({
    version: 1.1,
    tasks: inputs.map((input) => ({
      task: "executeScript",
      inputs: [{ frequency: "once", type: "powershell", runAs: "localSystem", ...input }],
    })),
  });

describeWith("pwsh")("userdata for EC2Launch", () => {
  it("runs batch and then PowerShell, with one result for both", async () => {
    const [body] = codeBlocks("docs/userdata-windows.md")["Boot on EC2"];
    const { host, userdata, signal } = await prepareWindows(server, body);
    const [batch, powershell] = findScripts(userdata);
    expect(await host.runScript(batch)).toMatchObject({ code: 0, stdout: "first\n", stderr: "" });
    expect(await signal()).toMatchObject({ status: "PROGRESS", reason: "running batch" });
    expect(await host.runScript(powershell)).toMatchObject({ code: 0, stderr: "" });
    expect(await signal()).toMatchObject({ status: "SUCCESS", reason: "The scripts are done", data: "second" });
  });

  it("fails on the first script's code, and the second still runs but sends nothing", async () => {
    const body = "<powershell>waitcond-done; 'ran'</powershell><script>echo broken\nexit /b 2</script>";
    const { host, userdata, signal, events } = await prepareWindows(server, body);
    const [batch, powershell] = findScripts(userdata);
    expect((await host.runScript(batch)).code).toBe(2);
    expect(await signal()).toMatchObject({ status: "FAILURE", reason: "Script 1 exited with code 2", log: "broken" });
    const before = await events();
    expect(await host.runScript(powershell)).toMatchObject({ code: 0, stdout: "ran\n" });
    expect(await events()).toEqual(before);
  });

  it("waits through 3010 in YAML, and names the script that passed over an error", async () => {
    const again = "if (!(Test-Path second)) { 1 > second; exit 3010 }\nCopy-Item absent b\n'end'";
    const body = asTasks({ content: again }, { type: "batch", content: "waitcond-data last" });
    const { host, userdata, boot, signal } = await prepareWindows(server, body);
    expect((await host.runScript(findScripts(userdata)[0])).code).toBe(3010 % 256);
    await host.restart();
    expect(await signal()).toMatchObject({ status: "PROGRESS", reason: "rebooting, after exit code 3010" });
    const reason = "The scripts are done, but 1 command failed on the way, on line 2 of script 1";
    expect(await boot()).toMatchObject({ status: "SUCCESS", reason, data: "last" });
  });

  it("fails at the sixth 3010", async () => {
    const { boot } = await prepareWindows(server, "exit 3010", { format: "ec2-windows" });
    for (let reboots = 0; reboots < 5; reboots++) expect((await boot()).status).toBe("PROGRESS");
    expect(await boot()).toMatchObject({ status: "FAILURE", reason: expect.stringContaining("five reboots") });
  });

  it.each([
    ["<powershell>exit 1001</powershell>", "The script exited with code 1001"],
    ["<powershell>exit 3010</powershell><detach>true</detach>", "The script exited with code 3010"],
    [asTasks({ content: "exit 3010" }, { content: "exit 0" }), "Script 1 did not run to its end"],
  ])("fails on %j", async (body, reason) => {
    expect(await (await prepareWindows(server, body)).boot()).toMatchObject({ status: "FAILURE", reason });
  });

  it.each([
    ["persist", (content: string) => `<powershell>${content}</powershell>\n<persist>true</persist>`],
    ["frequency: always", (content: string) => asTasks({ frequency: "always", content })],
  ])("with %s, reports from the run that asks for no restart, and never again", async (_, makeBody) => {
    const script = `'run' >> runs; waitcond-stage working
      switch (@(Get-Content runs).Count) { 1 { shutdown.exe /r } 3 { exit 3 } }`;
    const { host, boot, signal, events } = await prepareWindows(server, makeBody(script));
    await boot();
    await host.restart();
    expect((await signal()).status).toBe("PROGRESS");
    expect((await boot()).status).toBe("SUCCESS");
    const before = await events();
    await host.restart();
    expect((await boot()).code).toBe(3);
    expect(await events()).toEqual(before);
    expect(readFileSync(host.path("runs"), "utf8")).toBe("run\n".repeat(3));

    host.write("uuid", "a clone");
    await boot();
    expect((await events()).length).toBeGreaterThan(before.length);
  });
});
