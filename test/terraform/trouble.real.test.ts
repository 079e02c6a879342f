import { jest } from "@jest/globals";
import { describeWith } from "../support/programs.js";
import { startServer } from "../support/server.js";
import { fleetOf, handlesOf, machine, stackOf } from "./support.js";

jest.setTimeout(180_000);

describeWith("tofu")("an apply in trouble", () => {
  it("plans nothing after the server has lost the handle, says how to go on at a change, and destroys", async () => {
    const server = await startServer();
    const fleet = await fleetOf(server);
    const lost = await fleet.apply();
    await server.ok("DELETE", `/v1/handles/${lost.handle}`);
    await fleet.expectEmptyPlan();
    expect(await fleet.apply()).toEqual(lost);

    fleet.set({ names: ["a", "b", "c"] });
    expect(await fleet.failedApply()).toContain("-replace=module.NAME.terraform_data.handle");
    const renewed = await fleet.apply(["-replace=module.handle.terraform_data.handle"]);
    expect(await server.read({ name: renewed.handle })).toMatchObject({ state: "succeeded", received: 3 });

    await server.ok("DELETE", `/v1/handles/${renewed.handle}`);
    await fleet.destroy();
  });

  it("names a bad setting before any machine is built, and still deletes the handle", async () => {
    const server = await startServer();
    const fleet = await fleetOf(server);
    fleet.set({ timeout: "soon" });
    expect(await fleet.failedApply()).toMatch(/invalid_request: .*timeout/);
    expect(fleet.printed()).not.toContain(machine("a") + ": Creating");
    await fleet.destroy();
    expect(await handlesOf(server)).toEqual([]);
  });

  it("refuses an old success when create_before_destroy has spread to the whole wait module", async () => {
    const server = await startServer();
    const fleet = await fleetOf(server, {
      "later.tf": `resource "terraform_data" "later" {
        depends_on = [module.ready]
        lifecycle { create_before_destroy = true }
      }`,
    });
    await fleet.apply();
    fleet.write("scripts/b", "waitcond-data second");
    expect(await fleet.failedApply([`-replace=${machine("b")}`])).toContain("a success from before b was replaced");
    fleet.write("scripts/b", "waitcond-data third");
    expect((await fleet.apply(['-replace=module.handle.terraform_data.token["b"]'])).data.b).toBe("third");
  });

  it("says how to fetch again an answer that a cut-off apply left on another computer", async () => {
    const server = await startServer();
    const fleet = await fleetOf(server);
    const before = await fleet.apply();
    const address = "module.ready.module.fetch.terraform_data";
    expect(await fleet.failedApply([`-replace=${address}.answers`])).toContain(
      "with request in place of its last word",
    );
    expect(await fleet.apply([`-replace=${address}.request`])).toEqual(before);
  });
});

describeWith("tofu")("a plan", () => {
  const handle = (inputs: string) => `module "h" {
    source = "../../../integrations/terraform/handle"
    name_prefix = "p"
    ${inputs}
  }\n`;
  const wait = (inputs: string) => `module "w" {
    source = "../../../integrations/terraform/wait"
    handle = module.h.handle
    ${inputs}
  }\n`;

  it("names each mistake in the modules' inputs", async () => {
    const stack = await stackOf(await startServer(), "test/terraform/group", { "more.tf": handle("") + wait("") });
    for (const [handleInputs, waitInputs, cause] of [
      ["", "", "Give either machines or group"],
      ['machines = { "a b" = {} }', "", "A machine's id must be"],
      ["machines = { a = {} }", "", 'The wait needs machines["a"]'],
      ["machines = { a = {} }", 'machines = { a = "1", b = "2" }', "The handle has no machine b"],
      ["group = { count = 1 }", "", "The wait needs group"],
    ]) {
      stack.write("more.tf", handle(handleInputs) + wait(waitInputs));
      expect(await stack.tofu(["plan"])).toMatchObject({ code: 1, error: expect.stringContaining(cause) });
    }
  });
});

describeWith("tofu")("a group in OpenTofu", () => {
  it("grows in place, and must signal anew when it is replaced", async () => {
    const stack = await stackOf(await startServer(), "test/terraform/group");
    const first = await stack.apply();
    expect(first.data).toEqual({ m0: first.id, m1: first.id });
    expect(first.group.userdata).toMatch(/^#cloud-config\n/);

    stack.set({ size: 3 });
    expect(await stack.apply()).toEqual({ ...first, data: { ...first.data, m2: first.id } });

    const { id, data, group } = await stack.apply(["-replace=terraform_data.group"]);
    expect({ data, group }).toEqual({ data: { m0: id, m1: id, m2: id }, group: first.group });
    expect(id).not.toBe(first.id);
    await stack.expectEmptyPlan();
  });
});
