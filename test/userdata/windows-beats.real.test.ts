// The Windows agent's beats, and the output that they carry.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { certify } from "../support/certificates.js";
import { eventually } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { startFront } from "./front.js";
import { findScripts, prepareWindows, startProxy } from "./windows-machine.js";

const server = useServer();

/** Three beats a second. A slow start may count as lost at that pace, so a loss does not end the wait. */
const QUICK = { lost_after: 1, max_failures: 1 };

/** Ways to hang until the test makes a file, for half a minute at most. */
const inShell = (file: string) => `for n in $(seq 600); do test -e ${file} && break; sleep 0.05; done`;
const inDotNet = (file: string) =>
  `foreach ($n in 1..600) { if (![IO.File]::Exists("$HOME/${file}")) { [Threading.Thread]::Sleep(50) } }`;

async function prepare(body: string, query = {}, settings: object = QUICK) {
  const proxy = await startProxy();
  const prepared = await prepareWindows(server, body, { proxy: proxy.url, ...query }, settings);
  const beats = () => proxy.requests.filter(({ url }) => url.pathname.endsWith("/beat"));
  return {
    ...prepared,
    proxy,
    beats,
    streams: () => new Set(beats().map(({ url }) => url.searchParams.get("stream"))),
    shows: (text: string) => eventually(async () => (await prepared.output()).text.endsWith(text)),
    async beatsOn() {
      const before = beats().length;
      await eventually(async () => beats().length > before + 2 && (await prepared.row()).state === "booting");
    },
  };
}

