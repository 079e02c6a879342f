import type { Page, Route } from "playwright-core";
import { eventually } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { button, expectAccessible, link, sees, signIn, visit } from "./browser.js";
import { field, fill, holds } from "./forms.js";

describeWith("chromium")("unsaved edits of a handle's settings", () => {
  const server = useServer();

  async function edit() {
    const handle = await server.create({ timeout: "1h" });
    const page = await visit(server, `#/handles/${handle.name}/settings`);
    await fill(page, { Timeout: "2h" });
    return { handle, page };
  }

  async function leaveAndReturn(page: Page, { name }: { name: string }) {
    await link(page, name).click();
    await link(page, "Settings").click();
    await field(page, "Timeout").waitFor();
  }

  const countNotices = (page: Page) => page.getByText("not saved yet").count();

  it("are kept and named on coming back, for that handle alone", async () => {
    const { handle, page } = await edit();
    await page.getByText("More settings").click();
    await fill(page, { Labels: "env=prod" });
    expect(await countNotices(page)).toBe(0);
    await page.goto(`${server.url}/#/handles/${(await server.create({ timeout: "5m" })).name}/settings`);
    await holds(page, "Timeout", "5m");

    await server.ok("PATCH", `/v1/handles/${handle.name}`, { count: 4 });
    await page.goBack();
    await sees(page, "Your earlier changes are not saved yet: Timeout, Labels.");
    await holds(page, "Count", "4");
    await expectAccessible(page);
    await button(page, "Save changes").click();
    await sees(page, "Saved.");
    expect(await server.read(handle)).toMatchObject({ count: 4, timeout: 7200, labels: { env: "prod" } });
    expect(await countNotices(page)).toBe(0);
  });

  it("are dropped by Discard changes, and by signing out", async () => {
    const { handle, page } = await edit();
    await button(page, "Discard changes").click();
    await leaveAndReturn(page, handle);
    expect(await field(page, "Timeout").inputValue()).toBe("1h");
    await fill(page, { Timeout: "2h" });
    await button(page, "Sign out").click();
    await signIn(page, server.adminKey);
    expect(await field(page, "Timeout").inputValue()).toBe("1h");
  });

  it("are dropped by a save that ends after the user has left", async () => {
    const { handle, page } = await edit();
    let held: Route | undefined;
    await page.route(`**/v1/handles/${handle.name}`, async (route) => {
      if (route.request().method() === "PATCH") held = route;
      else await route.continue();
    });
    await button(page, "Save changes").click();
    await eventually(() => held);
    await link(page, handle.name).click();
    await link(page, "Settings").waitFor();
    await held.continue();
    await sees(page, "Saved.");
    await server.ok("PATCH", `/v1/handles/${handle.name}`, { timeout: "3h" });
    await link(page, "Settings").click();
    expect(await field(page, "Timeout").inputValue()).toBe("3h");
  });
});
