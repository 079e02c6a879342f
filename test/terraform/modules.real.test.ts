// The modules of release 0.1.0, of which users hold copies, and the manual's way from them to the provider.
import { jest } from "@jest/globals";
import { codeBlocks, projectText, replacing } from "../support/files.js";
import { startServer } from "../support/server.js";
import { describeWithTofu, handlesOf, stackOf } from "./support.js";

jest.setTimeout(180_000);

const EXAMPLE = "test/release/0.1.0/terraform/example";
const joined = (control: string) => ({ control, worker1: `joined with ${control}`, worker2: `joined with ${control}` });

describeWithTofu("the example of release 0.1.0", () => {
  it("applies, gives the server's reasons for an error and a failure, and destroys", async () => {
    const server = await startServer();
    const stack = await stackOf(server, EXAMPLE);
    const { reports } = await stack.apply();
    expect(reports).toEqual(joined(reports.control));

    const text = stack.read("main.tf");
    stack.write("main.tf", replacing(text, { '"10m"': '"soon"' }));
    expect(await stack.failedApply()).toMatch(/invalid_request: .*timeout/);
    stack.write("main.tf", replacing(text, { 'waitcond-data "joined': 'exit 3 # "joined' }));
    expect(await stack.failedApply()).toMatch(/workers-\w+ failed: worker\d failed: The script exited with code 3/);
    await stack.destroy();
    expect(await handlesOf(server)).toEqual([]);
  });

  it("moves to the provider with no machine rebuilt", async () => {
    const server = await startServer();
    const stack = await stackOf(server, EXAMPLE);
    const before = await stack.apply();
    const listMachines = () => JSON.parse(stack.state()).resources.filter(({ name }) => name === "machine");
    const listIds = () => listMachines().map(({ instances }) => instances[0].attributes.id);
    const ids = listIds();
    expect(ids).toHaveLength(3);

    const [blocks] = codeBlocks("docs/upgrading.md")["From the OpenTofu modules to the provider"];
    const handles = await handlesOf(server);
    const withName = (role: string) =>
      replacing(blocks, { "workers-5f0c21aa": handles.find(({ name }) => name.startsWith(role)).name });
    const moves = [
      withName("workers"),
      /^moved \{[^}]*\}/m.exec(blocks)[0].replaceAll("worker1", "worker2"),
      replacing(withName("control"), { 'workers["worker1"]': "control", worker1: "control", workers: "control" }),
    ];
    stack.write("main.tf", projectText("test/terraform/moved/main.tf"));
    stack.write("moves.tf", moves.join("\n"));
    await stack.init();
    expect(await stack.apply()).toEqual(before);
    stack.write("moves.tf", "");
    await stack.expectEmptyPlan();
    expect(listIds()).toEqual(ids);
    expect(stack.state()).not.toContain("_handle.module");

    const { reports } = await stack.apply(["-replace=module.control.terraform_data.machine"]);
    expect(reports.control).not.toBe(before.reports.control);
    expect(reports).toEqual(joined(reports.control));
    await stack.destroy();
    expect(await handlesOf(server)).toEqual([]);
  });
});
