// Templates as they are, whose servers share one token: no success outlives its server.
import { type Heat, soon, type Stack } from "./heat.js";
import { attributes, condition, ends, followPointer, group, handle, nestedTemplate, physicalIds } from "./templates.js";
import { plain, reasonShown, script, server } from "./templates.js";

export function testReplacing(getHeat: () => Heat) {
  const signal = async (stack: Stack, body = {}) =>
    expect((await getHeat().waitcond.signal(await stack.handle(), { status: "SUCCESS", ...body })).status).toBe(200);
  const data = async (stack: Stack) => JSON.parse((await attributes(stack, "condition")).data);
  const version = (number: number, properties = {}) => server(script(`wc_notify # ${number}`), properties);
  const pair = (a: number, b: number, timeout = 600) => ({
    ...plain({ count: 2, timeout }),
    a: version(a),
    b: version(b),
  });

  /** Gives a stack that these signals have completed. */
  async function completed(resources: object, signals: object[], options = {}) {
    const stack = await getHeat().create(resources, options);
    // Only a server that exists can signal.
    await soon(async () =>
      (await stack.resources()).some((each) => each.resource_type === "OS::Nova::Server" && each.physical_resource_id),
    );
    for (const body of signals) await signal(stack, body);
    await ends(stack, "CREATE_COMPLETE");
    return stack;
  }

  it.concurrent("waits for two after a timeout with one success, when both servers are replaced", async () => {
    const stack = await getHeat().create(pair(1, 1, 3));
    await signal(stack);
    expect((await stack.outcome()).status).toBe("CREATE_FAILED");
    await stack.update(pair(2, 2));
    await reasonShown(stack, /^0 of 2 received$/);
    await signal(stack, { data: "new" });
    await reasonShown(stack, /^1 of 2 received/);
    await signal(stack, { data: "new" });
    await ends(stack, "UPDATE_COMPLETE");
    expect(Object.values(await data(stack))).toEqual(["new", "new"]);
  });

  it.concurrent("waits for two when a group goes from 4 to 2 to 4, through a nested stack and a config", async () => {
    const config = {
      type: "OS::Heat::SoftwareConfig",
      properties: { config: script("wc_notify", { get_param: "cli" }) },
    };
    const mime = { type: "OS::Heat::MultipartMime", properties: { parts: [{ config: { get_resource: "config" } }] } };
    const files = {
      "member.yaml": nestedTemplate({ config, mime, server: server({ get_resource: "mime" }) }, ["cli"]),
    };
    const member = { type: "member.yaml", properties: { cli: { get_attr: ["handle", "curl_cli"] } } };
    const sized = (count: number) => ({ ...plain({ count }), group: group(count, member) });
    const stack = await completed(sized(4), [{}, {}, {}, {}], { files });
    await stack.update(sized(2), { files });
    await ends(stack, "UPDATE_COMPLETE");
    await stack.update(sized(4), { files });
    expect(await reasonShown(stack, /^2 of 4 received; 2 earlier successes no longer count/)).not.toContain(
      "openstack",
    );
    await signal(stack);
    await signal(stack);
    await ends(stack, "UPDATE_COMPLETE");
  });

  it.concurrent("does not guess whose a success was, and its advice works", async () => {
    const stack = await getHeat().create(pair(1, 1, 3));
    await signal(stack);
    await ends(stack, "CREATE_FAILED");
    await stack.update(pair(1, 2));
    await reasonShown(stack, /^0 of 2 received/);
    await signal(stack);
    const reason = await reasonShown(stack, /^1 of 2 received.*1 of the earlier successes may have come from b/);
    expect(await getHeat().shell(/`(openstack .*?)`/.exec(reason)[1])).toMatchObject({ code: 0 });
    await ends(stack, "UPDATE_COMPLETE");
  });

  it.concurrent("knows a server by its host name, its UUID or the id in its script", async () => {
    const written = (id: string) => script(`wc_notify --data-binary '{"status": "SUCCESS", "id": "${id}"}'`);
    const servers = (image: string) => ({
      ...plain({ count: 4 }),
      kept: server(),
      host: server(script(), { image, image_update_policy: "REPLACE" }),
      uuid: server(script(), { image, image_update_policy: "REPLACE" }),
      rebuilt: server(written("db"), { image }),
    });
    const stack = await getHeat().create(servers("12"));
    const host = `${(await attributes(stack, "host")).name.toLowerCase()}.novalocal`;
    const uuid = (await stack.reached("uuid", "CREATE_COMPLETE")).physical_resource_id;
    for (const id of [host, uuid, "db", "anyone"]) await signal(stack, { id });
    await ends(stack, "CREATE_COMPLETE");
    await stack.update(servers("13"));
    await reasonShown(stack, /^1 of 4 received$/);
    expect(await getHeat().waitcond.read(await stack.handle(), "/data")).toEqual({ anyone: null });
  });

  it.concurrent(
    "counts a new server's success that comes early under a failed id, but not an old server's",
    async () => {
      const named = (number: number, flavor = "small") => ({
        ...plain({ count: 2 }),
        a: version(1, { name: "a" }),
        b: version(number, { name: "b", flavor }),
      });
      const stack = await getHeat().create(named(1));
      for (const id of ["a", "b"]) await signal(stack, { id, status: "FAILURE", reason: "no disk" });
      await ends(stack, "CREATE_FAILED");
      await stack.update(named(2, "held"));
      await stack.reached("b", "CREATE_IN_PROGRESS");
      for (const id of ["a", "b"]) await signal(stack, { id });
      stack.release("b");
      expect((await stack.outcome()).reason).toContain("a failed: no disk; 1 of 2 received");
    },
  );

  it.concurrent("waits for nothing when no server is built anew", async () => {
    const ignoring = (user_data: unknown, image: string) => ({
      ...plain(),
      a: server(user_data, { user_data_update_policy: "IGNORE", image, flavor: image }),
    });
    const stack = await completed(ignoring(script(), "debian"), [{ data: "a" }]);
    await stack.update(ignoring("#!/bin/sh", "id-of-debian"));
    await ends(stack, "UPDATE_COMPLETE");
    expect(await data(stack)).toEqual({ 1: "a" });
    expect((await stack.resource("condition")).resource_status).toBe("CREATE_COMPLETE");
  });

  it.concurrent("counts no success of a server that was built in an update which then failed", async () => {
    const stack = await completed(pair(1, 1), [{}, {}]);
    const broken = { ...server(script(), { image: "missing" }), depends_on: "b" };
    await stack.update({ ...pair(1, 2), broken });
    await ends(stack, "UPDATE_FAILED");
    await signal(stack);
    await stack.update(pair(1, 3));
    await reasonShown(stack, /^1 of 2 received/);
  });

  it.concurrent(
    "keeps a server's success when its replacement fails to build and the change is taken back",
    async () => {
      const one = (image: string) => ({ ...plain(), a: server(script(), { image, image_update_policy: "REPLACE" }) });
      const stack = await completed(one("12"), [{}]);
      const ids = await physicalIds(stack);
      await stack.update(one("missing"));
      await ends(stack, "UPDATE_FAILED");
      await stack.update(one("12"));
      await ends(stack, "UPDATE_COMPLETE");
      expect(await physicalIds(stack)).toEqual(ids);
    },
  );

  it.concurrent("waits again with two conditions, each for its own count", async () => {
    const staged = (number: number) => ({
      handle,
      a: version(1, { name: "a" }),
      first: condition(),
      b: { ...version(number, { name: "b" }), depends_on: "first" },
      condition: { ...condition({ count: 2 }), depends_on: "b" },
    });
    const stack = await completed(staged(1), [{ id: "a" }, { id: "b" }]);
    await stack.update(staged(2));
    await reasonShown(stack, /^1 of 2 received$/);
    await signal(stack, { id: "b" });
    await ends(stack, "UPDATE_COMPLETE");

    await stack.update({ ...staged(2), a: version(2, { name: "a" }) });
    await reasonShown(stack, /^1 of 2 received$/, "first");
    await signal(stack, { id: "a" });
    await ends(stack, "UPDATE_COMPLETE");
  });

  it.concurrent("brings the old server's result back in a rollback, and keeps the new one's log", async () => {
    const heat = getHeat();
    // Heat keeps a replaced server until those that depend on it have been updated.
    const keeping = (b: number) => ({ ...pair(1, b), condition: { ...condition({ count: 2 }), depends_on: "b" } });
    const stack = await completed(keeping(1), [{ data: "a" }, { data: "b" }]);
    const ids = await physicalIds(stack);
    await stack.update(keeping(2), { rollback: true });
    await reasonShown(stack, /^1 of 2 received/);
    await signal(stack, { status: "FAILURE", log: "E: Unable to locate package ngnix\n" });
    await ends(stack, "ROLLBACK_COMPLETE");
    expect([await physicalIds(stack), await data(stack)]).toEqual([ids, { 1: "a", 2: "b" }]);
    expect(await stack.handle()).toMatchObject({ state: "succeeded", received: 2, failures: 0 });
    expect(await followPointer(stack, heat.waitcond)).toContain("Unable to locate package ngnix");
  });

  it.concurrent("waits for a server that a rollback has to build again", async () => {
    const one = (number: number) => ({ ...plain(), a: version(number) });
    const stack = await completed(one(1), [{}]);
    await stack.update(one(2), { rollback: true });
    await soon(async () => (await stack.events()).some((event) => event.resource_status === "DELETE_COMPLETE"));
    await signal(stack, { status: "FAILURE" });
    await stack.reached("condition", "CREATE_IN_PROGRESS");
    await reasonShown(stack, /^0 of 1 received$/);
    await signal(stack);
    await ends(stack, "ROLLBACK_COMPLETE");
  });

  it.concurrent("forgets the success of a server that is replaced by one with no signal line", async () => {
    const stack = await completed({ ...plain(), a: server() }, [{}]);
    // The gate keeps the old server in place until the condition has begun.
    const gate = server("", { flavor: "held" });
    await stack.update({ ...plain(), gate, a: { ...server("#!/bin/sh"), depends_on: "gate" }, b: server() });
    await reasonShown(stack, /^0 of 1 received$/);
  });

  it.concurrent("forgets the successes of a whole group that leaves the template", async () => {
    const groups = (name: string) => ({ ...plain({ count: 2 }), [name]: group(2, server()) });
    const stack = await completed(groups("blue"), [{}, {}]);
    await stack.update(groups("green"));
    await reasonShown(stack, /^0 of 2 received$/);
  });

  const config = { type: "OS::Heat::SoftwareConfig", properties: { config: script() } };
  const deployment = {
    config: { get_resource: "config" },
    server: { get_resource: "a" },
    signal_transport: "NO_SIGNAL",
  };
  const launched = { LaunchConfigurationName: { get_resource: "launch" }, AvailabilityZones: ["nova"], Size: 1 };
  const instance = JSON.parse(
    nestedTemplate({ server: server({ get_param: "UserData" }) }, ["ImageId", "InstanceType", "UserData"]),
  );
  instance.parameters.Tags = { type: "json", default: [] };

  it.concurrent.each([
    ["its resource's metadata", (n) => ({ a: { ...server(`#!/bin/sh\n# ${n}`), metadata: { init: script() } } })],
    [
      "a software deployment",
      (n) => ({
        config,
        a: server("", { image: `debian-${n}`, user_data_format: "SOFTWARE_CONFIG" }),
        deployment: { type: "OS::Heat::SoftwareDeployment", properties: deployment },
      }),
    ],
    [
      "a launch configuration",
      (n) => ({
        launch: {
          type: "AWS::AutoScaling::LaunchConfiguration",
          properties: { ImageId: "debian", InstanceType: "small", UserData: script(`wc_notify # ${n}`) },
        },
        group: { type: "OS::Heat::InstanceGroup", properties: launched, update_policy: { RollingUpdate: {} } },
      }),
    ],
  ])("waits again for a server that gets the token through %s", async (_, build) => {
    const environment = {
      resource_registry: { "OS::Heat::ScaledResource": "member.yaml", "AWS::EC2::Instance": "member.yaml" },
    };
    const options = { environment, files: { "member.yaml": JSON.stringify(instance) } };
    const stack = await getHeat().create({ ...plain(), ...build(1) }, options);
    await stack.reached(Object.keys(build(1)).at(-1), "CREATE_COMPLETE");
    await signal(stack, { data: "old" });
    await ends(stack, "CREATE_COMPLETE");
    await stack.update({ ...plain(), ...build(2) }, options);
    await reasonShown(stack, /^0 of 1 received$/);
    await signal(stack, { data: "new" });
    await ends(stack, "UPDATE_COMPLETE");
    expect(await data(stack)).toEqual({ 1: "new" });
  });

  it.concurrent("waits when a group that was empty grows again, and for a member that joins", async () => {
    const sized = (size: number, count = 1) => ({ ...plain({ count }), group: group(size, server()) });
    const stack = await completed(sized(1), [{}]);
    await stack.update(sized(0));
    await ends(stack, "UPDATE_COMPLETE");
    await stack.update(sized(1));
    await reasonShown(stack, /^0 of 1 received$/);
    // The second stands for a member that a scaling policy added and took away again.
    for (const body of [{}, {}]) await signal(stack, body);
    await ends(stack, "UPDATE_COMPLETE");
    await stack.update(sized(2, 2));
    await reasonShown(stack, /^1 of 2 received/);
  });

  it.concurrent("replaces a failed member whose id is its index", async () => {
    const indexed = server(script(`wc_notify --data-binary '{"status": "SUCCESS", "id": "%index%"}'`));
    const stack = await getHeat().create({ ...plain({ count: 2 }), group: group(2, indexed) });
    await stack.reached("group", "CREATE_COMPLETE");
    for (const body of [{ id: "0" }, { id: "1", status: "FAILURE" }]) await signal(stack, body);
    await ends(stack, "CREATE_FAILED");
    await (await stack.nested("group")).markUnhealthy("1");
    await stack.updateExisting();
    await reasonShown(stack, /^1 of 2 received$/);
  });

  it.concurrent("waits for nothing when a snapshot is restored, and still sees a replacement afterwards", async () => {
    const one = (number: number) => ({ ...plain(), a: version(number, { image: "debian" }) });
    const stack = await completed(one(1), [{}]);
    const reaches = (status: string) => soon(async () => (await stack.outcome()).status === status);
    const { id } = await getHeat().request("POST", `${stack.url}/snapshots`, { name: "kept" });
    await soon(
      async () => (await getHeat().request("GET", `${stack.url}/snapshots/${id}`)).snapshot.status === "COMPLETE",
    );
    await reaches("SNAPSHOT_COMPLETE");
    await getHeat().request("POST", `${stack.url}/snapshots/${id}/restore`);
    await reaches("RESTORE_COMPLETE");
    await stack.update(one(2));
    await reasonShown(stack, /^0 of 1 received$/);
  });

  it.concurrent("leaves no dependency behind that a later template could close a circle with", async () => {
    const chain = (count: number, depends_on: string[]) => ({
      ...plain({ count }),
      worker: { ...server(script(), { name: "worker" }), depends_on },
    });
    const stack = await completed(chain(1, []), [{}, {}]);
    for (const resources of [chain(2, []), chain(2, ["condition"]), chain(2, ["condition"])]) {
      await stack.update(resources);
      await ends(stack, "UPDATE_COMPLETE");
    }
    await stack.delete();
    await ends(stack, "DELETE_COMPLETE");
  });
}
