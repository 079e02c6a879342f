import { join } from "node:path";
import { eventually, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { button, link, region, sees, visit } from "./browser.js";
import { getsFocus, pressAt } from "./keyboard.js";

describeWith("chromium")("the dashboard's lists of keys, webhooks and deliveries", () => {
  const server = useServer();
  const addKey = (name: string) => server.ok("POST", "/v1/keys", { name, role: "read" });
  const addWebhook = (name: string) =>
    server.ok("PUT", `/v1/webhooks/${name}`, {
      url: "http://127.0.0.1/",
      socket_path: join(scratchFolder(), "nobody.sock"),
    });

  beforeAll(async () => {
    await addWebhook("alerts");
    for (let at = 10; at < 61; at++) await addKey(`k${at}`);
    for (let at = 0; at < 26; at++) await server.signal(await server.create());
  });

  it.each([
    ["Keys", "#/keys"],
    ["Deliveries", "#/webhooks/alerts"],
  ])("skips to the next page of %s, and goes on from its top", async (name, hash) => {
    const page = await visit(server, hash);
    const list = region(page, name);
    await pressAt(button(list, "Skip to the next page"));
    await getsFocus(link(list, "Next page"));
    await page.keyboard.press("Enter");
    await link(list, "First page").waitFor();
    await eventually(async () => (await list.getByRole("listitem").count()) === 1);
    await getsFocus(list);
  });

  it.each([
    ["Keys", "#/keys", addKey],
    ["Webhooks", "#/webhooks", addWebhook],
  ])("says that changes to %s wait while the list is in use", async (name, hash, add) => {
    const page = await visit(server, hash);
    const list = region(page, name);
    await list.locator(".name").first().hover();
    await add("added");
    // A handle is news in the project's feed, upon which the list is loaded again.
    await server.create();
    await sees(list, "Changes wait while you are in this list");
    expect(await list.getByText("added").count()).toBe(0);
    await page.mouse.move(0, 0);
    await sees(list, "added");
    expect(await list.getByText("Changes wait").count()).toBe(0);
  });
});
