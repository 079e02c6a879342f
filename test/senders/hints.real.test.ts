import { workingLines } from "../../src/signals/hints.js";
import { describeWith } from "../support/programs.js";
import { inPowerShell, inShell, INSTALL_OUTPUT, useReceiver } from "./support.js";

const { create, outcomeOf, rejectionsOf } = useReceiver();
const { powershell, powershellData, ...shellLines } = workingLines;

const meant = {
  json: { state: "succeeded" },
  form: { state: "succeeded", id: "web-1" },
  reason: { state: "failed", reason: INSTALL_OUTPUT },
  exitCode: { state: "succeeded" },
  query: { state: "succeeded", id: "web-1" },
  data: { state: "succeeded", data: { ip: "10.0.0.5" } },
  log: { state: "failed", log: `${INSTALL_OUTPUT}\n` },
  multipart: { state: "failed", log: `${INSTALL_OUTPUT}\n` },
  gzip: { state: "succeeded" },
  charset: { state: "succeeded", data: "café" },
  wget: { state: "succeeded", id: "web-1" },
};

describeWith("wget")("a hint's line", () => {
  it.each(Object.keys(shellLines))("%s works, on a strict handle too", async (name) => {
    const handle = await create({ strict: true });
    expect(await inShell(shellLines[name], handle)).toMatchObject({ code: 0 });
    expect(meant).toHaveProperty(name);
    expect(await outcomeOf(handle)).toMatchObject({ ...meant[name], notes: [] });
  });

  it.each(["exitCode", "query", "wget"])("%s reports the failure of the command before it", async (name) => {
    const handle = await create();
    await inShell(`./install.sh || ${shellLines[name]}`, handle, 3);
    expect(await outcomeOf(handle)).toMatchObject({ state: "failed" });
  });

  it("can be taken from the end of a refusal's hint", async () => {
    const handle = await create();
    const { stdout } = await inShell('curl -d "{"status":"SUCCESS"}" "$URL"', handle);
    const { cause, hint } = JSON.parse(stdout);
    expect(cause).toBe("quotes_stripped");
    await inShell(hint.split("this works: ")[1], handle);
    expect(await outcomeOf(handle)).toMatchObject({ state: "succeeded" });
  });
});

describeWith("pwsh")("a hint's PowerShell line", () => {
  it("works, on a strict handle too", async () => {
    const handle = await create({ strict: true });
    expect(await inPowerShell(powershell, handle)).toMatchObject({ code: 0 });
    expect(await outcomeOf(handle)).toMatchObject({ state: "succeeded", id: "web-1", notes: [] });
  });

  it("sends the nested data that a form cannot", async () => {
    const handle = await create({ strict: true });
    const asForm = "Invoke-RestMethod -Method POST -Uri $URL -Body @{status='SUCCESS'; data=@{port=5432}}";
    await inPowerShell(`try { ${asForm} } catch {}\n${powershellData}`, handle);
    const hint = expect.stringContaining(powershellData);
    expect(await rejectionsOf(handle)).toMatchObject([{ code: "invalid_data", hint }]);
    expect(await outcomeOf(handle)).toMatchObject({ state: "succeeded", data: { port: 5432 }, notes: [] });
  });
});
