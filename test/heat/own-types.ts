// Waitcond::Handle, Waitcond::Wait and Waitcond::Userdata. test/guests/heat.slow.ts boots their userdata.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeBlocks } from "../support/files.js";
import { run, scratchFolder } from "../support/processes.js";
import { type Heat, soon, type Stack } from "./heat.js";
import {
  attributes,
  ends,
  eventShown,
  followPointer,
  group,
  nestedTemplate,
  physicalIds,
  reasonShown,
  server,
} from "./templates.js";

export const ownHandle = (properties = {}) => ({ type: "Waitcond::Handle", properties });
export const ownWait = (properties = {}) => ({
  type: "Waitcond::Wait",
  properties: { handle: { get_resource: "handle" }, ...properties },
});
export const userdata = (body: unknown, properties = {}) => ({
  type: "Waitcond::Userdata",
  properties: { handle: { get_resource: "handle" }, body, ...properties },
});
export const wrapped = (name = "userdata", properties = {}) => server({ get_attr: [name, "value"] }, properties);

/** Runs a wrapped script as a machine would, under a root of its own. */
async function boot(stack: Stack, name = "server") {
  const folder = scratchFolder();
  writeFileSync(join(folder, "userdata"), (await attributes(stack, name)).user_data);
  return run("sh", ["userdata"], { cwd: folder, env: { WAITCOND_ROOT: folder, WAITCOND_STATE_DIR: folder } });
}

export function testOwnTypes(getHeat: () => Heat) {
  const single = (command: string) => ({
    handle: ownHandle(),
    userdata: userdata(`#!/bin/sh\n${command}\n`, { id: "web" }),
    server: wrapped(),
    condition: { ...ownWait(), depends_on: "server" },
  });

  it.concurrent("changes a handle's settings in place", async () => {
    const resources = (properties: object) => ({
      leader: ownHandle(),
      handle: ownHandle(properties),
      condition: ownWait({ timeout: "10m" }),
    });
    const settings = { expect: ["a", "b"], max_failures: 1, lost_after: "2m", reads: [{ get_resource: "leader" }] };
    const stack = await getHeat().create(resources(settings));
    await reasonShown(stack, /^0 of 2 received; missing a, b/);
    const [handle, leader] = [await stack.handle(), await stack.handle("leader")];
    expect(handle).toMatchObject({ max_failures: 1, lost_after: 120, reads: [leader.name], timeout: 600 });
    for (const id of ["a", "b"]) await getHeat().waitcond.signal(handle, { id, data: { id } });
    await ends(stack, "CREATE_COMPLETE");

    await stack.update(resources({ expect: ["a", "c"] }));
    await reasonShown(stack, /^1 of 2 received; missing c/);
    expect(await stack.handle()).toMatchObject({ token: handle.token, max_failures: 0, lost_after: 300, reads: null });
    await getHeat().waitcond.signal(handle, { id: "c" });
    await ends(stack, "UPDATE_COMPLETE");
    expect((await attributes(stack, "condition")).data).toEqual({ a: { id: "a" }, c: null });
  });

  it.concurrent("gives an old server its token and its result back in a rollback", async () => {
    const stack = await getHeat().create(single("waitcond-data old"));
    await boot(stack);
    await ends(stack, "CREATE_COMPLETE");
    const ids = await physicalIds(stack);
    const bind = async () => {
      const { name, project } = await stack.handle();
      return (await getHeat().waitcond.ok("PUT", `/v1/handles/${name}/tokens/web?project=${project}`)).token;
    };
    const token = await bind();

    await stack.update(single("ls /no/such/folder"), { rollback: true });
    await reasonShown(stack, /^0 of 1 received/);
    expect(await bind()).not.toBe(token);
    await boot(stack);
    await ends(stack, "ROLLBACK_COMPLETE");
    expect([await physicalIds(stack), await bind()]).toEqual([ids, token]);
    expect((await attributes(stack, "condition")).data).toEqual({ web: "old" });
    expect(await followPointer(stack, getHeat().waitcond)).toContain("/no/such/folder");
  });

  it.concurrent("keeps the result of a server that ignores its new userdata", async () => {
    const ignoring = (command: string) => ({
      ...single(command),
      server: wrapped("userdata", { user_data_update_policy: "IGNORE" }),
    });
    const stack = await getHeat().create(ignoring("waitcond-data old"));
    await boot(stack);
    await ends(stack, "CREATE_COMPLETE");
    await stack.update(ignoring("true"));
    await ends(stack, "UPDATE_COMPLETE");
    expect([(await attributes(stack, "condition")).data, (await stack.handle()).received]).toEqual([{ web: "old" }, 1]);
  });

  it.concurrent("wraps in a nested stack, and waits again for a member that is replaced", async () => {
    const body = `#!/bin/sh\n# ${"long é ".repeat(6000)}\ntrue\n`;
    const member = {
      userdata: userdata(body, { handle: { get_param: "handle" }, id: { get_param: "index" } }),
      server: wrapped(),
    };
    const files = { "member.yaml": nestedTemplate(member, ["handle", "index"]) };
    const members = group(2, {
      type: "member.yaml",
      properties: { handle: { get_resource: "handle" }, index: "%index%" },
    });
    const stack = await getHeat().create({ handle: ownHandle(), members, condition: ownWait({ count: 2 }) }, { files });
    const nested = async (index: string) => (await stack.nested("members")).nested(index);
    for (const index of ["0", "1"]) await boot(await nested(index));
    await ends(stack, "CREATE_COMPLETE");

    await (await nested("1")).markUnhealthy("server");
    await stack.updateExisting();
    await reasonShown(stack, /^1 of 2 received$/);
    await boot(await nested("1"));
    await ends(stack, "UPDATE_COMPLETE");
  });

  it.concurrent("refuses broken userdata before it builds anything, and shows warnings as events", async () => {
    const broken = { ...single(""), userdata: userdata("#cloud-config\nruncmd:\n  - a\n b: [") };
    await expect(getHeat().create(broken)).rejects.toThrow(/userdata: .*line \d/);
    await eventShown(await getHeat().create(single("true\ntrue")), "Warning no_errexit");
  });

  it.concurrent("refuses two waits that would share one handle at once", async () => {
    await expect(getHeat().create({ handle: ownHandle(), one: ownWait(), two: ownWait() })).rejects.toThrow(
      "the conditions one and two would wait on one handle at the same time",
    );
  });

  it.concurrent("builds the templates in the docs", async () => {
    const blocks = codeBlocks("docs/heat-types.md");
    for (const [title, parts] of [
      ["Wait for a cloud-config", 2],
      ["Wrap a software config or multipart userdata", 3],
    ] as const) {
      const name = `docs${parts}`;
      await getHeat().request("POST", "", { stack_name: name, template: blocks[title][0] });
      const stack = await soon(() => getHeat().find(name));
      const { user_data } = await attributes(stack, "server");
      expect(user_data.match(/^Content-Type: text\//gm)).toHaveLength(parts);
      expect(user_data).toContain("text/cloud-boothook");
      await reasonShown(stack, /^0 of 1 received/, "wait");
    }
  });
}
