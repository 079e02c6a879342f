import { readdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { boot, powershell, prepare } from "./machine.js";

describeWith("pwsh")("the PowerShell wrapper", () => {
  const server = useServer();

  it("reports success under the host name, whatever names and modes the script uses", async () => {
    const script = `Set-StrictMode -Version Latest; $ErrorActionPreference = 'Stop'; $t = $u = $d = $c = 'mine'
      function send { throw 'mine' }
      waitcond-stage working; waitcond-data @{ a = @{ b = @{ c = @('é', 1) } } }; 'out'; break`;
    expect(await boot(server, powershell, script)).toMatchObject({
      code: 0,
      stdout: "out\n",
      stderr: "",
      state: "succeeded",
      rejections: 0,
      signal: { id: hostname(), data: { a: { b: { c: ["é", 1] } } }, log: null, notes: [] },
    });
  });

  it("reports a throw with its text, the stage and the log, less the token", async () => {
    const script = `waitcond-stage 'installing IIS'; 'half' | waitcond-data
      'x' * 20000; '*' * 30; & $waitcond { $t }; '*' * 30; throw 'Größe 日本'`;
    const { code, state, signal } = await boot(server, powershell, script);
    expect({ code, state }).toEqual({ code: 1, state: "failed" });
    const reason = 'The script exited with code 1 during "installing IIS": Größe 日本';
    expect(signal).toMatchObject({ reason, data: "half", notes: [] });
    expect(signal.log).toMatch(/^x+\n\*{30}\n\[token\]\n\*{30}\n[^]*Größe 日本$/);
  });

  it.each([
    ["a failing last native command", "sh -c 'echo broken >&2; exit 7'", 7, "broken"],
    ["exit N, with a transcript left open", "Start-Transcript own.log; 'leaving'; exit 256", 256, "leaving"],
    ["a syntax error", "if (", 1, "ParserError"],
    ["an unknown command", "Install-Nothing; exit 0", 1, "Install-Nothing"],
  ])("fails on %s", async (_, script, code, text) => {
    const { signal, ...rest } = await boot(server, powershell, script);
    expect(rest).toMatchObject({ code: code % 256, state: "failed" });
    expect(signal.reason).toContain(`exited with code ${code}`);
    expect(signal.log).toContain(text);
  });

  it.each([
    ["sh -c 'exit 7'; exit 0", "SUCCESS"],
    ["shutdown.exe /r; exit 1001", "SUCCESS"],
    ["exit 1002", "PROGRESS"],
    ["shutdown.exe /r; exit 1", "PROGRESS"],
    ["waitcond-done; shutdown.exe /r; exit 1", "SUCCESS"],
    ["waitcond-done; exit 1", "FAILURE"],
  ])("reports `%s` as %s", async (script, status) => {
    expect((await boot(server, powershell, script)).signal.status).toBe(status);
  });

  it("takes exit 1003 as progress, and uses the id and data on disk when it runs again", async () => {
    const script = "if (!(Test-Path second)) { waitcond-data first; 1 > second; exit 1003 }";
    const { host, signals, outcome } = await prepare(server, powershell, script);
    expect((await outcome()).signal).toMatchObject({ status: "PROGRESS", reason: "rebooting, after exit code 1003" });
    const [folder] = readdirSync(host.path("state of it"));
    writeFileSync(host.path("state of it", folder, "id"), "the old name\n");
    await outcome();
    expect(await signals()).toContainEqual(expect.objectContaining({ id: "the old name", data: "first" }));
  });

  it("runs a UTF-16 script with here-strings as it was written, under any id", async () => {
    const text = '‘é’ 😀 %41 + $x `n </powershell>\n"@';
    const script = `waitcond-data @'\n${text}\n'@`.replaceAll("\n", "\r\n");
    const id = `a'"; $(exit) & ’`;
    const outcome = await boot(server, powershell, Buffer.from(`\ufeff${script}`, "utf16le"), { id });
    expect(outcome).toMatchObject({ state: "succeeded", signal: { id, data: text } });
  });

  it("adds TLS 1.2 where only older protocols are on", async () => {
    const protocols = "[Net.ServicePointManager]::SecurityProtocol";
    const { host, userdata, outcome } = await prepare(server, powershell, `"$(${protocols})"`);
    expect((await outcome(host.boot(`${protocols} = 'Tls'\n${userdata}`))).stdout).toBe("Tls, Tls12\n");
  });
});
