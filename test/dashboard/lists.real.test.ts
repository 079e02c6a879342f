import type { Page, Route } from "playwright-core";
import { ask } from "../support/api.js";
import { eventually } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer, useSpawnedServer } from "../support/server.js";
import { button, expectAccessible, region, sees, seesHandles, visit as signInAt } from "./browser.js";

/** A pointer that stayed where the Sign in button was would hold the rows under it still. */
async function visit(...given: Parameters<typeof signInAt>) {
  const page = await signInAt(...given);
  await page.mouse.move(0, 0);
  return page;
}

const row = (page: Page, name: string) =>
  page.locator(".handle").filter({ has: page.getByRole("link", { name, exact: true }) });
const readFocus = (page: Page) => page.evaluate(() => document.activeElement.textContent);

describeWith("chromium")("the dashboard's lists", () => {
  const server = useServer();
  const put = (project: string, name: string, settings: object = {}) =>
    server.ok("PUT", `/v1/handles/${name}?project=${project}`, settings);
  const many = Array.from({ length: 53 }, (_, index) => `many-${index}`);

  beforeAll(async () => {
    const db = await server.create({ name: "db", timeout: "1h", labels: { env: "prod" } });
    await server.create({ name: "web-held", start: "manual" });
    const web = await server.create({ name: "web", timeout: "50m", labels: { env: "prod", tier: "web" } });
    await server.signal(await server.create({ name: "done" }));
    await server.signal(db, "{status:SUCCESS}");
    await server.signal(db, "{status:SUCCESS}");
    await ask(web.endpoint, { method: "POST" });
    for (const name of many) await put("long", name);
  });

  it("puts pending handles first, the nearest deadline on top, and marks refusals", async () => {
    const page = await visit(server);
    await seesHandles(page, ["web", "db", "web-held", "done"]);
    await sees(page.getByRole("listitem").nth(1), "2 refused");
    await sees(page.getByRole("listitem").nth(2), "not started");
  });

  it("counts down by the server's clock when the browser's is wrong", async () => {
    const page = await visit(server, "#/?name=db");
    await page.clock.setSystemTime(Date.now() + 86_400_000);
    await page.reload();
    await sees(page.getByRole("timer"), /^(1h|5\dm(\d+s)?) left$/);
    const first = await page.getByRole("timer").textContent();
    await eventually(async () => (await page.getByRole("timer").textContent()) !== first);
  });

  it("does not take an answer that was slow on its way for a clock that is wrong", async () => {
    const page = await visit(server, "#/?name=db");
    // With a reload, the first request to be held could be one of the page that is going away.
    await page.goto("about:blank");
    const polls: Route[] = [];
    await page.route(/\/v1\/changes/, (route) => void polls.push(route));
    await page.goto(`${server.url}/#/?name=db`);
    const first = await eventually(() => polls.find((poll) => !poll.request().url().includes("cursor")));
    const response = await first.fetch();
    await page.clock.setSystemTime(Date.now() + 1_200_000);
    const next = page.waitForRequest(/\/v1\/changes.*cursor/);
    await first.fulfill({ response });
    await next;
    await sees(page.getByRole("timer"), /^(40m|3\dm(\d+s)?) left$/);
  });

  it("filters by state, name and label, and keeps that in the URL", async () => {
    const page = await visit(server);
    await page.getByRole("link", { name: /^Pending/ }).click();
    await seesHandles(page, ["web", "db", "web-held"]);
    await page.getByLabel("Name or Heat stack").fill("we");
    await seesHandles(page, ["web", "web-held"]);
    await page.getByLabel("Label", { exact: true }).fill(" env = prod ");
    await page.keyboard.press("Enter");
    await seesHandles(page, ["web"]);
    await page.reload();
    await seesHandles(page, ["web"]);
    expect(await page.getByLabel("Name or Heat stack").inputValue()).toBe("we");
    await page.getByLabel("Remove the filter env=prod").click();
    await seesHandles(page, ["web", "web-held"]);
  });

  it("shows at a glance which pending handles are in trouble, and says Cancelled once", async () => {
    const fleet = await put("trouble", "fleet", { count: 5, max_failures: 3 });
    await put("trouble", "calm");
    await put("trouble", "dropped");
    await server.ok("POST", "/v1/handles/dropped/cancel?project=trouble", { reason: "<b>not needed</b>" });
    await server.signal(fleet, { status: "FAILURE", id: "a" });
    await server.beat(fleet, "id=b&offset=0");
    const page = await visit(server, "#/?project=trouble");
    await sees(row(page, "fleet"), /^1 failed$/);
    await eventually(
      async () => (server.clock.advance(20), (await server.read(fleet, "/machines?state=lost")).items[0]),
    );
    await sees(row(page, "fleet"), /^1 lost$/);
    expect(await page.locator(".troubled .name").allTextContents()).toEqual(["fleet"]);
    expect(await row(page, "dropped").textContent()).toMatch(/^Cancelleddropped<b>not needed<\/b>/);
    await expectAccessible(page);
  });

  it("says plainly what is wrong with a link or a filter", async () => {
    const page = await visit(server, "#/?state=faild&label=prod");
    await sees(page, "There is no state “faild”, so all are shown.");
    await sees(page, "The label “prod” is left out.");
    await seesHandles(page, ["web", "db", "web-held", "done"]);
    await expectAccessible(page);
    await page.getByLabel("Name or Heat stack").fill("web *");
    await sees(page, "No name begins with “web *”.");
    await page.goto(`${server.url}/#/?state=Succeeded`);
    await seesHandles(page, ["done"]);
    await page.goto(`${server.url}/#/?settled=cut-sho`);
    await sees(page, "This link is damaged");
  });

  it("draws a page at a time, and the keyboard reaches the next in a few presses", async () => {
    const page = await visit(server, "#/?project=long");
    await seesHandles(page, many.slice(0, 50));
    await page.getByLabel("Label", { exact: true }).focus();
    for (const key of ["Tab", "Enter", "Enter"]) await page.keyboard.press(key);
    await seesHandles(page, many.slice(50));
    await page.keyboard.press("Tab");
    await page.keyboard.press("Tab");
    expect(await readFocus(page)).toBe("many-50");
  });

  it("comes back to the row that was opened, with the focus on it", async () => {
    const page = await visit(server, "#/?project=long");
    const link = page.getByRole("link", { name: "many-40" });
    await link.scrollIntoViewIfNeeded();
    const before = await link.boundingBox();
    await link.click();
    await page.getByRole("heading", { name: "many-40" }).waitFor();
    await page.goBack();
    await eventually(async () => (await readFocus(page)) === "many-40");
    expect(await link.boundingBox()).toEqual(before);
  });

  it("puts an old handle first when it settles after 50 newer ones", async () => {
    const old = await put("settling", "old");
    for (const name of many) await server.signal(await put("settling", name));
    const page = await visit(server, "#/?project=settling");
    await sees(region(page, "Pending"), "old");
    await server.signal(old, { status: "FAILURE" });
    await seesHandles(page, ["old", ...many.slice(4).reverse()]);
  });

  it.each([
    ["pointer", (page: Page) => row(page, "b").hover(), (page: Page) => page.mouse.move(0, 0)],
    [
      "focus",
      (page: Page) => page.getByRole("link", { name: "a", exact: true }).press("Tab"),
      (page: Page) => page.getByLabel("Label", { exact: true }).focus(),
    ],
  ])("moves no row under the %s, and catches up when that leaves", async (project, enter, leave) => {
    const a = await put(project, "a");
    await put(project, "b");
    const page = await visit(server, `#/?project=${project}`);
    await seesHandles(page, ["a", "b"]);
    await enter(page);
    const before = await row(page, "b").boundingBox();
    await put(project, "urgent", { timeout: "10m" });
    await server.signal(a, "{");
    await server.signal(a, { status: "FAILURE", reason: "a long story ".repeat(30) });
    await sees(row(page, "a"), /^Failed$/);
    await sees(page, "Changes wait");
    await seesHandles(page, ["a", "b"]);
    expect(await row(page, "b").boundingBox()).toEqual(before);
    await leave(page);
    await seesHandles(page, ["urgent", "b", "a"]);
  });

  it("leads a newcomer to the form, and offers a read key none", async () => {
    const addKey = async (role: string) =>
      (await server.ok("POST", "/v1/keys", { name: role, role, project: "fresh" })).key;
    const writer = await visit({ url: server.url, adminKey: await addKey("write") });
    const reader = await visit({ url: server.url, adminKey: await addKey("read") });
    const toForm = (page: Page) => page.getByRole("link", { name: "New handle" });
    for (const page of [writer, reader]) await sees(page, "No handles yet");
    expect([await toForm(writer).getAttribute("href"), await toForm(reader).count()]).toEqual(["#/new", 0]);
    await expectAccessible(writer);
    await put("fresh", "first");
    for (const page of [writer, reader]) await seesHandles(page, ["first"]);
    expect([await toForm(writer).getAttribute("href"), await toForm(reader).count()]).toEqual(["#/new", 0]);
  });

  describe("the choice of a project", () => {
    const openProjects = (page: Page) => page.getByRole("button", { name: /^Project/ }).click();

    it("is from a list that can be searched, and it stays", async () => {
      for (let number = 100; number < 160; number++) await put(`heat.tenant-${number}`, `of-${number}`);
      const page = await visit(server);
      await openProjects(page);
      await sees(page.getByRole("dialog"), /^\d+ more\./);
      await expectAccessible(page);
      await page.keyboard.type("ANT-15");
      await page.getByRole("link", { name: /tenant-100/ }).waitFor({ state: "detached" });
      for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
      await seesHandles(page, ["of-151"]);
      await page.getByRole("link", { name: "Rejections" }).click();
      await page.getByRole("link", { name: "waitcond" }).click();
      await page.reload();
      await seesHandles(page, ["of-151"]);
    });

    it("tells of a typo in the link, and lets a new project be begun", async () => {
      const page = await visit(server, "#/?project=lnog");
      await sees(page, "There is no project “lnog”");
      await expectAccessible(page);
      await button(page, "Choose a project").click();
      await page.keyboard.type("staging");
      const begin = page.getByRole("link", { name: "Begin the project “staging”" });
      expect(await begin.getAttribute("href")).toBe("#/new?project=staging");
      await page.keyboard.press("Enter");
      await sees(page, "There is no project “staging”");
      await put("staging", "first");
      await seesHandles(page, ["first"]);
      await page.getByText("not in use").waitFor({ state: "detached" });
    });
  });
});

describeWith("chromium")("the list of a server that is paused", () => {
  const server = useSpawnedServer();

  it("marks its rows as old when another tab is chosen, also one that was seen before", async () => {
    await server.create({ name: "waiting" });
    await server.signal(await server.create({ name: "done" }));
    const page = await visit(server, "#/?state=pending");
    const choose = (state: RegExp) => page.getByRole("link", { name: state }).click();
    const old = page.locator("[aria-busy=true]");
    await seesHandles(page, ["waiting"]);
    await choose(/^All/);
    await seesHandles(page, ["waiting", "done"]);
    process.kill(server.pid(), "SIGSTOP");
    try {
      await choose(/^Pending/);
      await seesHandles(page, ["waiting"]);
      await sees(old, "Loading…");
      await choose(/^Succeeded/);
      await sees(old, "Loading…");
    } finally {
      process.kill(server.pid(), "SIGCONT");
    }
    await seesHandles(page, ["done"]);
    expect(await old.count()).toBe(0);
  });
});
