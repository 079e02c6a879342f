import { projectText } from "../support/files.js";
import { describeWith } from "../support/programs.js";
import { startServer } from "../support/server.js";
import { handlesOf, stackOf } from "./support.js";

it("the manual shows the example as it is", () => {
  expect(projectText("docs/terraform.md")).toContain(projectText("integrations/terraform/example/main.tf"));
});

describeWith("tofu")("the OpenTofu example", () => {
  it("gives workers the join token that the first machine returned, and a new one when that is replaced", async () => {
    const server = await startServer();
    const stack = await stackOf(server, "integrations/terraform/example");
    const joined = (control: string) => ({
      control,
      worker1: `joined with ${control}`,
      worker2: `joined with ${control}`,
    });

    const first = (await stack.apply()).reports;
    expect(first.control).toMatch(/^[\da-f]{32}$/);
    expect(first).toEqual(joined(first.control));
    await stack.expectEmptyPlan();

    const second = (await stack.apply(["-replace=module.control.terraform_data.machine"])).reports;
    expect(second.control).not.toBe(first.control);
    expect(second).toEqual(joined(second.control));
    await stack.expectEmptyPlan();

    await stack.destroy();
    expect(await handlesOf(server)).toEqual([]);
    expect(stack.printed()).not.toContain(first.control);
  }, 180_000);
});
