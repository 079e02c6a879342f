import type { Page } from "playwright-core";
import { ask, handlePath } from "../support/api.js";
import { eventually } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startServer, useServer } from "../support/server.js";
import { expectAccessible, link, newPage, region, sees, signIn, visit } from "./browser.js";
import { getsFocus } from "./keyboard.js";

const BAD = "{status:SUCCESS}";
const MARKUP = "<img src=x onerror=alert(1)>";

const entries = (page: Page) => region(page, "Refused signals").getByRole("listitem");
const listNames = (page: Page) => entries(page).locator(".name").allTextContents();

async function seesNames(page: Page, names: string[]) {
  await eventually(async () => (await listNames(page)).join() === names.join()).catch(() => undefined);
  expect(await listNames(page)).toEqual(names);
}

describeWith("chromium")("the rejections page", () => {
  const server = useServer();
  const ALL = ["gone", "prod / minions/0/handle", "web-2", "web", "web"];

  beforeAll(async () => {
    const web = await server.create({ name: "web", expect: ["a", MARKUP] });
    for (const id of ["a", "a", MARKUP])
      await server.signal(await server.ok("PUT", handlePath(web, `/tokens/${encodeURIComponent(id)}`)), BAD);
    await server.signal(await server.create({ name: "web-2" }), { status: MARKUP });
    const heat = await server.create({ labels: { heat_stack: "prod", heat_path: "minions/0/handle" } });
    await server.signal(heat, `{"data":"${"lorem ".repeat(1088)}xx\u001b[31m${"ipsum ".repeat(500)}"}`);
    await ask((await server.create({ name: "gone" })).endpoint, { method: "POST" });
    await server.ok("DELETE", "/v1/handles/gone");
  });

  it("names each refusal's handle and machine, as text, and links to those that exist", async () => {
    const page = await visit(server, "#/rejections");
    await seesNames(page, ALL);
    await sees(entries(page).nth(0), "deleted");
    expect(await link(page, "gone").count()).toBe(0);
    await sees(entries(page).nth(4), "2 times");
    await sees(entries(page).nth(3), MARKUP);
    expect(await page.locator("main img").count()).toBe(0);
    await expectAccessible(page);
    await entries(page).nth(4).locator(".machine-link").click();
    expect(page.url()).toMatch(/#\/handles\/web\/machines\/a$/);
  });

  it("opens a long body at its error, and marks both cuts", async () => {
    const page = await visit(server, "#/rejections?code=raw_control");
    for (const text of ["position 6539", "cut before here", "cut after here"]) await sees(page, text);
    expect(await page.locator("mark").textContent()).toBe("\\u001b");
    const [mark, block] = [await page.locator("mark").boundingBox(), await page.locator(".excerpt pre").boundingBox()];
    expect(mark.y).toBeGreaterThan(block.y);
    expect(mark.y + mark.height).toBeLessThan(block.y + block.height);
  });

  it("shows a read key no body", async () => {
    const { key } = await server.ok("POST", "/v1/keys", { name: "reader", role: "read" });
    const page = await newPage();
    await page.goto(`${server.url}/#/rejections`);
    await signIn(page, key);
    await seesNames(page, ALL);
    expect(await page.locator(".excerpt").count()).toBe(0);
  });

  it("matches the beginning of a name, a code or a cause", async () => {
    const page = await visit(server, "#/rejections");
    await page.getByRole("searchbox", { name: "Handle" }).fill("WE");
    await seesNames(page, ["web-2", "web", "web"]);
    for (const [typed, names] of [
      ["Invalid status", ["web-2"]],
      ["quotes_stripped", ["web", "web"]],
      ["invalid", ["web-2", "web", "web"]],
    ] as const) {
      await page.getByLabel("Code or cause").fill(typed);
      await seesNames(page, [...names]);
    }
    await page.getByLabel("Code or cause").fill("zzz");
    await sees(page, "No rejection matches");
    await link(page, "Clear the filters.").click();
    await seesNames(page, ALL);
  });

  it("takes a link's handle as a whole name, and its machine", async () => {
    const page = await visit(server, "#/rejections?handle=web&id=A&code=invalid_json&since=2h");
    await seesNames(page, ["web"]);
    await sees(page, "since 2h");
    await expectAccessible(page);
    await link(page, "Remove the filter: machine A").click();
    await seesNames(page, ["web", "web"]);
    await page.goto(`${server.url}/#/rejections?handle=web`);
    await page.getByText("since 2h").waitFor({ state: "detached" });
    await seesNames(page, ["web", "web"]);
  });

  it("says plainly what is wrong with a filter", async () => {
    const page = await visit(server, "#/rejections");
    await seesNames(page, ALL);
    for (const [query, message] of [
      ["since=yesterday", "period is not a span"],
      ["name=web*", "name has only letters"],
      ["code=what%3F", "A code or a cause has only"],
      ["handle=a%20b", "name has only letters"],
      ["id=a", "names a machine"],
      ["cursor=x", "later page is damaged"],
    ]) {
      await page.goto(`${server.url}/#/rejections?${query}`);
      await sees(page.getByRole("alert"), message);
    }
    await expectAccessible(page);
  });

  it("takes the old entries away while another filter loads", async () => {
    const page = await visit(server, "#/rejections");
    await seesNames(page, ALL);
    await page.route(/since=1h/, () => undefined);
    await link(page, "Hour").click();
    await sees(page, "Loading…");
    expect(await entries(page).count()).toBe(0);
  });

  it("shows new refusals as they come, moves nothing that is in use, and pages by keyboard", async () => {
    const own = await startServer();
    const refuse = async (name: string) => own.signal(await own.create({ name }), BAD);
    const page = await visit(own, "#/rejections");
    await sees(page, "No signal has been refused");
    await page.mouse.move(0, 0);
    await refuse("first");
    await seesNames(page, ["first"]);

    const first = link(page, "first");
    const uses = {
      pointer: [() => first.hover(), () => page.mouse.move(0, 0)],
      focus: [() => page.keyboard.press("Tab").then(() => first.focus()), () => first.blur()],
      selection: [
        () => page.locator(".fine").last().selectText(),
        () => page.evaluate(() => getSelection().removeAllRanges()),
      ],
    };
    for (const [name, [begin, end]] of Object.entries(uses)) {
      const before = await listNames(page);
      await begin();
      await refuse(name);
      await sees(page, "Changes wait");
      expect(await listNames(page)).toEqual(before);
      await end();
      await seesNames(page, [name, ...before]);
    }

    await Promise.all(Array.from({ length: 47 }, (_, index) => refuse(`more-${index}`)));
    await link(page, "Next page").waitFor();
    await page.getByLabel("Code or cause").focus();
    for (const key of ["Tab", "Enter", "Enter"]) await page.keyboard.press(key);
    await seesNames(page, ["first"]);
    await getsFocus(region(page, "Refused signals"));
  });
});
