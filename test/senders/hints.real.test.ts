import { hostname } from "node:os";
import { workingLines } from "../../src/signals/hints.js";
import { describeWith } from "../support/programs.js";
import { inPowerShell, inShell, INSTALL_OUTPUT, useReceiver } from "./support.js";

const { create, outcomeOf, rejectionsOf } = useReceiver();

const succeeded = { status: "SUCCESS" };
const withLog = { status: "FAILURE", log: expect.stringContaining(INSTALL_OUTPUT) };
const meant = {
  json: succeeded,
  form: { ...succeeded, id: expect.stringContaining(hostname().split(".")[0]) },
  reason: { status: "FAILURE", reason: INSTALL_OUTPUT },
  exitCode: succeeded,
  query: succeeded,
  data: { ...succeeded, data: { ip: "10.0.0.5" } },
  log: withLog,
  multipart: withLog,
  gzip: succeeded,
  charset: { ...succeeded, data: "café" },
};
const names = Object.keys(meant);
const places = ["url", "header"];

/** A sender has only the variables that its line's lead-in names. */
function inShellVariables(place: string, { endpoint, token }) {
  return place === "url" ? "" : `unset URL; ENDPOINT=${endpoint} TOKEN=${token}\n`;
}

function inPowerShellVariables(place: string, { signal_url, endpoint, token }) {
  return place === "url"
    ? `$URL = '${signal_url}'\n`
    : `$URL = $null; $ENDPOINT = '${endpoint}'; $TOKEN = '${token}'\n`;
}

const takeLine = (hint: string) => hint.split(/Try this, with [^:]+: /)[1];

describeWith("wget", "busybox")("a hint's line", () => {
  describe.each([
    ["curl", workingLines.curl, ""],
    ["GNU wget", workingLines.wget, ""],
    ["busybox wget", workingLines.wget, 'wget() { busybox wget "$@"; }\n'],
  ])("for %s", (_, lines, before) => {
    describe.each(places)("with the token in the %s", (place) => {
      it.each(Object.keys(lines[place]))("%s works, on a strict handle that counts several", async (name) => {
        const handle = await create({ strict: true, count: 2 });
        const script = before + inShellVariables(place, handle) + lines[place][name];
        expect(await inShell(script, handle)).toMatchObject({ code: 0 });
        expect(await outcomeOf(handle)).toMatchObject({ ...meant[name], notes: [] });
      });

      it.each(["exitCode", "query"])("%s reports the failure of the command before it", async (name) => {
        const handle = await create();
        const script = `${before}${inShellVariables(place, handle)}./install.sh || ${lines[place][name]}`;
        await inShell(script, handle, 3, "bash");
        expect(await outcomeOf(handle)).toMatchObject({ state: "failed" });
      });
    });
  });

  it.each([
    ["url", "curl", 'curl -d "{"status":"SUCCESS"}" "$URL"'],
    ["header", "curl", '$WC_NOTIFY -d "{"status":"SUCCESS"}"'],
    ["header", "wget", 'wget --header "Authorization: Bearer $TOKEN" --post-data {status:SUCCESS} "$ENDPOINT"'],
    ["header", "wget", 'wget --header "X-Auth-Token: $TOKEN" --post-data status=SUCCESS "$ENDPOINT"'],
  ])("can be taken from a refusal, with the token in the %s and %s: %s", async (place, program, mistake) => {
    const handle = await create({ count: 2 });
    await inShell(inShellVariables(place, handle) + mistake, handle);
    const line = takeLine((await rejectionsOf(handle))[0].hint);
    expect(line.split(" ")[0]).toBe(program);
    await inShell(inShellVariables(place, handle) + line, handle);
    expect(await outcomeOf(handle)).toMatchObject(succeeded);
  });

  it("for a success of wget's with no id works with the signal_url too", async () => {
    const handle = await create({ count: 2 });
    await inShell('wget --post-data status=SUCCESS "$URL"', handle);
    const [{ hint }] = await rejectionsOf(handle);
    expect(hint).toContain("or the signal_url in ENDPOINT");
    await inShell(`ENDPOINT=$URL\n${takeLine(hint)}`, handle);
    expect(await outcomeOf(handle)).toMatchObject(succeeded);
  });
});

describeWith("pwsh")("a hint's PowerShell line", () => {
  const nested = { ...succeeded, data: { port: 5432 } };

  it("works with the token in either place, on a strict handle too", async () => {
    const cases = places.flatMap((place) => names.map((name) => ({ place, name })));
    const handles = await Promise.all(cases.map(() => create({ strict: true })));
    const lines = cases.map(
      ({ place, name }, at) => inPowerShellVariables(place, handles[at]) + workingLines.powershell[place][name],
    );
    const script = ["$ErrorActionPreference = 'Stop'; $REASON = $env:REASON; ./install.ps1", ...lines].join("\n");
    expect(await inPowerShell(script, handles[0])).toMatchObject({ code: 0 });
    expect(await Promise.all(handles.map(outcomeOf))).toMatchObject(
      cases.map(({ name }) => ({ ...{ ...meant, data: nested, charset: nested }[name], notes: [] })),
    );
  });

  it("is offered for bad JSON, and for nested data in a form", async () => {
    const handle = await create();
    const post = "Invoke-RestMethod -Method POST -Uri $ENDPOINT -Headers @{'X-Auth-Token'=$TOKEN} -Body";
    const tried = ["'{status:SUCCESS}'", "@{status='SUCCESS'; data=@{port=5432}}"].map(
      (body) => `try { ${post} ${body} } catch { ($_.ErrorDetails.Message | ConvertFrom-Json).hint }`,
    );
    const { stdout } = await inPowerShell(inPowerShellVariables("header", handle) + tried.join("\n"), handle);
    const { form, data } = workingLines.powershell.header;
    expect(stdout.trim().split("\n").map(takeLine)).toEqual([form, data]);
  });
});
