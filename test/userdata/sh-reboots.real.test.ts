// A script and the machine's going down, with stubs for systemd. test/guests has the same on a real machine.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { dashCurl, prepare, wrap } from "./machine.js";

const server = useServer();

async function prepareWithSystemd(script: string, query = {}, settings = {}) {
  const prepared = await prepare(server, dashCurl, script, query, settings);
  const { host, signals } = prepared;
  host.pretendSystemd();
  host.hurry();
  const wanted = host.path("root/etc/systemd/system/multi-user.target.wants");

  /** Boots again: runs the units that are enabled, and gives the machine's signal. */
  async function comeBack() {
    rmSync(host.path("stopping"), { force: true });
    rmSync(host.path("root/run/systemd/shutdown"), { recursive: true, force: true });
    host.stub("systemctl", ":");
    for (const unit of readdirSync(wanted)) {
      const [, command] = /^ExecStart=(.*)/m.exec(readFileSync(`${wanted}/${unit}`, "utf8"));
      await host.exec("dash", ["-c", command]).finished;
    }
    return (await signals())[0];
  }

  function schedule(mode: string, seconds: number) {
    mkdirSync(host.path("root/run/systemd/shutdown"), { recursive: true });
    writeFileSync(
      host.path("root/run/systemd/shutdown/scheduled"),
      `USEC=${(Date.now() + seconds * 1000) * 1000}\nMODE=${mode}\n`,
    );
  }
  return { ...prepared, comeBack, schedule, hasUnit: () => readdirSync(wanted).length > 0 };
}

const held = { status: "PROGRESS", reason: "rebooting, after exit code 0" };

describeWith("dash", "curl")("a script that exits with 0", () => {
  it.each([
    ["systemd says stopping", ({ host }) => writeFileSync(host.path("stopping"), "")],
    [
      "an old systemd has only the job",
      ({ host }) =>
        host.stub(
          "systemctl",
          "case $1 in list-jobs) echo 7 shutdown.target start waiting ;; *) echo starting ;; esac",
        ),
    ],
    ["the runlevel is 6", ({ host }) => host.stub("runlevel", "echo 2 6")],
    ["a reboot is due in five minutes", ({ schedule }) => schedule("reboot", 299)],
  ])("succeeds only in the next boot when %s", async (_, arrange) => {
    const machine = await prepareWithSystemd("waitcond-data kept");
    arrange(machine);
    expect((await machine.outcome()).signal).toMatchObject(held);
    machine.host.stub("hostname", "echo renamed");
    machine.host.stub("runlevel", ":");
    expect(await machine.comeBack()).toMatchObject({ id: "web-1", status: "SUCCESS", data: "kept" });
    expect(machine.hasUnit()).toBe(false);
  });

  it("waits out a delay inhibitor to see which way the machine goes", async () => {
    const { host, outcome } = await prepareWithSystemd("true");
    host.stub("busctl", `if [ -e "$HOME/asked" ]; then systemctl reboot; fi; : >"$HOME/asked"; echo b true`);
    expect((await outcome()).signal).toMatchObject(held);
  });

  it.each([
    [
      "a power-off is under way",
      ({ host }) => host.stub("systemctl", "echo 7 poweroff.target start waiting; echo stopping"),
    ],
    ["a power-off is due", ({ schedule }) => schedule("poweroff", 60)],
    ["a reboot is due in an hour", ({ schedule }) => schedule("reboot", 3600)],
  ])("succeeds at once when %s", async (_, arrange) => {
    const machine = await prepareWithSystemd("true");
    arrange(machine);
    expect((await machine.outcome()).state).toBe("succeeded");
  });

  it("checks that it is ready after the reboot, and not before", async () => {
    const machine = await prepareWithSystemd("systemctl reboot", { ready: "cmd:false", ready_timeout: 1 });
    expect((await machine.outcome()).signal).toMatchObject(held);
    expect((await machine.comeBack()).reason).toBe("The ready check cmd:false did not hold within 1 s");
  });

  it("reports after the reboot through cloud-init where there is no systemd", async () => {
    const { host, outcome, signals } = await prepare(server, dashCurl, "systemctl reboot");
    const perBoot = host.path("root/var/lib/cloud/scripts/per-boot");
    mkdirSync(perBoot, { recursive: true });
    expect((await outcome()).signal).toMatchObject(held);
    rmSync(host.path("stopping"));
    await host.exec(`${perBoot}/${readdirSync(perBoot)[0]}`, []).finished;
    await eventually(async () => (await signals())[0].status === "SUCCESS");
  });

  it("says so when nothing can report after the reboot", async () => {
    const { outcome } = await prepare(server, dashCurl, "systemctl reboot");
    expect((await outcome()).signal).toMatchObject({
      status: "PROGRESS",
      reason: expect.stringContaining("waitcond-exit"),
    });
  });

  it("leaves the result to the new run on a platform that runs it at every boot", async () => {
    const machine = await prepareWithSystemd("systemctl reboot");
    const bootId = machine.host.path("root/proc/sys/kernel/random");
    await machine.outcome();
    mkdirSync(bootId, { recursive: true });
    writeFileSync(`${bootId}/boot_id`, "the second");
    const running = machine.host.boot(
      await wrap(server, machine.handle, "echo began; until [ -e go ]; do sleep 1; done; exit 3", {}),
    );
    await eventually(() => running.output.stdout);
    expect((await machine.comeBack()).status).toBe("PROGRESS");
    writeFileSync(machine.host.path("go"), "");
    expect((await machine.outcome(running)).state).toBe("failed");
  });
});

