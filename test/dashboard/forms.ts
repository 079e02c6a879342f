// What the tests of the dashboard's forms share.
import type { Locator, Page } from "playwright-core";
import { eventually, run } from "../support/processes.js";
import { bin, type Server } from "../support/server.js";
import { copied, region } from "./browser.js";

/** Text that a shell or a browser would act on. */
export const AWKWARD = `it's "<b>$(echo x)</b>" \`echo y\` \\ ; & * é`;

export const field = (page: Page, label: string) => page.getByRole("main").getByLabel(label, { exact: true });

export async function fill(page: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
}

/** Waits for the error that a screen reader would give with this field, and gives its text. */
export async function errorAt(page: Page, label: string) {
  const about = await field(page, label).getAttribute("aria-describedby");
  return (await page.locator(`[id="${about}"]`).getByRole("alert").innerText()).trim();
}

export const holds = (page: Page, label: string, value: string) =>
  eventually(async () => (await field(page, label).inputValue()) === value);

/** Copies the command that is on show, and runs it with the real program. It is given a key, and no URL or project. */
export async function runShown(server: Server, page: Page, { within, cwd }: { within?: Locator; cwd?: string } = {}) {
  const box = within ?? region(page, "The same from a shell");
  const text = await copied(page, box);
  const input = `waitcond() { "${process.execPath}" "${bin}" "$@"; }\n${text}\n`;
  const ran = await run("sh", [], { input, cwd, env: { WAITCOND_API_KEY: server.adminKey } });
  if (ran.code !== 0) throw new Error(`${text.slice(0, 1000)}\n${ran.stderr}`);
  return { text, ...ran };
}
