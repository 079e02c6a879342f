// One script for cloudbase-init: its verdict, its helpers and its log.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { codeBlocks } from "../support/files.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { paste } from "./machine.js";
import { bootPowerShell, preparePowerShell, windowsMachine } from "./windows-machine.js";
import { scripts } from "./wrapping.js";

const server = useServer();
const boot = (script: string | Buffer, query = {}) => bootPowerShell(server, script, query);

describeWith("pwsh")("a PowerShell script's verdict", () => {
  it("is success under the host name, whatever names and modes the script uses", async () => {
    const script = `param($Name = 'out')
      if (Get-Variable a, b, key, files, packed, folder -ErrorAction Ignore) { exit 5 }
      Set-StrictMode -Version Latest; $ErrorActionPreference = 'Stop'; $global:a = $global:b = $global:c = 'mine'
      function global:_a { throw 'mine' }
      waitcond-stage working; waitcond-data @{ a = @{ b = @{ c = @('é', 1, @(), $null) } } }
      if ($Error.Count -or $MyInvocation.MyCommand.Path -ne $PSCommandPath) { exit 6 }
      $Name; break`;
    expect(await boot(script)).toMatchObject({
      ...{ code: 0, stdout: "out\n", stderr: "", status: "SUCCESS", reason: "The script is done" },
      ...{ id: hostname(), data: { a: { b: { c: ["é", 1, [], null] } } }, log: null, notes: [] },
    });
  });

  it.each([
    ["a last native command", "sh -c 'echo broken >&2; exit 7'", 7, "broken"],
    [
      "a last cmdlet, after a native command's 1001",
      "$global:LASTEXITCODE = 1001\nCopy-Item absent b # c",
      1,
      "absent",
    ],
    [
      "a last statement inside if, try and Main",
      "function Main { try { Copy-Item absent b } finally { 1 } }\nif (1) { Main }",
      1,
      "absent",
    ],
    ["exit N, with a transcript left open", "Start-Transcript own.log; 'leaving'; exit 256", 256, "leaving"],
    ["a syntax error", "if (", 1, "Missing"],
    ["an unknown last command", "Install-Nothing", 1, "Install-Nothing"],
    ["exit 3010, which is not cloudbase-init's", "'leaving'; exit 3010", 3010, "leaving"],
  ])("is failure on %s", async (_, script, code, text) => {
    expect(await boot(script)).toMatchObject({
      ...{ code: code % 256, status: "FAILURE", reason: `The script exited with code ${code}` },
      log: expect.stringContaining(text),
    });
  });

  it.each([
    "sh -c 'exit 1'; 'handled'",
    "sh -c 'exit 7'; exit 0",
    "sh -c 'exit 1'; if ($LASTEXITCODE -eq 2) { throw 'no' }",
    "try { Copy-Item absent b -ErrorAction Stop } catch {}",
    "Remove-Item absent -ErrorAction SilentlyContinue",
    "try { sh -c 'exit 1' } finally { exit 0 }",
  ])("is plain success on `%s`", async (script) => {
    expect(await boot(script)).toMatchObject({ code: 0, status: "SUCCESS", reason: "The script is done" });
  });

  it("names the errors that the script passed over, and not those that it handled", async () => {
    const script = `Copy-Item absent b
      Install-Nothing
      try { throw 'caught' } catch { 'handled' }
      Get-Item hidden -ErrorAction SilentlyContinue
      1, 2 | ForEach-Object { Write-Error "number $_" }
      'the end'`;
    const reason = "The script is done, but 4 commands failed on the way, on lines 1, 2, 5";
    expect(await boot(script)).toMatchObject({ code: 0, status: "SUCCESS", reason });
  });

  it("keeps an error's text out of the reason, and secrets out of the log", async () => {
    const secret = "s3cret".repeat(50);
    const script = `waitcond-stage 'installing IIS'; 'x' * 20000
      $value = 's3cret' * 50; @{ key = @($value) } | waitcond-data; Write-Error "Bad $value"
      (Get-Content $PSScriptRoot/settings.json | ConvertFrom-Json).token; '*' * 30; sh -c 'echo native'
      $ErrorActionPreference = 'Stop'; Copy-Item 'Größe 日本' b; 'not reached'`;
    const { log, ...rest } = await boot(script);
    const reason = 'The script exited with code 1 during "installing IIS"';
    expect(rest).toMatchObject({ code: 1, status: "FAILURE", reason, data: { key: [secret] }, notes: [] });
    expect(log).toMatch(/^x+\n[^]*\n\[masked\]\n\*{30}\nnative\n[^]*Größe 日本/);
    expect(log).not.toMatch(/s3cret|eyJ|transcript|\nnot reached/);
  });

  it("has a native command's output and the exit code on the path that 5.1 takes", async () => {
    const { host, userdata, signal } = await preparePowerShell(server, "sh -c 'echo native'; exit 5");
    await host.runScript({ type: "powershell", content: `$PSVersionTable.PSVersion = [version]'5.1'\n${userdata}` });
    expect(await signal()).toMatchObject({ reason: "The script exited with code 5", log: "native" });
  });

  it("sends no log with logs=none", async () => {
    expect(await boot("'private'; throw 'private'", { logs: "none" })).toMatchObject({ status: "FAILURE", log: null });
  });
});

