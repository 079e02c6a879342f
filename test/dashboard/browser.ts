// The built dashboard in real Chromium. A page may reach loopback alone, and a test fails on any error in its console.
import axe from "axe-core";
import { chromium, type Browser, type BrowserContextOptions, type Locator, type Page } from "playwright-core";
import { eventually, onFinish } from "../support/processes.js";
import { findProgram } from "../support/programs.js";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export const WIDTHS = [1280, 375];
const LOOKS = WIDTHS.flatMap((width) => (["light", "dark"] as const).map((colorScheme) => ({ colorScheme, width })));

let launched: Promise<Browser> | undefined;
const pages: Page[] = [];
const faults: string[] = [];

afterEach(async () => {
  for (const page of pages.splice(0)) await page.context().close();
  expect(faults.splice(0)).toEqual([]);
});

export async function newPage(options: BrowserContextOptions = {}) {
  if (launched === undefined) {
    launched = chromium.launch({ executablePath: findProgram("chromium"), args: FLAGS });
    onFinish(async () => (await launched).close());
  }
  const page = await (await (await launched).newContext(options)).newPage();
  pages.push(page);
  page.on("pageerror", (error) => faults.push(String(error)));
  // A breach of the content security policy is reported here too. An answer such as a 401 is no fault.
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      faults.push(message.text());
  });
  return page;
}

export async function signIn(page: Page, key: string) {
  await page.getByLabel("API key").fill(key);
  await page.getByRole("button", { name: "Sign in" }).click();
}

/** Signs in at `hash`, in a browser with nothing stored. */
export async function visit(server: { url: string; adminKey: string }, hash = "", options?: BrowserContextOptions) {
  const page = await newPage(options);
  await page.goto(`${server.url}/${hash}`);
  await signIn(page, server.adminKey);
  return page;
}

export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const link = (within: Page | Locator, name: string) => within.getByRole("link", { name, exact: true });

/** Waits until the text is on show. */
export const sees = (within: Page | Locator, text: string | RegExp) =>
  within.getByText(text).filter({ visible: true }).first().waitFor();

/** Waits until the list shows just these handles, in this order. */
export async function seesHandles(page: Page, names: string[]) {
  const shown = () => page.locator(".handle .name").allTextContents();
  await eventually(async () => (await shown()).join() === names.join()).catch(() => undefined);
  expect(await shown()).toEqual(names);
}

/** Presses a Copy button, and gives what is then on the clipboard. */
export async function copied(page: Page, within: Locator, label = "Copy") {
  await page.context().grantPermissions(["clipboard-read"]);
  await button(within, label).first().click();
  await sees(within, "Copied");
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Checks the page as it stands, wide and at a phone's width, in light and dark: axe finds no serious fault. */
export async function expectAccessible(page: Page) {
  const before = page.viewportSize();
  // This goes by the debugger, so the page's own policy stays in force.
  await page.evaluate(axe.source);
  for (const { colorScheme, width } of LOOKS) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(
      serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${width} ${id}: ${html}`)),
    ).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
  }
  await page.emulateMedia({ colorScheme: null });
  await page.setViewportSize(before);
}