describeWith("dash", "curl")("a script that does not end well", () => {
  /** Starts a script that runs until the test ends. */
  async function startHanging() {
    const machine = await prepareWithSystemd(
      "waitcond-stage upgrading; echo began; while [ -e userdata ]; do sleep 1; done",
    );
    const running = machine.host.boot(machine.userdata);
    await eventually(() => running.output.stdout);
    return { ...machine, running };
  }

  it("has failed when a reboot kills it", async () => {
    const { outcome } = await prepareWithSystemd("systemctl reboot; kill $$");
    expect((await outcome()).signal.reason).toBe("A reboot cut the script short, with exit code 143");
  });

  it("has failed when the machine comes back and it never ended", async () => {
    const { running, comeBack } = await startHanging();
    running.child.kill("SIGKILL");
    expect(await comeBack()).toMatchObject({
      reason: 'A reboot cut the script short during "upgrading"',
      log: "began\n",
    });
  });

  it("has failed when the power is going off", async () => {
    const { host, signals } = await startHanging();
    host.stub("systemctl", "echo 7 poweroff.target start waiting");
    const watcher = host.agent("watch");
    await host.agent("stop", { MAINPID: String(watcher.child.pid) }).finished;
    expect(await signals()).toMatchObject([{ reason: 'A power-off cut the script short during "upgrading"' }]);
  });

  it("has failed when its wrapper is killed", async () => {
    const { host, running, signals } = await startHanging();
    running.child.kill("SIGKILL");
    await host.agent("watch").finished;
    expect((await signals())[0].reason).toContain("The wrapper was killed");
  });

  it("sends in the next boot a failure that did not arrive", async () => {
    const { host, userdata, comeBack } = await prepareWithSystemd("echo why; exit 3");
    host.stub("curl", "exit 7");
    host.stub("sleep", "exit 1");
    await host.boot(userdata).finished;
    host.install("curl");
    expect(await comeBack()).toMatchObject({ reason: "The script exited with code 3", log: "why\n" });
  });

  // A file that was written in the last seconds before a power cut can be empty afterwards.
  it.each([[["result"]], [["result", "body"]]])("still fails in the next boot when %j is left empty", async (files) => {
    const { host, userdata, comeBack } = await prepareWithSystemd("exit 3", {}, { strict: false });
    host.stub("curl", "exit 7");
    host.stub("sleep", "exit 1");
    await host.boot(userdata).finished;
    host.install("curl");
    for (const file of files) truncateSync(join(host.agentFolder(), file));
    expect(await comeBack()).toMatchObject({ status: "FAILURE", reason: "The stored result was lost" });
  });
});

describeWith("dash", "curl")("a script that reports for itself", () => {
  // The second stands for a call in a file that the script fetches.
  it.each(["waitcond-done", "waitcond-'done'"])("keeps the success of %s when a reboot then kills it", async (call) => {
    const { outcome, comeBack } = await prepareWithSystemd(`${call}; systemctl reboot; kill $$`);
    await outcome();
    expect((await comeBack()).status).toBe("SUCCESS");
  });

  it.each(["true", "kill $$"])("is left to do so after a reboot, when it ends with %s", async (ending) => {
    const script = `command -v waitcond-exit >helper; systemctl reboot; ${ending}`;
    const { host, outcome, comeBack, signals, hasUnit } = await prepareWithSystemd(script);
    await outcome();
    expect((await comeBack()).status).toBe("PROGRESS");
    // The unit stays until the result, to beat in every boot.
    expect([hasUnit(), existsSync(host.path("helper"))]).toEqual([true, true]);
    await host.exec(readFileSync(host.path("helper"), "utf8").trim(), ["4"]).finished;
    expect(await signals()).toMatchObject([{ reason: "The script exited with code 4" }]);
    expect(hasUnit()).toBe(false);
  });
});