describeWith("pwsh")("the helpers", () => {
  it("run in the manual's example, in both of its formats", async () => {
    const [script, commands] = codeBlocks("docs/userdata-windows.md")["Wrapped userdata on Windows"];
    const host = windowsMachine();
    host.write("boot.ps1", script);
    expect((await paste(server, commands, host.path())).code).toBe(0);
    for (const file of ["userdata.ps1", "userdata.txt"]) {
      await windowsMachine().boot(readFileSync(host.path(file), "utf8"));
      expect(await server.read({ name: "win" }, "/data")).toEqual({ [hostname()]: { port: 8080 } });
      await server.ok("POST", "/v1/handles/win/reset", { keep_token: true });
    }
  });

  it("take text from a UTF-16 script as it was written, under any id", async () => {
    const text = '‘é’@ 😀 %41 + $x `n </powershell>\n"@';
    const script = `$env:PATH = ''; waitcond-data @'\n${text}\n'@`.replaceAll("\n", "\r\n");
    const id = `a'"; $(exit) & ’`;
    const saved = Buffer.from(`\ufeff${script}`, "utf16le");
    expect(await boot(saved, { id })).toMatchObject({ status: "SUCCESS", id, data: text });
  });

  it.each([
    ["Set-Content f a, b; waitcond-data ([pscustomobject]@{ lines = Get-Content f })", { lines: ["a", "b"] }],
    [`waitcond-data --json '{"a": [1]}'`, { a: [1] }],
    ["waitcond-data ('é' * 200000)", "é".repeat(200_000)],
  ])("send the data of `%s`", async (script, data) => {
    expect(await boot(script)).toMatchObject({ status: "SUCCESS", data });
  });

  it.each([
    ["waitcond-data ('x' * 1100000)", "The server refused its success: HTTP 413"],
    ["waitcond-data --json '{'", "waitcond-data could not keep its value"],
    ["waitcond-done; exit 1", "The script exited with code 1"],
    ["waitcond-exit 4; 'more'", "The script exited with code 4"],
    ["waitcond-exit $unset", "waitcond-exit was given no exit code"],
  ])("fail the machine on `%s`", async (script, reason) => {
    expect(await boot(script)).toMatchObject({ status: "FAILURE", reason });
  });

  it("return to a batch file, also once it has set its own PATH", async () => {
    const script = `rem cmd\nset PATH=nowhere\nwaitcond-stage "step one"\ncall waitcond-data --json [1234]
      echo waitcond-done is text, and 1234 is not\nexit /b 3`;
    expect(await boot(script)).toMatchObject({
      ...{ code: 3, status: "FAILURE", reason: 'The script exited with code 3 during "step one"' },
      ...{ data: [1234], log: "waitcond-done is text, and [masked] is not" },
    });
  });

  it("read data from the input of another process", async () => {
    const script = `sh -c 'printf "é\\nb" | "$ComSpec" /c "$WAITCOND_HELPERS/waitcond-data.cmd"'`;
    expect(await boot(script)).toMatchObject({ status: "SUCCESS", data: "é\nb" });
  });
});

