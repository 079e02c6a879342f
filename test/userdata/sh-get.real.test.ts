// waitcond-get on Linux. test/docs/cluster.real.test.ts has a whole cluster.
import { readFileSync } from "node:fs";
import { eventually } from "../support/processes.js";
import { describeWith, findProgram } from "../support/programs.js";
import { startFront, type Front } from "./front.js";
import { bashCurl, busybox, dashCurl, dashWget, needs, prepare, until, type Kind } from "./machine.js";

let front: Front;
beforeAll(async () => {
  front = await startFront();
});
beforeEach(() => {
  front.intercept = undefined;
});

/** A worker whose script reads the handle that it calls LEADER. */
async function prepareWorker(kind: Kind, script: string, query = {}) {
  const { server } = front;
  const leader = await server.create();
  const worker = await prepare(server, kind, script.replaceAll("LEADER", leader.name), query, { reads: [leader.name] });
  const stages = async () =>
    (await server.read(worker.handle, "/events")).items
      .filter(({ type }) => type === "progress")
      .map(({ reason }) => reason.replace(leader.name, "LEADER"));
  return {
    ...worker,
    leader,
    stages,
    succeed: (data: unknown) => server.signal(leader, { status: "SUCCESS", id: "a é", data }),
    untilWaiting: () => eventually(async () => (await stages()).includes("waiting for LEADER")),
    noData: (why: string) => `waitcond-get got no data from ${leader.name} (${why})`,
  };
}

for (const kind of [dashCurl, dashWget, busybox]) {
  describeWith(...needs(kind))(`waitcond-get with ${kind.name}`, () => {
    it("waits as a stage, prints the value exactly, and goes back to the former stage", async () => {
      const value = " -n é\\n %s\r\nHTTP/1.1 409 x\n\n";
      const worker = await prepareWorker(kind, "waitcond-stage joining; waitcond-get LEADER 'a é'");
      const ended = worker.outcome();
      await worker.untilWaiting();
      await worker.succeed(value);
      expect(await ended).toMatchObject({ stdout: value, stderr: "", state: "succeeded", rejections: 0 });
      expect(await worker.stages()).toEqual(["started", "joining", "waiting for LEADER", "joining"]);
    });

    it("prints a field or JSON that is there already, with no stage", async () => {
      const script = `waitcond-get LEADER 'a é' --field 'k&1'; waitcond-get --field=n --timeout 1h30m LEADER 'a é'
waitcond-get LEADER 'a é' --field none; waitcond-get LEADER --timeout 0`;
      const worker = await prepareWorker(kind, script);
      const data = { "k&1": "v", n: [1], none: "" };
      await worker.succeed(data);
      expect((await worker.outcome()).stdout).toBe(`v[1]${JSON.stringify({ "a é": data })}`);
      expect(await worker.stages()).toEqual(["started"]);
    });

    it("takes no proxy's page or broken answer for the value, and asks again", async () => {
      const worker = await prepareWorker(kind, "waitcond-get LEADER 'a é'");
      await worker.succeed("the value");
      worker.host.hurry();
      const ours = { "content-type": "text/plain", "x-request-id": "1" };
      const faults = [
        (response) => response.writeHead(200, { "content-type": "text/plain" }).end("Log in"),
        (response) => response.writeHead(200, { ...ours, "content-type": "text/html" }).end("Log in"),
        (response) => response.writeHead(200, { ...ours, "content-length": 9 }).write("the", () => response.destroy()),
        (response) => response.writeHead(404).end("No such backend"),
        (response) => response.writeHead(503, { ...ours, "x-request-id": ["1", "2"] }).end("Busy"),
        (response) => response.destroy(),
      ];
      front.intercept = (url, response) =>
        url.includes("/data/") && faults.length > 0 && (faults.shift()(response), true);
      expect(await worker.outcome()).toMatchObject({ stdout: "the value", state: "succeeded" });
      expect(faults).toEqual([]);
    });

    it.each([
      ["it failed", "", (worker) => front.server.signal(worker.leader, { status: "FAILURE", id: "a" })],
      ["it was cancelled", "", (worker) => front.server.ok("POST", `/v1/handles/${worker.leader.name}/cancel`)],
      ["it has no such field", "--field b", (worker) => worker.succeed({ a: 1 })],
      ["it did not succeed within 1s", "--timeout 1s", () => undefined],
      [
        "it is not in this handle's reads",
        "",
        (worker) => front.server.ok("PATCH", `/v1/handles/${worker.handle.name}`, { reads: null }),
      ],
    ])("fails the machine, whatever the script exits with, when %s", async (why, flags, arrange) => {
      const worker = await prepareWorker(kind, `echo "<$(waitcond-get LEADER ${flags}; echo $?)>"; waitcond-done`);
      await arrange(worker);
      expect(await worker.outcome()).toMatchObject({
        code: 0,
        stdout: "<1>\n",
        stderr: `${worker.noData(why)}\n`,
        state: "failed",
        signal: { status: "FAILURE", reason: worker.noData(why) },
      });
    });
  });
}

