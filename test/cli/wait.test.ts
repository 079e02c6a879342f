import { eventually, freePort } from "../support/processes.js";
import { spawnServer, useServer } from "../support/server.js";
import { runHere } from "./in-process.js";

const server = useServer();
const waitcond = (args: string[]) => runHere(args, server.env);

/** Starts a wait, and returns once it is under way. */
async function waitingOn({ startCli }: Pick<typeof server, "startCli">, ...args: string[]) {
  const started = startCli(["wait", ...args]);
  const says = (text: string) => eventually(() => (started.output.stdout + started.output.stderr).includes(text));
  await says("pending");
  return { ...started, says };
}

const waiting = (...args: string[]) => waitingOn(server, ...args);

describe("waitcond wait", () => {
  it("prints signals and refusals as they come, once each, and exits 0", async () => {
    const handle = await server.create({ count: 2 });
    const { says, finished } = await waiting(handle.name);
    await server.signal(handle, { Status: "SUCCESS", id: "a" });
    await says("field_spelling");
    await server.signal(handle, "{status:SUCCESS}");
    await says("invalid_json (quotes_stripped)");
    await server.signal(handle, { status: "SUCCESS", id: "b" });
    const { code, stdout, stderr } = await finished;
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout.match(/SUCCESS from \w/g)).toEqual(["SUCCESS from a", "SUCCESS from b"]);
    expect(stdout).toMatch(/succeeded: 2 of 2 received.*\n$/);
    expect(stdout).not.toContain("\u001b");
  });

  it("exits 1 with the sender's reason", async () => {
    const handle = await server.create();
    await server.signal(handle, { status: "FAILURE", reason: "disk full" });
    const { code, stdout } = await waitcond(["wait", handle.name, "--quiet"]);
    expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringMatching(/^\S+ failed: .*disk full.*\n$/) });
  });

  it("shows a failure's data, for the handle and for one machine", async () => {
    const handle = await server.create();
    await server.signal(handle, '{"status":"FAILURE","data":{"code":1234567890123456789}}');
    const data = /Data of the failure from id 1\n.*\n +"code": 1234567890123456789\n/;
    expect((await waitcond(["wait", handle.name])).stdout).toMatch(data);
    const { stdout } = await waitcond(["wait", handle.name, "--id", "1"]);
    expect(stdout).toContain(`\nid 1 of ${handle.name} failed: `);
    expect(stdout).toMatch(data);
  });

  it("says at once that an id is not expected, and again when the handle settles", async () => {
    const handle = await server.create({ expect: ["web-1"] });
    const { says, finished } = await waiting(handle.name, "--id", "wbe-1");
    const warning = `The id wbe-1 is not expected by ${handle.name}, which expects web-1.\n`;
    await says(warning);
    await server.signal(handle, { status: "SUCCESS", id: "web-1" });
    expect(await finished).toMatchObject({ code: 2, stderr: warning + warning });
    expect(await waitcond(["wait", handle.name, "--id", "WEB-1"])).toMatchObject({ code: 0, stderr: "" });
  });

  it("says that it goes on when a handle that takes any id succeeds without the one awaited", async () => {
    const handle = await server.create();
    const warning = `${handle.name} has succeeded without slow. The wait for it goes on`;
    const early = await waiting(handle.name, "--id", "slow");
    await server.signal(handle, { status: "SUCCESS", id: "quick" });
    await early.says(warning);
    const late = server.startCli(["wait", handle.name, "--id", "slow"]);
    await eventually(() => late.output.stderr.includes(warning));
    await server.signal(handle, { status: "SUCCESS", id: "slow" });
    expect([(await early.finished).code, (await late.finished).code]).toEqual([0, 0]);
  });

  it("exits 124 on a timeout, and shows a refusal from before it began", async () => {
    const handle = await server.create({ strict: true, timeout: 60, start: "manual" });
    await server.signal(handle, { Status: "SUCCESS" });
    const { finished } = await waiting(handle.name, "--start");
    server.clock.advance(60);
    await server.read(handle);
    const { code, stdout } = await finished;
    expect(code).toBe(124);
    expect(stdout).toMatch(/REFUSED.*field_spelling[^]*timed out: 0 of 1 received/);
  });

  it("exits 1 on a failure that came after the success, and shows its log", async () => {
    const handle = await server.create();
    await server.signal(handle, { status: "SUCCESS", id: "a" });
    await server.signal(handle, { status: "FAILURE", id: "b", log: "mkfs: no such device" });
    const { code, stdout } = await waitcond(["wait", handle.name]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/ failed: A failure came after .*\n\nLast output of b \(failed\)\n +mkfs: no such device/);
  });

  it("starts the clock even when it looks only once", async () => {
    const handle = await server.create({ start: "manual" });
    expect((await waitcond(["wait", handle.name, "--start", "--timeout", "0"])).code).toBe(124);
    expect((await server.read(handle)).started_at).not.toBeNull();
  });

  it("exits 1 when the handle was deleted while it could not ask", async () => {
    const { name } = await server.create();
    const { says, child, finished } = await waiting(name);
    await server.stop();
    await says("unavailable");
    child.kill("SIGSTOP");
    await server.launch();
    await server.ok("DELETE", `/v1/handles/${name}`);
    child.kill("SIGCONT");
    expect(await finished).toMatchObject({ code: 1, stdout: expect.stringContaining("the handle was deleted") });
  });

  it("waits for all of several handles, and a failure outranks a timeout", async () => {
    const [good, bad, slow] = await Promise.all([server.create(), server.create(), server.create({ timeout: 60 })]);
    server.clock.advance(60);
    await server.signal(good);
    await server.signal(bad, { status: "FAILURE" });
    const { code, stdout } = await waitcond(["wait", good.name, slow.name, bad.name, "--json"]);
    const lines = stdout.trim().split("\n");
    expect(lines.map((line) => JSON.parse(line).state).sort()).toEqual(["failed", "succeeded", "timed_out"]);
    expect(code).toBe(1);
  });

  it("starts no clock when one of the names is wrong", async () => {
    const handle = await server.create({ start: "manual" });
    expect((await waitcond(["wait", handle.name, "absent", "--start"])).code).toBe(2);
    expect((await server.read(handle)).started_at).toBeNull();
  });

  it("lets one machine's result decide with --id", async () => {
    const handle = await server.create({ count: 3, max_failures: 1 });
    await server.signal(handle, { status: "SUCCESS", id: "good" });
    await server.signal(handle, { status: "FAILURE", id: "bad" });
    expect((await waitcond(["wait", handle.name, "--id", "good"])).code).toBe(0);
    expect((await waitcond(["wait", handle.name, "--id", "bad"])).code).toBe(1);
  });

  it("does not take the handle's success for that of a machine that is silent", async () => {
    const handle = await server.create();
    await server.signal(handle);
    const { code, stdout } = await waitcond(["wait", handle.name, "--id", "silent", "--timeout", "0"]);
    expect({ code, stdout }).toEqual({ code: 124, stdout: expect.stringContaining("silent has sent no result") });
  });

  it("gives up at its own --timeout, and leaves the handle pending", async () => {
    const handle = await server.create();
    expect((await waitcond(["wait", handle.name, "--timeout", "0.2"])).code).toBe(124);
    expect((await server.read(handle)).state).toBe("pending");
  });

  it.each(["SIGTERM", "SIGKILL"] as const)("rides out a restart after %s", async (signal) => {
    const restarted = await spawnServer();
    const handle = await restarted.create();
    const { says, finished } = await waitingOn(restarted, handle.name);
    await restarted.stop(signal);
    await says("unavailable");
    await restarted.launch();
    await says("is back");
    await restarted.signal(handle);
    const { code, stdout, stderr } = await finished;
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining("SUCCESS from id 1") });
    expect(stderr.trim().split("\n")).toHaveLength(2);
  });

  it("exits 2 when the server stays away", async () => {
    const [one, two] = await Promise.all([server.create(), server.create()]);
    const { finished } = await waiting(one.name, two.name, "--retry-for", "0.2");
    await server.stop();
    expect(await finished).toMatchObject({ code: 2, stderr: expect.stringContaining("Cannot reach waitcond") });
    await server.launch();
  });

  it("exits 2 at once when no server ever answered", async () => {
    const { code, stderr } = await waitcond(["wait", "web", "--url", `http://127.0.0.1:${await freePort()}`]);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(/^waitcond: .*refused.*\n$/) });
  });

  it("ends quietly, and not as a success, when its reader has gone", async () => {
    const handle = await server.create({ count: 2 });
    const { child, finished } = await waiting(handle.name);
    child.stdout.destroy();
    await server.signal(handle);
    expect(await finished).toMatchObject({ code: 141, stderr: "" });
  });
});