describeWith("pwsh")("on the machine", () => {
  it("the folder is closed to other users, and the id is the name before cloudbase-init cut it", async () => {
    const { host, boot } = await preparePowerShell(server, "exit 0");
    const logs = "Program Files/Cloudbase Solutions/Cloudbase-Init/log";
    mkdirSync(host.path(logs), { recursive: true });
    const cut = (name: string) => `Truncating host name. Old name: ${name}-web-0123, new name: ${name}\r\n`;
    host.write(`${logs}/cloudbase-init-unattend.log`, cut(hostname()) + cut("another"));
    host.stub("../System32/icacls.exe", `echo "$@" >"${host.path("icacls")}"`);
    Object.assign(host.env, { ProgramW6432: host.path("Program Files"), WAITCOND_STATE_DIR: "" });
    expect(await boot()).toMatchObject({ status: "SUCCESS", id: `${hostname()}-web-0123` });
    const [key] = readdirSync(host.path("Program Files/waitcond-userdata"));
    expect(readFileSync(host.path("icacls"), "utf8")).toContain(`${key} /inheritance:r /grant *S-1-5-18:`);
  });

  it("the script's file holds any text as it was written", async () => {
    const script = `Copy-Item $PSCommandPath copy\n<#\n${scripts.join("").replaceAll("#>", "")}\n’@\n#>\n`;
    const { host, boot } = await preparePowerShell(server, script);
    expect((await boot()).status).toBe("SUCCESS");
    expect(readFileSync(host.path("copy"), "utf8")).toBe(`\ufeff${script}`);
  });

  it("a script that nearly fills EC2's 16 KB is unpacked", async () => {
    const text = createHash("shake256", { outputLength: 3500 }).digest("base64");
    const { userdata, boot } = await preparePowerShell(server, `'${text}'`);
    expect(userdata.length).toBeGreaterThan(15_000);
    expect(await boot()).toMatchObject({ status: "SUCCESS", stdout: `${text}\n` });
  });

  it.each([
    ["its state", "$null = New-Item -ItemType Directory $PSScriptRoot/machine-first/retired", "retired"],
    ["its helpers", "Remove-Item -Recurse $env:WAITCOND_HELPERS; 1 > $env:WAITCOND_HELPERS", "bin"],
  ])("an error in the wrapper itself is a failure of its own, as when it cannot write %s", async (_, damage, file) => {
    const { boot } = await preparePowerShell(server, `${damage}; exit 1003`);
    await boot();
    const reason = "The wrapper met an error of its own";
    expect(await boot()).toMatchObject({ code: 1, status: "FAILURE", reason, log: expect.stringContaining(file) });
  });

  it("the log is there before its transcript starts, marked as UTF-8 for 5.1", async () => {
    const { host, userdata, signal } = await preparePowerShell(server, "'é'; exit 3");
    const spy = `function global:Start-Transcript($LiteralPath, [switch]$Append) {
      Copy-Item -LiteralPath $LiteralPath before; Microsoft.PowerShell.Host\\Start-Transcript @PSBoundParameters }`;
    await host.runScript({ type: "powershell", content: `${spy}\n${userdata}` });
    expect(readFileSync(host.path("before"), "utf8")).toBe("\ufeff");
    expect(await signal()).toMatchObject({ reason: "The script exited with code 3", log: "é" });
  });

  it("a script runs and reports when no transcript can start", async () => {
    const { host, userdata, signal } = await preparePowerShell(server, "waitcond-data ran");
    const content = `function global:Start-Transcript { throw 'The file is in use' }\n${userdata}`;
    const printed = await host.runScript({ type: "powershell", content });
    expect(printed).toMatchObject({ code: 0, stdout: "waitcond: The file is in use\n" });
    expect(await signal()).toMatchObject({ status: "SUCCESS", data: "ran" });
  });

  it("TLS 1.2 is added where only older protocols are on", async () => {
    const protocols = "[Net.ServicePointManager]::SecurityProtocol";
    const { host, userdata } = await preparePowerShell(server, `"$(${protocols})"`);
    const content = `${protocols} = 'Tls'\n${userdata}`;
    expect((await host.runScript({ type: "powershell", content })).stdout).toBe("Tls, Tls12\n");
  });
});
