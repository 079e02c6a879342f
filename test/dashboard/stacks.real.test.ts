import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { createStacks, MINION, TENANT } from "../support/stacks.js";
import { region, sees, seesHandles, visit } from "./browser.js";

describeWith("chromium")("a Heat stack on the dashboard", () => {
  const server = useServer();
  let keys: Record<string, string>;
  beforeAll(async () => void (keys = { admin: server.adminKey, ...(await createStacks(server)) }));
  const visitAs = (who: string, hash: string) => visit({ url: server.url, adminKey: keys[who] }, hash);

  it("is found by the search from an empty project, and leads to one tenant's handles", async () => {
    const page = await visitAs("admin", "");
    await page.getByLabel("Heat stack").fill("prod-k8s");
    await seesHandles(page, ["minions/0/handle", "master/handle", "theirs", "old_handle"]);
    await sees(page.getByRole("listitem").first(), "rolled back");
    await page.getByRole("link", { name: "prod-k8s" }).first().click();
    await seesHandles(page, ["master/handle", "minions/0/handle"]);
    await page.getByLabel("Remove the stack filter").click();
    await sees(page, "<b>db</b>");
  });

  it("can be linked to, and a row opens its handle in another project", async () => {
    const page = await visitAs("heat", "#/?stack=prod-k8s");
    await seesHandles(page, ["old_handle", "theirs", "master/handle", "minions/0/handle"]);
    await page.getByRole("link", { name: "minions/0/handle" }).click();
    await sees(region(page, "Reason"), "disk full");
  });

  it.each(["admin", "heat", "tenant"])("opens from a status reason's link, for the %s key", async (who) => {
    const page = await visitAs(who, `#/handles/${MINION}?project=${TENANT}`);
    const heading = page.getByRole("heading", { name: "prod-k8s / minions/0/handle" });
    await sees(region(page, "Settings"), MINION);
    await heading.getByRole("link").click();
    await seesHandles(page, ["master/handle", "minions/0/handle"]);
  });

  it("lets a key with subprojects list them all, and open one", async () => {
    const page = await visitAs("heat", "");
    await seesHandles(page, ["old_handle", "theirs", "db", "master/handle", "minions/0/handle"]);
    await sees(page.getByRole("navigation", { name: "States" }), "All 5");
    for (const [choice, names] of [
      [/^heat\.other/, ["theirs"]],
      [/^heat 1/, ["old_handle"]],
      ["All projects", ["old_handle", "theirs", "db", "master/handle", "minions/0/handle"]],
    ] as const) {
      await page.getByRole("button", { name: /^Project/ }).click();
      await page.getByRole("dialog").getByRole("link", { name: choice }).click();
      await seesHandles(page, [...names]);
    }
  });
});
