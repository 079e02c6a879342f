// Heat's own types on waitcond: their attributes, their senders, and how a wait ends.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ask, handlePath } from "../support/api.js";
import { codeBlocks } from "../support/files.js";
import { run, scratchFile, scratchFolder } from "../support/processes.js";
import { type Heat, soon } from "./heat.js";
import { attributes, cfnCondition, condition, ends, handle, plain, reasonShown, value } from "./templates.js";

const powershellUserdata = value({
  str_replace: {
    template: `#ps1_sysnative
$headers = @{"X-Auth-Token" = "wc_token"}
Invoke-WebRequest -Uri "wc_endpoint" -Headers $headers -ContentType "application/json" -Body '{"Status" : "SUCCESS"}' -Method POST -UseBasicParsing
`,
    params: { wc_endpoint: { get_attr: ["handle", "endpoint"] }, wc_token: { get_attr: ["handle", "token"] } },
  },
});

export async function runPowerShell(script: string) {
  const file = scratchFile("userdata.ps1", script);
  const env = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
  expect(await run("pwsh", ["-NoProfile", "-File", file], { env })).toMatchObject({ code: 0, stderr: "" });
}

export function testWaiting(getHeat: () => Heat) {
  let heat: Heat;
  beforeAll(() => void (heat = getHeat()));
  const signal = (to, body?) => heat.waitcond.signal(to, body);
  const isGone = async (handle) => (await heat.waitcond.api("GET", handlePath(handle))).status === 404;

  it.concurrent("completes on PowerShell's capital Status, grows in place, and deletes its handle", async () => {
    const stack = await heat.create({ ...plain({ count: 1 }), userdata: powershellUserdata });
    const userdata = (await attributes(stack, "userdata")).value;
    await runPowerShell(userdata);
    await ends(stack, "CREATE_COMPLETE");
    const first = await stack.handle();
    expect(first).toMatchObject({ start: "manual", keep: "forever", timeout: 600, state: "succeeded" });
    expect(first.labels).toMatchObject({ heat_stack: stack.name, heat_resource: "handle" });

    await stack.update({ ...plain({ count: 2 }), userdata: powershellUserdata });
    await reasonShown(stack, /^1 of 2 received/);
    await runPowerShell(userdata);
    await ends(stack, "UPDATE_COMPLETE");
    expect(await stack.resource("condition")).toMatchObject({
      resource_status: "UPDATE_COMPLETE",
      resource_status_reason: "2 of 2 received",
      attributes: { data: '{"1": null, "2": null}' },
    });
    expect((await stack.handle()).id).toBe(first.id);
    expect((await attributes(stack, "userdata")).value).toBe(userdata);

    await stack.delete();
    await soon(() => isGone(first));
  });

  it.concurrent("explains a timeout, and an update rescues the slow machine with the same userdata", async () => {
    const stack = await heat.create({ ...plain({ timeout: 1 }), userdata: powershellUserdata });
    expect(await stack.outcome()).toEqual({
      status: "CREATE_FAILED",
      reason: expect.stringMatching(/WaitConditionTimeout: resources.condition: 0 of 1 received; nothing ever/),
    });
    const slow = await stack.handle();
    expect((await stack.resource("condition")).resource_status_reason).toContain(slow.reason);
    const userdata = (await attributes(stack, "userdata")).value;

    await signal(slow, { id: "slow", data: "here" });
    await stack.updateExisting();
    await ends(stack, "UPDATE_COMPLETE");
    expect((await attributes(stack, "condition")).data).toBe('{"slow": "here"}');
    expect((await attributes(stack, "userdata")).value).toBe(userdata);
  });

  it.concurrent("fails with the machine's reason, also on a second try, until the handle is replaced", async () => {
    const stack = await heat.create(plain());
    const { curl_cli, token } = await attributes(stack, "handle");
    const body = JSON.stringify({ status: "FAILURE", id: "db", reason: `disk 100% full 💥 é ${token}` });
    await run("sh", ["-c", `${curl_cli} --data-binary '${body}'`]);
    const { reason } = await stack.outcome();
    expect(reason).toContain("WaitConditionFailure: resources.condition: db failed: disk 100% full \\U0001f4a5 é");
    expect(reason).not.toContain(token);

    await stack.update(plain());
    expect(await stack.outcome()).toEqual({ status: "UPDATE_FAILED", reason: expect.stringContaining("db failed") });

    const failed = await stack.handle();
    await stack.markUnhealthy("handle");
    await stack.update(plain());
    await signal(await stack.handle());
    await ends(stack, "UPDATE_COMPLETE");
    expect((await heat.waitcond.read(failed)).labels.heat_kept).toBe("deleted");
  });

  it.concurrent("gives attributes in Heat's shapes", async () => {
    const by = (signal_transport: string) => ({ ...handle, properties: { signal_transport } });
    const stack = await heat.create({
      ...plain(),
      cfn: by("CFN_SIGNAL"),
      swift: by("TEMP_URL_SIGNAL"),
      none: by("NO_SIGNAL"),
      data: value({ get_attr: ["condition", "data"] }),
    });
    const { token, endpoint, curl_cli } = await stack.handle();
    expect(await attributes(stack, "handle")).toEqual({ token, endpoint, curl_cli, signal: "null" });
    const absent = { token: null, endpoint: null, curl_cli: null };
    expect(await attributes(stack, "none")).toEqual({ ...absent, signal: "{}" });
    for (const name of ["cfn", "swift"]) {
      const { signal_url } = await stack.handle(name);
      expect(await attributes(stack, name)).toEqual({ ...absent, signal: `{"alarm_url": "${signal_url}"}` });
    }
    await signal({ token, endpoint }, '{"id":"a","data":{"n":12345678901234567890,"s":"é"}}');
    expect((await attributes(stack, "data")).value).toBe('{"a": {"n": 12345678901234567890, "s": "\\u00e9"}}');
  });

  it.concurrent("takes `openstack stack resource signal`, and shows a refused one as an event", async () => {
    const stack = await heat.create(plain({ count: 2 }));
    await stack.handle();
    await stack.signal("handle", { status: "DONE" });
    const refused = await soon(async () => (await stack.events()).find((e) => e.resource_status === "SIGNAL_FAILED"));
    expect(refused.resource_status_reason).toContain("invalid_status");
    await heat.shell(`openstack stack resource signal ${stack.name} handle --data '{"id": "a", "data": "by hand"}'`);
    await reasonShown(stack, /^1 of 2 received/);
    await stack.signal("handle", { status: "SUCCESS" });
    await ends(stack, "CREATE_COMPLETE");
    expect(JSON.parse((await attributes(stack, "condition")).data)).toEqual({ a: "by hand", 2: null });
  });

  it.concurrent("runs the CloudFormation types with cfn-signal", async () => {
    const stack = await heat.create({
      handle: { type: "AWS::CloudFormation::WaitConditionHandle" },
      condition: cfnCondition({ Count: "2" }),
      url: value({ get_resource: "handle" }),
    });
    const url = (await attributes(stack, "url")).value;
    for (const id of ["vm1", "vm2"]) await run("cfn-signal", ["--id", id, "--data", `from ${id}`, url]);
    await ends(stack, "CREATE_COMPLETE");
    expect(await attributes(stack, "condition")).toEqual({ Data: '{"vm1": "from vm1", "vm2": "from vm2"}' });
  });

  it.concurrent("makes an update handle anew at each update, and waits for new signals", async () => {
    const resources = { handle: { type: "OS::Heat::UpdateWaitConditionHandle" }, condition: cfnCondition() };
    const stack = await heat.create(resources);
    const first = await stack.handle();
    await ask(first.signal_url, { method: "PUT", body: '{"Status": "SUCCESS", "UniqueId": "old"}' });
    await ends(stack, "CREATE_COMPLETE");

    await stack.update(resources);
    await reasonShown(stack, /^0 of 1 received/);
    await signal(await stack.handle(), { id: "new" });
    await ends(stack, "UPDATE_COMPLETE");
    expect((await attributes(stack, "condition")).Data).toBe('{"new": null}');
    expect(await isGone(first)).toBe(true);
  });

  it.concurrent("reaches no handle that the stack did not make", async () => {
    const foreign = await heat.waitcond.create();
    const byUrl = await heat.create({ condition: cfnCondition({ Handle: foreign.signal_url }) });
    const { reason } = await byUrl.outcome();
    expect(reason).toContain("must refer to a handle in the same stack");
    expect(reason).not.toContain(foreign.token);
    const byId = await heat.create({ handle: { ...handle, external_id: foreign.name } });
    expect((await byId.outcome()).reason).toContain("external_id, is not supported");
  });

  it.concurrent("says so when waitcond has lost the handle, and still deletes the stack", async () => {
    const stack = await heat.create(plain());
    await heat.waitcond.ok("DELETE", handlePath(await stack.handle()));
    expect((await stack.outcome()).reason).toContain("waitcond no longer has the handle");
    await stack.delete();
    await ends(stack, "DELETE_COMPLETE");
  });

  it.concurrent("stops the clock when Heat stops waiting", async () => {
    const stack = await heat.create({ ...plain(), handle: { ...handle, deletion_policy: "Retain" } });
    const retained = await stack.handle();
    await reasonShown(stack, /^0 of 1 received/);
    await stack.delete();
    await ends(stack, "DELETE_COMPLETE");
    expect((await heat.waitcond.read(retained)).reason).toBe("Cancelled: Heat stopped waiting");
  });

  it.concurrent("runs the example in the docs", async () => {
    const [template, commands, printed] = codeBlocks("docs/heat.md")["Make a stack wait"];
    const folder = scratchFolder();
    writeFileSync(join(folder, "web.yaml"), template);
    const finished = heat.shell(commands, folder);
    const stack = await soon(() => heat.find("web"));
    await run("sh", ["-c", (await attributes(stack, "server")).user_data]);
    expect(await finished).toMatchObject({ code: 0, stdout: expect.stringContaining(printed) });
  });

  it.concurrent("runs Swift's types with no Swift", async () => {
    const stack = await heat.create({
      handle: { type: "OS::Heat::SwiftSignalHandle" },
      condition: { ...condition({ count: 2 }), type: "OS::Heat::SwiftSignal" },
      url: value({ get_resource: "handle" }),
    });
    const { token, endpoint, curl_cli } = await attributes(stack, "handle");
    expect([token, (await attributes(stack, "url")).value]).toEqual(["", endpoint]);
    await run("sh", ["-c", curl_cli]);
    await run("curl", ["-X", "PUT", "--data-binary", '{"id": "a", "data": "A"}', endpoint]);
    await ends(stack, "CREATE_COMPLETE");
    expect(await attributes(stack, "condition")).toEqual({ data: '{"1": null, "a": "A"}' });
    await stack.delete();
    await ends(stack, "DELETE_COMPLETE");
  });
}