describeWith(
  "dash",
  "bash",
  "curl",
)("waitcond-get", () => {
  it("sends its failure while the script still runs, and waitcond-exit 0 does not undo it", async () => {
    const script = `waitcond-stage joining; waitcond-get LEADER --timeout 0; ${until("go")}; waitcond-exit 0`;
    const worker = await prepareWorker(dashCurl, script);
    const ended = worker.outcome();
    const failure = { status: "FAILURE", reason: `${worker.noData("it did not succeed within 0")} during "joining"` };
    await eventually(async () => (await worker.signals())[0].status === "FAILURE");
    await worker.host.exec("touch", ["go"]).finished;
    expect((await ended).signal).toMatchObject(failure);
  });

  it("lets the script go on while the server is down, and reports once it is up", async () => {
    const worker = await prepareWorker(dashCurl, `waitcond-get LEADER --timeout 1; echo on; ${until("go")}`);
    front.intercept = (_, response) => response.destroy();
    const running = worker.host.boot(worker.userdata);
    await eventually(() => running.output.stdout);
    front.intercept = undefined;
    await eventually(async () => (await worker.signals())[0].status === "FAILURE");
    await worker.host.exec("touch", ["go"]).finished;
    expect((await worker.outcome(running)).signal.reason).toBe(
      worker.noData("the server could not be reached within 1"),
    );
  });

  it("only exits with an error when it is optional", async () => {
    const worker = await prepareWorker(dashCurl, "waitcond-get LEADER --timeout 1 --optional || echo none");
    expect(await worker.outcome()).toMatchObject({ stdout: "none\n", state: "succeeded" });
    expect(await worker.stages()).toEqual(["started", "waiting for LEADER", "started"]);
  });

  it.each(["", "LEADER ''", "LEADER a b", "a/b", "LEADER --feild a", "LEADER --field", "LEADER --timeout soon"])(
    "refuses the arguments `%s`",
    async (words) => {
      const { stdout, stderr, signal } = await (
        await prepareWorker(dashCurl, `waitcond-get ${words}; echo $?`)
      ).outcome();
      expect([stdout, stderr]).toEqual(["2\n", expect.stringContaining("It takes NAME [ID] [--field KEY]")]);
      expect(signal).toMatchObject({ status: "FAILURE", reason: stderr.trim() });
    },
  );

  it.each([
    ["text", "hunter2hunter2", 'join "$value"'],
    ["a command that is split into words", "join a&b --token hunter2hunter2", "join $value"],
    ["JSON", { key: "a\nhunter2hunter2" }, 'join "$value"; join hunter2hunter2'],
  ])("keeps %s out of the logs and of its own programs' arguments", async (_, data, line) => {
    const script = `#!/bin/bash -x\njoin() { :; }\nPATH=/nowhere\nvalue=$(waitcond-get LEADER 'a é')\n${line}\nexit 1`;
    const worker = await prepareWorker(bashCurl, script);
    await worker.succeed(data);
    for (const name of ["curl", "awk", "sed", "grep", "tr", "cat"])
      worker.host.stub(name, `echo "${name} $*" >>"$HOME/arguments"; exec ${findProgram(name)} "$@"`);
    const { stderr, signal } = await worker.outcome();
    expect(stderr).toContain("hunter2hunter2");
    const logs = [signal.log, (await worker.liveLog()).text];
    expect(logs).toEqual([expect.stringContaining("+ exit 1"), expect.stringContaining("+ exit 1")]);
    expect(logs.join() + readFileSync(worker.host.path("arguments"), "utf8")).not.toContain("hunter2");
  });
});
