// The verdict on the files that several releases of cloud-init wrote. cloud-init-runs/README.md says how they were made.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { splitMime } from "../../src/userdata/mime.js";
import { projectPath } from "../support/files.js";
import { eventually } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { busybox, dashCurl, prepare, type Kind } from "./machine.js";

type Files = Record<string, string>;

const FOLDER = projectPath("test/userdata/cloud-init-runs");
const versions = readdirSync(FOLDER).flatMap((name) => /^(.+)\.json\.br$/.exec(name)?.[1] ?? []);
const runsOf = (version: string) =>
  JSON.parse(brotliDecompressSync(readFileSync(`${FOLDER}/${version}.json.br`)).toString());

const server = useServer();

/** A machine with no cloud-init, on which the test writes that program's files. */
async function replay(kind: Kind, query = {}, theirs = "") {
  const prepared = await prepare(server, kind, theirs, { format: "mime", ...query });
  const { host } = prepared;
  const userdata = (await splitMime(prepared.userdata)).at(-1).content.toString();
  host.pretendSystemd();
  host.hurry();
  mkdirSync(host.path("root/proc/1"), { recursive: true });

  function write(files: Files) {
    // The result is the last file that cloud-init writes.
    for (const [name, text] of Object.entries(files).sort(
      ([a], [b]) => Number(a.includes("result")) - Number(b.includes("result")),
    )) {
      mkdirSync(dirname(host.path("root", name)), { recursive: true });
      writeFileSync(host.path("root", name), text);
    }
  }

  /** Runs the boothook, and then the watcher as its unit would. */
  async function boot({ atBoothook, atEnd }: { atBoothook: Files; atEnd: Files }, endsInReboot = false) {
    rmSync(host.path("root/run/cloud-init"), { recursive: true, force: true });
    rmSync(host.path("stopping"), { force: true });
    write(atBoothook);
    expect(await host.boot(userdata).finished).toMatchObject({ code: 0, stderr: "" });
    if (!host.takeStartedUnit()) return;
    write(atEnd);
    if (endsInReboot) writeFileSync(host.path("stopping"), "");
    const watcher = host.agent("watch");
    if (endsInReboot) await host.agent("stop", { MAINPID: String(watcher.child.pid) }).finished;
    expect(await watcher.finished).toMatchObject({ code: expect.any(Number), stderr: "" });
  }

  /** The machine's signal after each boot. */
  async function bootAll(boots: Parameters<typeof boot>[0][]) {
    const after = [];
    for (const [index, files] of boots.entries()) {
      await boot(files, index < boots.length - 1);
      after.push((await prepared.signals())[0]);
    }
    return after;
  }
  return { ...prepared, userdata, write, boot, bootAll };
}

const done = { id: "web-1", status: "SUCCESS", reason: "cloud-init is done" };
const rebooting = { status: "PROGRESS", reason: "rebooting" };
const failed = (reason: string, cause = "") => ({
  status: "FAILURE",
  reason: expect.stringMatching(new RegExp(`^cloud-init failed: ${reason}$`)),
  log: expect.stringContaining(cause),
});
const runcmdFailed = failed(
  String.raw`module scripts.user failed \(runcmd exited with code 3\)`,
  "cannot find the widget",
);
const packageFailed = failed("module package.update.upgrade.install failed", "broken-widget could not be installed");
const cutShort = failed("module scripts.user was cut short", "starting the long job");

const VERDICTS = {
  good: [done],
  "empty-config": [done],
  "broken-vendor-data": [done],
  "jinja-missing-variable": [{ ...done, reason: "cloud-init is done, but a Jinja variable had no value" }],
  "runcmd-fails": [runcmdFailed],
  "second-script-fails": [
    failed(String.raw`module scripts.user failed \(part-002 exited with code 3\)`, "part two broke"),
  ],
  "module-fails": [failed("module write.files failed", "/etc/passwd")],
  "invalid-yaml": [failed("the cloud-config part-001 was never applied", "Invalid format at line")],
  "jinja-broken-yaml": [failed("the cloud-config part-001 was never applied", "Invalid format at line")],
  "jinja-syntax-error": [failed("(the template part-001|a part) was never applied", "part-001")],
  "boothook-fails": [failed("the boothook part-001 failed", "the boothook broke")],
  "bad-runcmd": [failed("module runcmd failed", "shellify")],
  "power-reboot": [rebooting, done],
  "power-condition-false": [done],
  "power-off": [done],
  "power-reboot-late": [done],
  "error-then-reboot": [runcmdFailed, runcmdFailed],
  "package-reboot": [rebooting, done],
  "package-fails-then-reboot": [packageFailed, packageFailed],
  "script-interrupted": [cutShort, cutShort],
  killed: [cutShort],
};

