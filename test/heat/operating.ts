// What tenants and operators see and do when a stack has gone wrong.
import { apiAt, ask, handlePath } from "../support/api.js";
import { run } from "../support/processes.js";
import { type Heat, soon } from "./heat.js";
import { runPowerShell } from "./waiting.js";
import { attributes, condition, ends, eventShown, followPointer, group, handle, nestedTemplate } from "./templates.js";
import { plain, reasonShown, script, server } from "./templates.js";

export function testOperating(getHeat: () => Heat) {
  const signal = (to, body?) => getHeat().waitcond.signal(to, body);
  const FAILURE = { id: "db", status: "FAILURE", reason: "exit 1", log: "mkfs: no such device\n" };

  it.concurrent("keeps each tenant's handles in a project that its own key alone sees", async () => {
    const heat = getHeat();
    const tenants = [heat.as("demo"), heat.as("other")];
    const handles = await Promise.all(tenants.map(async (tenant) => (await tenant.create({ handle })).handle()));
    expect(handles.map(({ project }) => project)).toEqual(tenants.map(({ waitcondProject }) => waitcondProject));
    const { key } = await heat.waitcond.ok("POST", "/v1/keys", {
      name: "other",
      role: "write",
      project: handles[1].project,
    });
    const other = apiAt(heat.waitcond.url, key);
    const { items } = await other.ok("GET", "/v1/handles?all_projects=true&limit=1000");
    expect(items.map(({ name }) => name)).toContain(handles[1].name);
    expect(new Set(items.map(({ labels }) => labels.heat_project))).toEqual(new Set([tenants[1].projectId]));
    expect((await other.api("GET", `/v1/handles/${handles[0].name}`)).status).toBe(404);
    expect((await other.api("GET", handlePath(handles[0]))).status).toBe(403);

    const body = "#!/bin/sh\ntrue";
    for (const resource of [
      { type: "Waitcond::Userdata", properties: { handle: handles[0].name, body } },
      { type: "Waitcond::Handle", properties: { reads: [handles[0].name] } },
    ]) {
      const stack = await tenants[1].create({ resource });
      expect((await stack.outcome()).reason).toContain("must refer to a Waitcond::Handle of this project");
    }
  });

  it.concurrent("gives an unchanged template the defaults of heat.conf", async () => {
    expect(await (await getHeat().create({ handle })).handle()).toMatchObject({ lost_after: 300, idle_timeout: null });
  });

  it.concurrent("finds the handles of a group's members by the root stack's name", async () => {
    const heat = getHeat();
    const files = { "member.yaml": nestedTemplate(plain()) };
    const stack = await heat.create({ minions: group(2, { type: "member.yaml" }) }, { files, name: "prod-k8s" });
    const members = await soon(async () => {
      const { items } = await heat.waitcond.ok("GET", "/v1/handles?all_projects=true&label=heat_stack=prod-k8s");
      return items.length === 2 && items;
    });
    const { stdout } = await heat.waitcond.cli(["list", "--stack", "prod-k8s"]);
    for (const index of [0, 1]) expect(stdout).toContain(`prod-k8s / minions/${index}/handle`);
    await signal(await heat.waitcond.read(members[0]), FAILURE);
    await signal(await heat.waitcond.read(members[1]));
    expect((await stack.outcome()).reason).toContain(
      `waitcond logs ${members[0].name} --project ${members[0].project}`,
    );
  });

  it.concurrent("revokes the tokens in a rollback, and keeps the log for a week", async () => {
    const heat = getHeat();
    const stack = await heat.create({ ...plain(), server: server() }, { rollback: true });
    const failed = await stack.handle();
    await signal(failed, FAILURE);
    await ends(stack, "ROLLBACK_COMPLETE");
    expect(await followPointer(stack, heat.waitcond)).toContain("mkfs: no such device");
    await eventShown(stack, `${heat.waitcond.url}/#/handles/${failed.name}?project=`);
    const kept = { state: "failed", keep: 7 * 86_400, labels: { heat_kept: "rolled back" } };
    expect(await heat.waitcond.read(failed)).toMatchObject(kept);
    expect((await signal(failed)).body.code).toBe("token_revoked");
  });

  it.concurrent("lets a tenant recover from a failure with the command in the reason", async () => {
    const stack = await getHeat().create(plain());
    await signal(await stack.handle(), FAILURE);
    await signal(await stack.handle(), { id: "db" });
    await ends(stack, "CREATE_FAILED");
    await stack.updateExisting();
    const { status, reason } = await stack.outcome();
    expect(status).toBe("UPDATE_FAILED");
    expect(await getHeat().shell(/`(openstack .*?)`/.exec(reason)[1])).toMatchObject({ code: 0 });
    await eventShown(stack, "replaced its failure");
    await stack.updateExisting();
    await ends(stack, "UPDATE_COMPLETE");
  });

  it.concurrent("lets a tenant forget a failure, and waits for that machine again", async () => {
    const stack = await getHeat().create(plain());
    await signal(await stack.handle(), FAILURE);
    await ends(stack, "CREATE_FAILED");
    await stack.signal("handle", { forget: "typo" });
    await eventShown(stack, "nothing to forget");
    await stack.signal("handle", { forget: "db" });
    await eventShown(stack, "forgot db");
    await stack.updateExisting();
    await reasonShown(stack, /^0 of 1 received/);
    await signal(await stack.handle(), { id: "db" });
    await ends(stack, "UPDATE_COMPLETE");
  });

  it.concurrent("lets no success through Heat's API overturn a failure while the stack is under way", async () => {
    const held = server(script(), { flavor: "held" });
    const stack = await getHeat().create({ handle, server: held, condition: { ...condition(), depends_on: "server" } });
    await signal(await stack.handle(), FAILURE);
    await stack.signal("handle", { id: "db", status: "SUCCESS" });
    await eventShown(stack, "outcome:duplicate");
    stack.release();
    await ends(stack, "CREATE_FAILED");
  });

  it.concurrent("cancels the handle of a server that fails to build, and reopens it with the next update", async () => {
    const withImage = (image: string) => ({
      handle,
      server: server(script(), { image }),
      condition: { ...condition(), depends_on: "server" },
    });
    const stack = await getHeat().create(withImage("missing"));
    await ends(stack, "CREATE_FAILED");
    await soon(async () => (await stack.handle()).state === "cancelled");
    const { reason } = await stack.handle();
    expect(reason).toBe("Cancelled: the stack's CREATE failed before this wait began, at resources.server");
    await stack.update(withImage("debian"));
    await reasonShown(stack, /^0 of 1 received/);
    await signal(await stack.handle());
    await ends(stack, "UPDATE_COMPLETE");
  });

  it.concurrent("fails `stack check` for a handle that is gone, and then makes a new one", async () => {
    const stack = await getHeat().create({ handle });
    const lost = await stack.handle();
    await ends(stack, "CREATE_COMPLETE");
    for (const action of ["suspend", "resume", "check"]) {
      await stack[action]();
      await ends(stack, `${action.toUpperCase()}_COMPLETE`);
    }
    await getHeat().waitcond.ok("DELETE", handlePath(lost));
    await stack.check();
    expect(await stack.outcome()).toEqual({ status: "CHECK_FAILED", reason: expect.stringContaining("no longer has") });
    await stack.updateExisting();
    await ends(stack, "UPDATE_COMPLETE");
    expect((await stack.handle()).id).not.toBe(lost.id);
  });

  it.concurrent("refuses a body that Heat cannot read, with a line that works", async () => {
    const heat = getHeat();
    const stack = await heat.create(plain());
    await reasonShown(stack, /^0 of 1 received/);
    const { stdout: token } = await heat.shell("openstack token issue -f value -c id");
    const headers = { "x-auth-token": token.trim(), "content-type": "application/json" };
    await ask(`${stack.url}/resources/handle/signal`, { method: "POST", headers, body: ' {"status": "FAILURE"}' });
    const { resource_status, resource_status_reason } = await eventShown(stack, "This works: ");
    expect([resource_status, (await stack.handle()).received]).toEqual(["SIGNAL_FAILED", 0]);
    await heat.shell(/This works: (.*)/.exec(resource_status_reason)[1]);
    await ends(stack, "CREATE_COMPLETE");
  });

  it.concurrent("shows a refusal as an event, with a line that its sender can use", async () => {
    const stack = await getHeat().create(plain({ count: 2 }));
    const { endpoint, token, curl_cli } = await attributes(stack, "handle");
    const variables = `$ENDPOINT = '${endpoint}'; $TOKEN = '${token}'\n`;
    const send = `Invoke-RestMethod -Method POST -Uri $ENDPOINT -Headers @{'X-Auth-Token'=$TOKEN}`;
    await runPowerShell(`${variables}${send} -Body '{status:SUCCESS}' -SkipHttpErrorCheck`);
    expect((await eventShown(stack, "for invalid_json")).resource_status).toBe("SIGNAL_FAILED");
    await reasonShown(stack, /^0 of 2 received.*invalid_json \(quotes_stripped\)/);
    const offered = (await eventShown(stack, "Try this, with ENDPOINT and TOKEN set")).resource_status_reason;
    await runPowerShell(variables + offered.replace(/^.*?: /, ""));
    await run("sh", ["-c", curl_cli]);
    await ends(stack, "CREATE_COMPLETE");
  });
}
