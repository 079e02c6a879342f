// Each page, wide and at a phone's width: axe in light and dark, and a walk with the Tab key.
import { join } from "node:path";
import type { Page } from "playwright-core";
import { scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { button, expectAccessible, newPage, sees, visit, WIDTHS } from "./browser.js";
import { findTabFaults } from "./keyboard.js";
import { playStuckBoot } from "./stuck-boot.js";

/** Each route of pages.tsx, and texts that show that all its parts have loaded. */
const PAGES = [
  ["#/", ["web-fleet", "not needed"]],
  ["#/rejections", ["quotes_stripped"]],
  ["#/handles/web-fleet", ["Waiting for cache lock", "quotes_stripped", "200 machines", "Show token"]],
  ["#/handles/web-fleet/machines/web-137", ["Waiting for cache lock", "usually"]],
  ["#/handles/web-fleet/settings", ["Save changes"]],
  ["#/handles/web-fleet/userdata", ["Use a sample script"]],
  ["#/new", ["Create handle"]],
  ["#/keys", ["For default"]],
  ["#/webhooks", ["alerts"]],
  ["#/webhooks/alerts", ["ENOENT"]],
  ["#/nowhere", ["There is no such page."]],
] as const;

async function expectUsable(page: Page) {
  await page.locator(".loading").first().waitFor({ state: "detached" });
  for (const summary of await page.locator("details.folded > summary").all()) await summary.press("Enter");
  await expectAccessible(page);
  for (const width of WIDTHS) {
    await page.setViewportSize({ width, height: 800 });
    expect({ width, faults: await findTabFaults(page) }).toEqual({ width, faults: [] });
  }
}

describeWith("chromium")("every page of the dashboard", () => {
  const server = useServer();

  beforeAll(async () => {
    await server.ok("POST", "/v1/keys", { name: "ci", role: "write" });
    await playStuckBoot(server);
    const socket_path = join(scratchFolder(), "nobody.sock");
    await server.ok("PUT", "/v1/webhooks/alerts", { url: "http://127.0.0.1/", socket_path });
    await server.create({ name: "old" });
    await server.ok("POST", "/v1/handles/old/cancel", { reason: "not needed" });
  }, 120_000);

  it.each(PAGES)(
    "passes axe and the Tab key at %s",
    async (hash, texts) => {
      const page = await visit(server, hash);
      for (const text of texts) await sees(page, text);
      await expectUsable(page);
    },
    180_000,
  );

  it("passes them at the sign-in", async () => {
    const page = await newPage();
    await page.goto(server.url);
    await sees(page, "Remember me");
    await expectUsable(page);
  });

  it.each([
    ["Delete ci", "This cannot be undone."],
    ["Project default", "2 handles"],
  ])("passes them in the dialog of %s", async (opener, text) => {
    const page = await visit(server, "#/keys");
    await button(page, opener).press("Enter");
    await sees(page.getByRole("dialog"), text);
    await expectUsable(page);
  });
});

describeWith("chromium")("the walk with the Tab key", () => {
  it.each([
    ["Not reached", `<button tabindex="-1">b</button>`],
    ["Not reached", `<span style="cursor: pointer">b</span>`],
    ["No focus ring", `<button style="outline: none">b</button>`],
    ["Out of sight", `<button style="position: fixed; top: -99px">b</button>`],
    ["Focus ring cut off", `<p style="display: grid; overflow: hidden"><button>b</button></p>`],
    ["Trapped", `<button onkeydown="return false">b</button>`],
  ])("says %s of %s", async (fault, markup) => {
    const page = await newPage();
    await page.setContent(`<style>:focus { outline: 2px solid }</style><button>a</button>${markup}`);
    expect(await findTabFaults(page)).toEqual([expect.stringMatching(`^${fault}: .*>b<`)]);
  });
});
