import { existsSync, mkdirSync } from "node:fs";
import { hostname } from "node:os";
import { eventually } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { bootPowerShell, preparePowerShell } from "./windows-machine.js";

const server = useServer();
const KILLED = "Stop-Process -Id $PID -Force";

describeWith("pwsh")("a PowerShell script and restarts", () => {
  it.each([
    ["shutdown.exe /r", 0],
    ["exit 1001", 1001],
  ])("holds success back after `%s` until the machine is up and ready", async (ending, code) => {
    const script = `waitcond-data kept; Copy-Item absent b\n${ending}`;
    const { host, boot, signal } = await preparePowerShell(server, script, { ready: "unit:W3SVC" });
    const reason = `rebooting, after exit code ${code}`;
    expect(await boot()).toMatchObject({ code: code % 256, status: "PROGRESS", reason });
    host.write("service W3SVC", "Running");
    await host.restart();
    const done = "The script is done, but 1 command failed on the way, on line 1";
    expect(await signal()).toMatchObject({ status: "SUCCESS", reason: done, data: "kept" });
    expect(existsSync(host.path("task"))).toBe(false);
  });

  it("reports when the restart has not come after five minutes", async () => {
    const { host, boot, signal } = await preparePowerShell(server, "shutdown.exe /r /t 3600");
    expect((await boot()).status).toBe("PROGRESS");
    const beganMs = Date.now();
    await host.runTask("started task");
    expect(Date.now() - beganMs).toBeGreaterThan(3000);
    expect((await signal()).status).toBe("SUCCESS");
  });

  it.each([
    ["shutdown.exe /s", "SUCCESS", "The script is done"],
    ["shutdown.exe /r; shutdown.exe /a", "SUCCESS", "The script is done"],
    ["shutdown.exe /r; exit 1", "FAILURE", "The script exited with code 1, with a reboot under way"],
    ["waitcond-done; shutdown.exe /r; exit 1", "SUCCESS", "The script is done"],
    ["exit 1002", "PROGRESS", "waiting for the next boot, after exit code 1002"],
  ])("reports `%s` as %s", async (script, status, reason) => {
    expect(await bootPowerShell(server, script)).toMatchObject({ status, reason });
  });

  it("says so when no task can report after the restart", async () => {
    const { host, boot } = await preparePowerShell(server, "shutdown.exe /r");
    host.write("no tasks");
    expect(await boot()).toMatchObject({ status: "PROGRESS", reason: expect.stringContaining("no scheduled task") });
  });

  it("keeps the id and data through exit 1003, and a clone has neither", async () => {
    const script = "if (!(Test-Path second)) { waitcond-data first; 1 > second; exit 1003 }";
    const { host, boot, signals } = await preparePowerShell(server, script);
    mkdirSync(host.path("Cloudbase Solutions/Cloudbase-Init/log"), { recursive: true });
    host.env.ProgramW6432 = host.path();
    host.stub("../System32/icacls.exe", ":");
    const rename = (name: string) =>
      host.write("Cloudbase Solutions/Cloudbase-Init/log/a.log", `Old name: ${name}, new name: ${hostname()}`);
    rename("original");
    expect(await boot()).toMatchObject({ status: "PROGRESS", reason: "rebooting, after exit code 1003" });
    rename("clone");
    await host.restart();
    expect(await signals()).toMatchObject([{ status: "PROGRESS" }]);
    await boot();
    host.write("uuid", "second");
    await boot();
    expect((await signals()).map(({ id, status, data }) => [id, status, data]).sort()).toEqual([
      ["clone", "SUCCESS", null],
      ["original", "SUCCESS", "first"],
    ]);
  });

  it.each(["the scheduled task", "the userdata's second run"])(
    "fails a script that was cut short, from %s",
    async (first) => {
      const script = `if (!(Test-Path second)) { 1 > second; waitcond-stage updating; 'so far'; sh -c 'sleep 0.5'; ${KILLED} }`;
      const { host, boot, signal } = await preparePowerShell(server, script);
      expect((await boot()).status).toBe("PROGRESS");
      await (first === "the scheduled task" ? host.restart() : boot());
      const reason = 'A reboot cut the script short during "updating"';
      expect(await signal()).toMatchObject({ status: "FAILURE", reason, log: "so far" });
    },
  );

  it("does not take a script that still runs for one that was cut short", async () => {
    const script = "1 > began; foreach ($n in 1..600) { if (Test-Path go) { break }; sh -c 'sleep 0.1' }";
    const { host, boot } = await preparePowerShell(server, script);
    const running = boot();
    await eventually(() => existsSync(host.path("began")));
    await host.runTask("task");
    host.write("go");
    expect((await running).status).toBe("SUCCESS");
  });

  it("leaves the result to a script that reports for itself", async () => {
    const script = `"call ""$env:WAITCOND_HELPERS\\waitcond-exit.cmd"" 0" > after.cmd; shutdown.exe /r`;
    const { host, boot, signal } = await preparePowerShell(server, script);
    expect((await boot()).reason).toBe("rebooting, after exit code 0; the script reports for itself");
    await host.restart();
    expect((await signal()).status).toBe("PROGRESS");
    await host.exec(host.env.ComSpec, ["/c", "after.cmd"], host.env).finished;
    expect((await signal()).status).toBe("SUCCESS");
  });
});