describeWith(
  "dash",
  "curl",
  "busybox",
)("the verdict", () => {
  it("is tested on cloud-init 20, 22, 24 and 26", () => {
    expect(versions.map((version) => parseInt(version))).toEqual(expect.arrayContaining([20, 22, 24, 26]));
  });

  describe.each(versions)("on cloud-init %s", (version) => {
    const runs = runsOf(version);
    // busybox has an awk of its own.
    const kind = version.startsWith("24") ? busybox : dashCurl;

    it.each(Object.entries(VERDICTS))("after %s", async (scenario, verdicts) => {
      expect(await (await replay(kind)).bootAll(runs[scenario])).toMatchObject(verdicts);
    });

    it.each(["error-then-reboot", "package-fails-then-reboot", "script-interrupted"] as const)(
      "after %s, when the first boot's watcher never ran",
      async (scenario) => {
        const { host, userdata, write, bootAll } = await replay(kind);
        const [first, second] = runs[scenario];
        write(first.atBoothook);
        await host.boot(userdata).finished;
        expect(await bootAll([second])).toMatchObject([VERDICTS[scenario][1]]);
      },
    );

    it("after its scripts were skipped on a noexec mount", async () => {
      const { host, write, bootAll } = await replay(kind);
      // On such a mount, a file has the mode of a program and cannot be run.
      write({ "/var/lib/cloud/instance/scripts/runcmd": "" });
      host.stub("find", 'echo "$1"');
      expect(await bootAll(runs["script-not-executable"])).toMatchObject([
        failed("the script runcmd could not be run"),
      ]);
    });

    it("at the very moment that the result is written", async () => {
      const [{ atBoothook, atEnd }] = runs.good;
      const log = atEnd["/var/log/cloud-init.log"];
      const cut = { ...atEnd, "/var/log/cloud-init.log": log.slice(0, log.lastIndexOf("result.json")) };
      expect(await (await replay(kind)).bootAll([{ atBoothook, atEnd: cut }])).toMatchObject([done]);
    });

    it("is not misled by what the image's own first boot logged", async () => {
      const log = "/var/log/cloud-init.log";
      const after = (files: Files) => ({ ...files, [log]: runs["runcmd-fails"][0].atEnd[log] + files[log] });
      const [{ atBoothook, atEnd }] = runs.good;
      const boots = [{ atBoothook: after(atBoothook), atEnd: after(atEnd) }];
      expect(await (await replay(kind)).bootAll(boots)).toMatchObject([done]);
    });

    it.each([
      ["good", done],
      ["runcmd-fails", failed("module scripts.user failed", "cannot find the widget")],
      ["invalid-yaml", VERDICTS["invalid-yaml"][0]],
    ])("after %s, with the log turned off", async (scenario, verdict) => {
      const [{ atBoothook, atEnd }] = runs[scenario];
      const off = { "/var/log/cloud-init.log": "" };
      const boots = [{ atBoothook: { ...atBoothook, ...off }, atEnd: { ...atEnd, ...off } }];
      expect(await (await replay(kind)).bootAll(boots)).toMatchObject([verdict]);
    });

    it("tolerates a module that is ignored, and no other", async () => {
      const query = { ignore: "cc_Scripts-User" };
      expect(await (await replay(kind, query)).bootAll(runs["runcmd-fails"])).toMatchObject([
        { status: "SUCCESS", reason: expect.stringMatching(/but module scripts.user failed, which is ignored/) },
      ]);
      expect(await (await replay(kind, query)).bootAll(runs["module-fails"])).toMatchObject(VERDICTS["module-fails"]);
    });
  });

  describe("over a machine's life", () => {
    const runs = runsOf("26.2");

    it.each([
      [
        "Unhandled unknown content-type (text/x-sh) userdata: 'b'#!/bin/sh'...'",
        "finish: init-network/consume-user-data",
        failed("a part was never applied", "text/x-sh"),
      ],
      [
        "Unhandled unknown content-type (application/node.eks.aws) userdata: 'b'---'...'",
        "finish: init-network/consume-user-data",
        done,
      ],
      [
        "Failed during filesystem operation",
        "finish: init-network/config-write_files",
        failed("module write_files failed", "filesystem"),
      ],
    ])("judges the warning %s", async (warning, before, verdict) => {
      const [{ atBoothook, atEnd }] = runs.good;
      const log = atEnd["/var/log/cloud-init.log"].replace(
        new RegExp(`.*${before}`),
        `util.py[WARNING]: ${warning}\n$&`,
      );
      expect(log).toContain(warning);
      const boots = [{ atBoothook, atEnd: { ...atEnd, "/var/log/cloud-init.log": log } }];
      expect(await (await replay(dashCurl)).bootAll(boots)).toMatchObject([verdict]);
    });

    it("minds no file that a script leaves beside itself", async () => {
      const { host, write, bootAll } = await replay(dashCurl);
      host.install("find");
      write({ "/var/lib/cloud/instance/scripts/runcmd.log": "" });
      expect(await bootAll(runs.good)).toMatchObject([done]);
    });

    it("leaves the result after a reboot to userdata that reports for itself", async () => {
      const { host, bootAll, signals } = await replay(
        dashCurl,
        {},
        "#cloud-config\nruncmd: [command -v waitcond-exit]\n",
      );
      expect(await bootAll(runs["power-reboot"])).toMatchObject([rebooting, { status: "PROGRESS" }]);
      await host.helper("exit", "4").finished;
      expect(await signals()).toMatchObject([{ reason: "The script exited with code 4" }]);
    });

    it("sends nothing before the host name is set, not even a stage", async () => {
      const { host, userdata, write, signals } = await replay(dashCurl);
      const [{ atBoothook, atEnd }] = runs.good;
      host.stub("hostname", "echo localhost");
      write(atBoothook);
      await host.boot(userdata).finished;
      await host.helper("stage", "early").finished;
      await host.helper("done").finished;
      expect(await signals()).toEqual([]);
      host.stub("hostname", "echo named");
      write(atEnd);
      await host.agent("watch").finished;
      expect(await signals()).toMatchObject([{ id: "named", status: "SUCCESS" }]);
    });

    it("does nothing in a later boot, but reports from a clone", async () => {
      const { handle, host, boot, signals } = await replay(dashCurl);
      await boot(runs.good[0]);
      await server.ok("POST", `/v1/handles/${handle.name}/reset`, { keep_token: true });
      await boot(runs.good[0]);
      expect(await host.helper("stage", "again").finished).toMatchObject({ code: 0, stderr: "" });
      expect(await signals()).toEqual([]);

      host.stub("hostname", "echo clone");
      const cloned = (files: Files) => ({ ...files, "/var/lib/cloud/data/instance-id": "i-clone\n" });
      await boot({ atBoothook: cloned(runs.good[0].atBoothook), atEnd: cloned(runs.good[0].atEnd) });
      expect(await signals()).toMatchObject([{ id: "clone", status: "SUCCESS" }]);
    });

    it("sends each boot's output once, from a stream of its own, and none of the image's", async () => {
      const { liveLog, bootAll } = await replay(dashCurl);
      const output = "/var/log/cloud-init-output.log";
      const after = (files: Files) => ({ ...files, [output]: `from the image\n${files[output]}` });
      const boots = runs["power-reboot"].map(({ atBoothook, atEnd }) => ({
        atBoothook: after(atBoothook),
        atEnd: after(atEnd),
      }));
      expect(await bootAll(boots)).toMatchObject([rebooting, done]);
      const { text, dropped } = await liveLog();
      const whole = runs["power-reboot"][1].atEnd[output];
      const first = runs["power-reboot"][0].atBoothook[output].lastIndexOf("Cloud-init v");
      expect({ text, dropped }).toEqual({ text: whole.slice(first), dropped: 0 });
    });

    it("beats once the host name is set, and lets runcmd read another handle", async () => {
      const leader = await server.create();
      await server.signal(leader, { status: "SUCCESS", id: "a", data: "the-join-token" });
      const { handle, host, userdata, write, liveLog } = await replay(dashCurl);
      await server.ok("PATCH", `/v1/handles/${handle.name}`, { reads: [leader.name] });
      const [{ atBoothook, atEnd }] = runs.good;
      write(atBoothook);
      await host.boot(userdata).finished;
      const beater = host.agent("beat");
      expect((await host.helper("get", leader.name, "a").finished).stdout).toBe("the-join-token");
      expect((await server.read(handle, "/machines")).items).toEqual([]);
      const output = "/var/log/cloud-init-output.log";
      write({ ...atEnd, [output]: `${atEnd[output]}joining with the-join-token\n` });
      await host.helper("stage", "joining").finished;
      await eventually(async () => (await server.read(handle, "/machines")).items[0].beats);
      await host.agent("watch").finished;
      expect(await beater.finished).toEqual({ code: 0, stdout: "", stderr: "" });
      expect((await liveLog()).text).toMatch(/joining with \*{14}\n$/);
    });

    it("watches from the background where there is no systemd", async () => {
      const { host, userdata, write, signals } = await replay(dashCurl);
      rmSync(host.path("root/run/systemd"), { recursive: true });
      rmSync(host.path("root/proc"), { recursive: true });
      write(runs.good[0].atBoothook);
      await host.boot(userdata).finished;
      write(runs.good[0].atEnd);
      await eventually(async () => (await signals())[0].status === "SUCCESS");
    });
  });
});
