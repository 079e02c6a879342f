import { hostname } from "node:os";
import {
  addLine,
  advise,
  buildFault,
  fitLine,
  workingLines,
  type Example,
  type IdRule,
} from "../../src/signals/hints.js";
import { request } from "../signals/support.js";
import { handlePath } from "../support/api.js";
import { describeWith } from "../support/programs.js";
import { inPowerShell, inShell, INSTALL_OUTPUT, useReceiver } from "./support.js";

const { server, create, outcomeOf, rejectionsOf } = useReceiver();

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

describeWith(
  "wget",
  "busybox",
  "pwsh",
)("a hint's line, where the handle has rules for ids,", () => {
  const ODD_ID = "Wéb 1&$(x)`'\"!";
  const bind = async (handle, id: string) => ({
    ...handle,
    ...(await server.ok("PUT", handlePath(handle, `/tokens/${id}`))),
  });

  /** Each example for a client, with the token in each place, on a handle of its own. */
  async function prepare(userAgent: string, rule: IdRule, id: string) {
    const cases = [];
    for (const place of places)
      for (const name of names) {
        const fault = buildFault("invalid_json", "Detail.", advise("Advice.", name as Example));
        const { refusal, line } = addLine(fault, request("", { userAgent, hasTokenInUrl: place === "url" }));
        const created = await create({ strict: true, expect: [id, "other"] });
        const handle = rule === "bound" ? await bind(created, id) : created;
        cases.push({ place, name, handle, line: takeLine(fitLine(refusal, line, rule).hint) });
      }
    return cases;
  }

  describe.each<[string, IdRule, string]>([
    ["a bound token", "bound", "web-1"],
    ["an id that is known", { expectedId: "a $'" }, "a $'"],
    ["an id in ID", { expectedId: null }, "web-1"],
  ])("with %s", (_, rule, id) => {
    it.each([
      ["curl", "curl/8", ""],
      ["GNU wget", "Wget/1", ""],
      ["busybox wget", "Wget", 'wget() { busybox wget "$@"; }\n'],
      ["PowerShell", "PowerShell/7", undefined],
    ])("counts from %s", async (_, userAgent, before) => {
      const cases = await prepare(userAgent, rule, id);
      const join = (write: (each: (typeof cases)[number]) => string) => cases.map(write).join("\n");
      const start = "$ErrorActionPreference = 'Stop'; $ID = 'web-1'; $REASON = $env:REASON; ./install.ps1\n";
      const ran = await (before === undefined
        ? inPowerShell(
            start + join(({ place, handle, line }) => inPowerShellVariables(place, handle) + line),
            cases[0].handle,
          )
        : inShell(
            `${before}ID=web-1\n` +
              join(({ place, handle, line }) => `URL=${handle.signal_url}\n${inShellVariables(place, handle)}${line}`),
            cases[0].handle,
          ));
      expect(ran).toMatchObject({ code: 0 });
      expect(await Promise.all(cases.map(({ handle }) => outcomeOf(handle)))).toMatchObject(
        cases.map(({ name }) => ({ id, status: meant[name].status, notes: [] })),
      );
    });
  });

  it.each([
    ["the broken body's id", ["web-1", "web-2"], '-d "{"status":"SUCCESS","id":"WEB-2"}" "$URL"', "web-2"],
    ["the query's id", ["a", ODD_ID], `-d '{"status":"ok",}' "$URL?id=${encodeURIComponent(ODD_ID)}"`, ODD_ID],
    ["the only id", ["db"], '-d {status:SUCCESS} "$URL"', "db"],
  ])("can be pasted as it is, with %s", async (_, expected, mistake, id) => {
    const handle = await create({ expect: expected });
    const { hint } = JSON.parse((await inShell(`curl -s ${mistake}`, handle)).stdout);
    expect((await rejectionsOf(handle))[0].hint).toBe(hint);
    await inShell(takeLine(hint), handle);
    expect(await outcomeOf(handle)).toMatchObject({ ...succeeded, id });
  });

  it("asks for ID where it cannot know the machine, and for none with a bound token", async () => {
    const handle = await create({ expect: ["web-1", "web-2"] });
    const refuse = async (to) => JSON.parse((await inShell('curl -s -d {status:SUCCESS} "$URL"', to)).stdout).hint;
    const hint = await refuse(handle);
    expect(hint).toContain("Try this, with ID set and");
    await inShell(`ID=web-1\n${takeLine(hint)}`, handle);
    const bound = await bind(handle, "web-2");
    await inShell(takeLine(await refuse(bound)), bound);
    expect(await server.read(handle)).toMatchObject({ state: "succeeded", received: 2 });
  });
});
