// One file, since Heat takes half a minute to start.
import { copyFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { jest } from "@jest/globals";
import { ask } from "../support/api.js";
import { codeBlocks } from "../support/files.js";
import { listen } from "../support/listen.js";
import { eventually, run, scratchFile, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { environmentFile, PATIENCE_MS, soon, startHeat } from "./heat.js";

jest.setTimeout(PATIENCE_MS);

const handle = { type: "OS::Heat::WaitConditionHandle" };
const condition = (properties = {}) => ({
  type: "OS::Heat::WaitCondition",
  properties: { handle: { get_resource: "handle" }, timeout: 600, ...properties },
});
const cfnCondition = (properties = {}) => ({
  type: "AWS::CloudFormation::WaitCondition",
  properties: { Handle: { get_resource: "handle" }, Timeout: "600", ...properties },
});
const value = (value: unknown) => ({ type: "OS::Heat::Value", properties: { value } });
const plain = (properties = {}) => ({ handle, condition: condition(properties) });
const powershellUserdata = value({
  str_replace: {
    template: `#ps1_sysnative
$headers = @{"X-Auth-Token" = "wc_token"}
Invoke-WebRequest -Uri "wc_endpoint" -Headers $headers -ContentType "application/json" -Body '{"Status" : "SUCCESS"}' -Method POST -UseBasicParsing
`,
    params: { wc_endpoint: { get_attr: ["handle", "endpoint"] }, wc_token: { get_attr: ["handle", "token"] } },
  },
});

describeWith(
  "heat-manage",
  "keystone-manage",
  "openstack",
  "cfn-signal",
  "pwsh",
)("the plug-in on real Heat", () => {
  let heat: Awaited<ReturnType<typeof startHeat>>;
  beforeAll(async () => {
    heat = await startHeat();
  }, 600_000);

  const signal = (to, body?) => heat.waitcond.signal(to, body);
  const attributes = async (stack, name: string) => (await stack.reached(name, "CREATE_COMPLETE")).attributes;
  const ends = async (stack, status: string) => expect(await stack.outcome()).toMatchObject({ status });
  const reasonShown = (stack, pattern: RegExp) =>
    soon(async () => pattern.test((await stack.resource("condition")).resource_status_reason));
  const isGone = async ({ name }) => (await heat.waitcond.api("GET", `/v1/handles/${name}`)).status === 404;

  async function runPowerShell(script: string) {
    const file = scratchFile("userdata.ps1", script);
    const env = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
    expect(await run("pwsh", ["-NoProfile", "-File", file], { env })).toMatchObject({ code: 0, stderr: "" });
  }

  describe("with waitcond up", () => {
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

    it.concurrent("starts the clock only when the condition begins, and counts what came before", async () => {
      const stack = await heat.create({ handle });
      const early = await stack.handle();
      await signal(early);
      expect(await stack.handle()).toMatchObject({ state: "pending", started_at: null, received: 1 });
      await stack.outcome();
      await stack.update(plain({ timeout: 1.5 }));
      await ends(stack, "UPDATE_COMPLETE");
    });

    it.concurrent("shows a refusal while it waits", async () => {
      const stack = await heat.create(plain());
      await signal(await stack.handle(), "{status:SUCCESS}");
      await reasonShown(stack, /^0 of 1 received.*invalid_json \(quotes_stripped\)/);
      expect((await stack.resource("condition")).resource_status).toBe("CREATE_IN_PROGRESS");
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
      expect(await isGone(failed)).toBe(true);
    });

    it.concurrent("tries a failed machine again once it is forgotten", async () => {
      const stack = await heat.create(plain());
      const same = await stack.handle();
      await signal(same, { id: "db", status: "FAILURE" });
      await ends(stack, "CREATE_FAILED");
      expect(await heat.waitcond.cli(["forget", same.name, "db"])).toMatchObject({ code: 0 });
      await stack.updateExisting();
      await signal(same, { id: "db" });
      await ends(stack, "UPDATE_COMPLETE");
    });

    it.concurrent("does not pass over a failure that came between two waits", async () => {
      const stack = await heat.create(plain());
      const fleet = await stack.handle();
      await signal(fleet, { id: "a" });
      await ends(stack, "CREATE_COMPLETE");
      await signal(fleet, { id: "b" });
      await signal(fleet, { id: "c", status: "FAILURE" });
      await stack.update(plain({ count: 2 }));
      expect(await stack.outcome()).toEqual({ status: "UPDATE_FAILED", reason: expect.stringContaining("A failure") });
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
      // What the command sends without --data.
      await stack.signal("handle", null);
      await soon(async () => (await stack.events()).some((e) => e.resource_status_reason.includes("--data")));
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

    it.concurrent("runs two conditions on one handle one after the other", async () => {
      const stack = await heat.create({
        handle,
        first: condition(),
        condition: { ...condition({ count: 2 }), depends_on: "first" },
      });
      await signal(await stack.handle());
      await reasonShown(stack, /^1 of 2 received/);
      await signal(await stack.handle());
      await ends(stack, "CREATE_COMPLETE");
    });

    it.concurrent("refuses two conditions that would wait on one handle at once", async () => {
      await expect(heat.create({ ...plain(), other: condition({ count: 2 }) })).rejects.toThrow(
        "The conditions condition and other would wait on one handle at the same time",
      );
    });

    it.concurrent("does not succeed on someone else's lower count", async () => {
      const stack = await heat.create(plain({ count: 2 }));
      const shared = await stack.handle();
      await signal(shared);
      await reasonShown(stack, /^1 of 2 received/);
      await heat.waitcond.ok("PATCH", `/v1/handles/${shared.name}`, { count: 1 });
      expect((await stack.outcome()).reason).toContain("changed the handle's count to 1");
    });

    it.concurrent("refuses a transport that waitcond cannot carry", async () => {
      await expect(
        heat.create({ handle: { ...handle, properties: { signal_transport: "ZAQAR_SIGNAL" } } }),
      ).rejects.toThrow("waitcond cannot carry the ZAQAR_SIGNAL of handle");
    });

    it.concurrent("reaches no handle that the stack did not make", async () => {
      const foreign = await heat.waitcond.create();
      const byUrl = await heat.create({ condition: cfnCondition({ Handle: foreign.signal_url }) });
      const { reason } = await byUrl.outcome();
      expect(reason).toContain("must refer to a waitcond handle in the same stack");
      expect(reason).not.toContain(foreign.token);
      const byId = await heat.create({ handle: { ...handle, external_id: foreign.name } });
      expect((await byId.outcome()).reason).toContain("external_id, is not supported");
    });

    it.concurrent("says so when waitcond has lost the handle, and still deletes the stack", async () => {
      const stack = await heat.create(plain());
      await heat.waitcond.ok("DELETE", `/v1/handles/${(await stack.handle()).name}`);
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

    it.concurrent("gives each member of a group of nested stacks its own handle", async () => {
      const group = {
        type: "OS::Heat::ResourceGroup",
        properties: { count: 2, resource_def: { type: "member.yaml" } },
      };
      const files = { "member.yaml": JSON.stringify({ heat_template_version: "2018-08-31", resources: plain() }) };
      const stack = await heat.create({ group }, { files });
      const members = await soon(async () => {
        const { items } = await heat.waitcond.ok("GET", "/v1/handles");
        const found = items.filter(({ labels }) => labels.heat_stack?.startsWith(stack.name));
        return found.length === 2 && found;
      });
      for (const member of members) await signal(await heat.waitcond.read(member));
      await ends(stack, "CREATE_COMPLETE");
    });

    it.concurrent("moves an existing stack over when the environment file is added", async () => {
      const stack = await heat.create(plain(), { mapped: false });
      await run("sh", ["-c", (await attributes(stack, "handle")).curl_cli]);
      await ends(stack, "CREATE_COMPLETE");
      await stack.updateExisting();
      await signal(await stack.handle());
      await ends(stack, "UPDATE_COMPLETE");
    });

    it.concurrent("runs the example in the docs", async () => {
      const [template, commands] = codeBlocks("docs/heat.md").Example;
      const folder = scratchFolder();
      writeFileSync(join(folder, "web.yaml"), template);
      copyFileSync(environmentFile, join(folder, "environment.yaml"));
      const finished = heat.shell(commands, folder);
      const stack = await soon(() => heat.find("web"));
      await run("sh", ["-c", (await attributes(stack, "server")).user_data]);
      expect(await finished).toMatchObject({ code: 0, stdout: expect.stringContaining('{"web": "ready"}') });
    });
  });

  describe("in trouble", () => {
    it("rides out a kill and 503s while it creates, waits and deletes", async () => {
      const waiting = await heat.create(plain());
      const leaving = await heat.create({ handle });
      const [awaited, left] = [await waiting.handle(), await leaving.handle()];
      await reasonShown(waiting, /^0 of 1 received/);
      await leaving.outcome();

      await heat.waitcond.stop("SIGKILL");
      const arriving = await heat.create(plain());
      await arriving.reached("handle", "CREATE_IN_PROGRESS");
      await leaving.delete();
      expect((await attributes(waiting, "handle")).token).toBe(awaited.token);

      const asked = new Set<string>();
      const unavailable = createServer((request, response) => {
        asked.add(`${request.method} ${request.url.includes(awaited.name) ? "awaited" : "other"}`);
        response.writeHead(503).end();
      });
      const { close } = await listen(unavailable, Number(new URL(heat.waitcond.url).port));
      try {
        await eventually(() => ["PUT other", "GET awaited", "DELETE other"].every((one) => asked.has(one)));
      } finally {
        await close();
        await heat.waitcond.launch();
      }

      await signal(awaited);
      await signal(await arriving.handle());
      await ends(waiting, "CREATE_COMPLETE");
      await ends(arriving, "CREATE_COMPLETE");
      await ends(leaving, "DELETE_COMPLETE");
      expect(await isGone(left)).toBe(true);
    });

    it("says that its key is wrong or missing, and lets the stack be deleted", async () => {
      try {
        writeFileSync(heat.keyFile, `${heat.key}x`);
        const stack = await heat.create(plain());
        const { reason } = await stack.outcome();
        expect(reason).toMatch(/waitcond answered \w+: .*key/);
        expect(reason).not.toContain(heat.key);
        await stack.delete();
        await ends(stack, "DELETE_COMPLETE");
        writeFileSync(heat.keyFile, "");
        await expect(heat.create(plain())).rejects.toThrow("In the [waitcond] section of heat.conf");
      } finally {
        writeFileSync(heat.keyFile, heat.key);
      }
    });

    it("keeps the key and every token out of Heat's logs", async () => {
      const stack = await heat.create(plain());
      const { token } = await stack.handle();
      await signal(await stack.handle(), { status: "FAILURE", reason: `sent with ${token}` });
      await ends(stack, "CREATE_FAILED");
      const log = heat.log();
      expect(log).toContain("sent with");
      expect(log).not.toContain(heat.key);
      expect(log).not.toMatch(/eyJ[\w-]+\.[\w-]+\.[\w-]+/);
    });
  });
});
