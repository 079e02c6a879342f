// waitcond-get on Windows.
import { readFileSync } from "node:fs";
import { eventually } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { prepareWindows, startProxy } from "./windows-machine.js";

const server = useServer();

/** A leader's handle, and a worker that may read it. LEADER in the script stands for its name. */
async function prepare(body: string, query = {}) {
  const leader = await server.create();
  const worker = await prepareWindows(server, body.replaceAll("LEADER", leader.name), query, { reads: [leader.name] });
  const stages = async () =>
    (await worker.events()).filter(({ type }) => type === "progress").map(({ reason }) => reason);
  const read = (file: string) => readFileSync(worker.host.path(file), "utf8");
  return { ...worker, leader, stages, read, waiting: `waiting for ${leader.name}` };
}

describeWith("pwsh")("waitcond-get on Windows", () => {
  it("waits through a proxy's pages and a restart of the server, and keeps the value out of a trace", async () => {
    const value = `\ufeffK10 é😀 "a" $b\r\n${"joining".repeat(12)}\n`;
    const script = `#ps1\nwaitcond-stage preparing; Set-PSDebug -Trace 2
      [IO.File]::WriteAllBytes("$HOME/value", [Text.Encoding]::UTF8.GetBytes((waitcond-get LEADER 007 -Field key -Timeout 1d)))
      Set-PSDebug -Off; "code $LASTEXITCODE, $($Error.Count) errors"; Get-Content value; exit 1`;
    const proxy = await startProxy();
    const { leader, boot, stages, read, waiting, output } = await prepare(script, { proxy: proxy.url });
    const pages = [200, 403, 503];
    const isRead = (url: URL) => url.pathname.includes("/data/");
    proxy.intercept = (url, response) =>
      isRead(url) &&
      pages.length > 0 &&
      response.writeHead(pages.shift(), { "Content-Type": "text/plain" }).end("Log in");
    const running = boot();
    await eventually(() => proxy.requests.filter(({ url }) => isRead(url)).length > 3);
    expect(await stages()).toEqual(["started", "preparing", waiting]);
    await server.stop();
    await server.launch();
    await server.signal(leader, { status: "SUCCESS", id: "007", data: { key: value } });

    const { stdout, log, reason } = await running;
    expect(read("value")).toBe(value);
    expect(await stages()).toEqual(["started", "preparing", waiting, "preparing"]);
    expect(reason).toBe('The script exited with code 1 during "preparing"');
    const [trace] = stdout.split("code 0, 0 errors");
    expect(trace).toContain("DEBUG");
    expect(trace + log + (await output()).text).not.toMatch(/K10|joining|eyJ/);
    expect(log).toMatch(/code 0, 0 errors\n\[masked\]\n\[masked\]$/);
  });

  it("gives JSON for all else, masks the texts in it, and lets an optional value be missing", async () => {
    const script = `#ps1\n$all = waitcond-get LEADER --timeout=1h30m; $all > all; ($all | ConvertFrom-Json).a.key
      $none = waitcond-get LEADER a --field absent --optional; "$LASTEXITCODE $($null -eq $none)"
      waitcond-get LEADER b -Optional -Timeout:0`;
    const { leader, boot, read, output, stages } = await prepare(script);
    await server.signal(leader, { status: "SUCCESS", id: "a", data: { key: 'se"cret' } });
    expect((await boot()).status).toBe("SUCCESS");
    expect(JSON.parse(read("all"))).toEqual({ a: { key: 'se"cret' } });
    expect((await output()).text).toMatch(
      /^\[masked\]\nwaitcond: .* has no key "absent"\n1 True\nwaitcond: .* within 0: /,
    );
    expect((await stages()).at(-1)).toBe("started");
  });

  it("prints the value alone to another process, and its own words as errors", async () => {
    const script = `#ps1\n'waitcond-get LEADER a' > one.cmd; 'waitcond-get LEADER b --optional --timeout 0' > two.cmd
      sh -c 'for n in one two; do "$ComSpec" /c $n.cmd >$n 2>$n.errors; echo $? >>codes; done'`;
    const { leader, boot, read } = await prepare(script);
    await server.signal(leader, { status: "SUCCESS", id: "a", data: "é\nb" });
    expect((await boot()).status).toBe("SUCCESS");
    expect(["one", "one.errors", "two", "codes"].map(read)).toEqual(["é\nb", "", "", "0\n1\n"]);
    expect(read("two.errors")).toMatch(/^waitcond: waitcond-get got no data from \S+ within 0: /);
  });

  it("fails the machine at once when the leader fails, whatever the script does next", async () => {
    const script = `#ps1\ntry { waitcond-get LEADER } catch { 'caught' }
      sh -c 'for n in $(seq 600); do test -e go && break; sleep 0.05; done'; waitcond-done; exit 0`;
    const { leader, host, boot, signal, events, waiting } = await prepare(script);
    const running = boot();
    await eventually(async () => (await signal()).reason === waiting);
    await server.signal(leader, { status: "FAILURE", id: "a" });
    await eventually(async () => (await signal()).status === "FAILURE");
    const before = await events();
    host.write("go");
    const reason = `waitcond-get got no data from ${leader.name}: The handle ${leader.name} failed`;
    expect(await running).toMatchObject({ code: 0, stdout: "caught\n", status: "FAILURE", reason });
    expect(await events()).toEqual(before);
  });

  it.each([
    [
      "#ps1\nwaitcond-get LEADER -Timeout 1; 'went on'",
      /got no data from \S+ within 1: The handle \S+ has not succeeded yet$/,
    ],
    ["rem cmd\nwaitcond-get another\nexit /b 0", /^waitcond-get got no data from another: .*reads/],
    ["#ps1\nwaitcond-get LEADER $unset; 'went on'", /^waitcond-get takes NAME \[ID\]/],
  ])("fails the machine on %j", async (script, reason) => {
    const { stdout, ...rest } = await (await prepare(script)).boot();
    expect(rest).toMatchObject({ status: "FAILURE", reason: expect.stringMatching(reason) });
    expect(stdout).not.toMatch(/^went on/m);
  });

  it("throws on wrong arguments, even when it is optional", async () => {
    const calls = ["", "a b c", "a --feild b", "a --timeout soon", "a --timeout -1", "a --field"];
    const lines = calls.map((words) => `try { waitcond-get --optional ${words} } catch { "$_" }\n`);
    const { stdout, status } = await (await prepare(`#ps1\n${lines.join("")}`)).boot();
    expect(stdout.match(/^waitcond-get takes NAME/gm)).toHaveLength(calls.length);
    expect(status).toBe("SUCCESS");
  });
});
