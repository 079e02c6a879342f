import { hostname } from "node:os";
import { parse } from "yaml";
import { ask } from "../support/api.js";
import { run } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { bin } from "../support/server.js";
import { inPowerShell, inShell, INSTALL_OUTPUT, pasted, useReceiver } from "./support.js";
import { codeBlocks } from "../support/files.js";

const { server, create, outcomeOf } = useReceiver();
const id = hostname();
const [createLines, exitCodeLine, answer] = pasted["Send a signal yourself"];

/** Runs the lines for a new handle, after an install script that ends with `exitCode`. */
async function paste(lines: string, exitCode = 0, runner = inShell) {
  const handle = await create();
  expect(await runner(lines, handle, exitCode)).toMatchObject({ code: 0 });
  return outcomeOf(handle);
}

const endings = [
  [0, "succeeded"],
  [3, "failed"],
] as const;

it("docs/signalling.md has no code that these tests, cloud.real.test.ts and guests/recipes.slow.ts leave out", () => {
  expect(Object.fromEntries(Object.entries(pasted).map(([heading, blocks]) => [heading, blocks.length]))).toEqual({
    "Send a signal yourself": 3,
    curl: 3,
    "Heat's curl_cli": 1,
    wget: 1,
    "busybox wget": 1,
    PowerShell: 2,
    "cfn-signal": 1,
    "cloud-init status --wait": 1,
    "cloud-init phone_home": 1,
    "phone_home with a private CA": 1,
    "cloud-init reporting": 1,
    "curtin and Ubuntu's installer": 1,
  });
});

describe("curl", () => {
  const [logLine, progressLine, dataLine] = pasted.curl;

  it("begins with commands that give a signal URL, and wait for its signal", async () => {
    const script = `waitcond() { "${process.execPath}" "${bin}" "$@"; }\n${createLines}\necho "$URL"`;
    const { stdout } = await run("sh", ["-ec", script], { env: server.env });
    const handle = await server.read({ name: "web" });
    expect(stdout.trim().split("\n").at(-1)).toBe(handle.signal_url);
    await inShell(exitCodeLine, handle);
    expect(await server.cli(["wait", "web"])).toMatchObject({ code: 0 });
  });

  it.each(endings)("reports the exit code %i, and the handle has %s", async (exitCode, state) => {
    expect(await paste(exitCodeLine, exitCode)).toMatchObject({ state, id, notes: [] });
  });

  it.each(endings)("sends the log with the exit code %i", async (exitCode, state) => {
    expect(await paste(logLine, exitCode)).toMatchObject({ state, id, log: `${INSTALL_OUTPUT}\n`, notes: [] });
  });

  it("reports a stage", async () => {
    const stage = { state: "pending", status: "PROGRESS", id, reason: "installing nginx" };
    expect(await paste(progressLine)).toMatchObject(stage);
  });

  it("hands back data", async () => {
    expect(await paste(dataLine)).toMatchObject({ state: "succeeded", id, data: { port: 5432 } });
  });

  it("gets the answer that the page shows", async () => {
    const { stdout } = await inShell('curl -d status=SUCCESS -d id=web-1 "$URL"', await create());
    expect(JSON.parse(stdout)).toEqual(JSON.parse(answer));
  });

  it.each(endings)("as curl_cli from a variable reports the exit code %i", async (exitCode, state) => {
    expect(await paste(pasted["Heat's curl_cli"][0], exitCode)).toMatchObject({ state });
  });

  it.each(Object.entries(codeBlocks("docs/refusals.md")))("sends a failure by the fix for %s", async (_, blocks) => {
    for (const lines of blocks) expect(await paste(lines)).toMatchObject({ state: "failed", notes: [] });
  });
});

describeWith("bash")("curl in bash, where a command substitution changes $?", () => {
  it.each([exitCodeLine, pasted.curl[0]])("still reports a failure by line %#", async (line) => {
    const inBash = (lines, handle, exitCode) => inShell(lines, handle, exitCode, "bash");
    expect(await paste(line, 3, inBash)).toMatchObject({ state: "failed" });
  });
});

it("the installer's endpoint takes its last event, under the id in the query", async () => {
  const handle = await create({ strict: true });
  const { endpoint } = parse(pasted["curtin and Ubuntu's installer"][0]).autoinstall.reporting.waitcond;
  const last = {
    name: "subiquity/Shutdown/copy_logs_to_target",
    event_type: "finish",
    origin: "curtin",
    result: "SUCCESS",
  };
  await ask(endpoint.replace("SIGNAL_URL", handle.signal_url), { method: "POST", body: JSON.stringify(last) });
  expect(await outcomeOf(handle)).toMatchObject({ state: "succeeded", id: "web-1" });
});

for (const client of ["wget", "busybox wget"]) {
  describeWith(client.split(" ")[0])(client, () => {
    it.each(endings)("reports the exit code %i, and the handle has %s", async (exitCode, state) => {
      expect(await paste(pasted[client][0], exitCode)).toMatchObject({ state, id, notes: [] });
    });
  });
}

describeWith("pwsh")("PowerShell", () => {
  const [formLines, jsonLines] = pasted.PowerShell;
  const machineName = id.split(".")[0];

  it("reports a success", async () => {
    expect(await paste(formLines, 0, inPowerShell)).toMatchObject({ state: "succeeded", id: machineName, notes: [] });
  });

  it("reports a script's exit code as a failure", async () => {
    const failure = { state: "failed", reason: "install.ps1 exited with 3", notes: [] };
    expect(await paste(formLines, 3, inPowerShell)).toMatchObject(failure);
  });

  it("reports a throw with its text", async () => {
    const lines = `Set-Content install.ps1 'throw $env:REASON'\n${formLines}`;
    expect(await paste(lines, 0, inPowerShell)).toMatchObject({ state: "failed", reason: INSTALL_OUTPUT });
  });

  it("hands back nested data", async () => {
    expect(await paste(jsonLines, 0, inPowerShell)).toMatchObject({ state: "succeeded", data: { port: 5432 } });
  });

  it("sends multipart fields with a UTF-16 file", async () => {
    const lines = `$env:REASON | Out-File -Encoding unicode boot.log
      Invoke-RestMethod -Method Post -Uri $URL -Form @{ exit_code = 1; log = Get-Item boot.log }`;
    const failure = { state: "failed", log: `${INSTALL_OUTPUT}\n`, notes: [] };
    expect(await paste(lines, 0, inPowerShell)).toMatchObject(failure);
  });
});