describeWith("pwsh")("beats from Windows", () => {
  it("carry each line while the script hangs, go on through a ready check, and end with the result", async () => {
    const script = `#ps1\n'é one'; sh -c 'echo two; ${inShell("a")}'\n'three'; ${inDotNet("b")}; 'last'`;
    const { host, boot, shows, beatsOn, signal, output, proxy } = await prepare(script, { ready: "cmd:Test-Path c" });
    const running = boot();
    await shows("é one\ntwo\n");
    const standby = host.startTask("started beat task");
    await beatsOn();
    host.write("a");
    await shows("three\n");
    await beatsOn();
    host.write("b");
    await eventually(async () => (await signal()).reason === "waiting for cmd:Test-Path");
    await beatsOn();
    host.write("c");
    expect(await running).toMatchObject({ code: 0, status: "SUCCESS", stdout: "é one\ntwo\nthree\nlast\n" });
    expect(await output()).toMatchObject({ text: "é one\ntwo\nthree\nlast\n", dropped: 0 });
    expect(await standby.finished).toEqual({ code: 0, stdout: "", stderr: "" });
    expect(existsSync(host.path("beat task"))).toBe(false);
    expect(proxy.requests.some(({ url }) => url.searchParams.has("logs"))).toBe(false);
  });

  it("run in threads that PowerShell does not close, at its exit or for a script that tidies up", async () => {
    const tidy = "Get-Runspace | Where-Object Id -NE ([runspace]::DefaultRunspace.Id) | ForEach-Object Dispose";
    const { host, boot, shows, beatsOn } = await prepare(`#ps1\n@(Get-Runspace).Count; ${tidy}; ${inDotNet("go")}`);
    const running = boot();
    await shows("1\n");
    await beatsOn();
    host.write("go");
    expect(await running).toMatchObject({ code: 0, status: "SUCCESS", stdout: "1\n", stderr: "" });
  });

  it("go on between scripts in one stream, and after a restart in another", async () => {
    const again = "if (!(Test-Path again)) { 1 > again; 'second'; exit 3010 }; 'third'";
    const { host, userdata, shows, beatsOn, streams, output, signal, proxy } = await prepare(
      `<script>echo first</script><powershell>${again}</powershell>`,
    );
    const [batch, powershell] = findScripts(userdata);
    await host.runScript(batch);
    const task = host.startTask("started beat task");
    await beatsOn();
    await shows("first\n");
    await host.runScript(powershell);
    expect((await output()).text).toBe("first\nsecond\n");
    await beatsOn();
    // A new stream would end the time that the server gives the reboot.
    expect(streams().size).toBe(1);

    task.child.kill("SIGKILL");
    await task.finished;
    await host.restart();
    const nextTask = host.startTask("beat task");
    await beatsOn();
    await host.runScript(powershell);
    expect((await signal()).status).toBe("SUCCESS");
    expect(await output()).toMatchObject({ text: "first\nsecond\nthird\n", dropped: 0 });
    expect(streams().size).toBe(2);
    const result = proxy.requests.find(({ url }) => url.searchParams.has("exit_code"));
    expect(result.url.searchParams.get("first_stream")).toBe([...streams()][0]);
    expect((await nextTask.finished).code).toBe(0);
  });

  it("keep their place whole on the disk at every moment, since a restart gives no warning", async () => {
    const { host, boot, beats, shows } = await prepare(`#ps1\n'one'; ${inDotNet("go")}`);
    const running = boot();
    await shows("one\n");
    const folder = host.path("state of it");
    const place = join(folder, readdirSync(folder)[0], "machine-first/beats");
    const lengths = new Set<number>();
    for (const enough = beats().length + 6; beats().length < enough; await nextTurn())
      for (let read = 0; read < 100; read++) lengths.add(readFileSync(place).length);
    host.write("go");
    await running;
    expect(Math.min(...lengths)).toBeGreaterThan(0);
  });

  it("go on after exit 1002, until the server refuses one", async () => {
    const { handle, host, boot, beatsOn, beats } = await prepare("#ps1\nexit 1002");
    await boot();
    const task = host.startTask("started beat task");
    await beatsOn();
    await server.ok("POST", `/v1/handles/${handle.name}/reset`);
    expect((await task.finished).code).toBe(0);
    const before = beats().length;
    await host.runTask("beat task");
    expect(beats()).toHaveLength(before);
  });

  it("lose and repeat no line when a proxy fails them, or their answers are lost", async () => {
    const script = `#ps1\nforeach ($n in 1..2000) { $n; [Threading.Thread]::Sleep(1) }; ${inDotNet("go")}`;
    const { host, boot, proxy, beats, output } = await prepare(script);
    let faults = 0;
    proxy.intercept = (url, response) => {
      const count = beats().length;
      if (!url.pathname.endsWith("/beat") || count < 2 || count > 5) return false;
      faults++;
      if (count < 5) return response.writeHead([502, 403, 200][count - 2]).end("From the proxy");
      response.destroy();
      return false;
    };
    const running = boot();
    await eventually(() => faults === 4);
    host.write("go");
    await running;
    const text = Array.from({ length: 2000 }, (_, n) => `${n + 1}\n`).join("");
    expect(await output()).toMatchObject({ text, dropped: 0 });
  });

  it("hold the result up for a moment at most when they get no answer", async () => {
    const { boot, proxy, beats, host } = await prepare(`#ps1\n${inDotNet("go")}`, {}, {});
    proxy.intercept = (url) => url.pathname.endsWith("/beat");
    const running = boot();
    await eventually(() => beats().length > 0);
    host.write("go");
    expect(await running).toMatchObject({ code: 0, status: "SUCCESS", stdout: "", stderr: "" });
    // The result went while the first beat still waited. The one with the last output would have come after it.
    expect(beats()).toHaveLength(1);
  });

  it("skip a flood, and send no part of a secret that the skip cuts", async () => {
    const script = `#ps1\n$secret = 'QZ' * 99; waitcond-data $secret
      $line = "$secret-" * 50; foreach ($n in 1..1000) { $line }; 'end'`;
    const { boot, beats, output } = await prepare(script);
    await boot();
    const { text, dropped } = await output();
    expect(text).toMatch(/\[masked\]-\nend\n$/);
    expect(dropped).toBeGreaterThan(5_000_000);
    expect(Math.max(...beats().map(({ body }) => body.length))).toBeLessThanOrEqual(65_536);
    expect(Buffer.concat(beats().map(({ body }) => body)).toString()).not.toMatch(/[QZ]/);
  });

  it("mask a secret that is split between two of them, or cut short", async () => {
    const script = `#ps1\n$token = (Get-Content $PSScriptRoot/settings.json | ConvertFrom-Json).token
      Write-Host -NoNewline "a $($token.Substring(0, 30))"; ${inDotNet("go")}; "$($token.Substring(30)) b"
      $value = "(é\u200d) [x]$('long' * 30)"; waitcond-data $value; "SET '$($value.Substring(0, 60))...'"`;
    const { host, boot, shows, output } = await prepare(script);
    const running = boot();
    await shows("a [masked]\n");
    host.write("go");
    await running;
    expect((await output()).text).toBe("a [masked]\n[masked] b\nSET '[masked]...'\n");
  });

  it("mask a value that was printed shortly before waitcond-data was given it", async () => {
    const script = `#ps1\n${inDotNet("a")}; 'hunter2'; [Threading.Thread]::Sleep(1000); waitcond-data hunter2; ${inDotNet("b")}`;
    const { host, boot, beats, shows } = await prepare(script, {}, { ...QUICK, lost_after: 9 });
    const running = boot();
    await eventually(() => beats().length > 0);
    // The next beat, three seconds on, comes between the line and the call.
    await sleep(2400);
    host.write("a");
    await shows("[masked]\n");
    host.write("b");
    expect((await running).stdout).toBe("hunter2\n");
  });

  it("mask a batch file's echo of waitcond-data", async () => {
    const { boot, output } = await prepare("rem cmd\necho on\nwaitcond-data hunter2\necho hunter2");
    expect((await boot()).stdout).toContain('waitcond-data.cmd" hunter2');
    expect((await output()).text).toBe("[masked]\nC:\\>echo [masked]\n[masked]\n");
  });

  it.each([
    ["keep", "said\n", "keep"],
    ["failure", "", null],
    ["none", "", null],
  ])("with logs=%s carry %j", async (logs, text, parameter) => {
    const { host, boot, beats } = await prepare(`#ps1\n'said'; ${inDotNet("go")}`, { logs }, {});
    const running = boot();
    await eventually(() => beats().length > 0);
    host.write("go");
    await running;
    expect(Buffer.concat(beats().map(({ body }) => body)).toString()).toBe(text);
    expect(beats().map(({ url }) => url.searchParams.get("logs"))).toEqual([parameter, parameter]);
  });
});

describeWith("pwsh", "openssl")("beats over HTTPS", () => {
  it("trust the private CA", async () => {
    const ca = await certify();
    const front = await startFront(await certify(ca, "localhost"));
    const { host, boot, output } = await prepareWindows(
      front.server,
      `#ps1\n'said'; ${inDotNet("go")}`,
      { ca: ca.cert },
      QUICK,
    );
    const running = boot();
    await eventually(async () => (await output()).text === "said\n");
    host.write("go");
    expect((await running).status).toBe("SUCCESS");
  });
});
