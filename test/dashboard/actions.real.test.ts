import type { Page } from "playwright-core";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { button, copied, expectAccessible, link, region, sees, visit } from "./browser.js";

/** Opens an action's dialog, fills it in, confirms it, and waits to be told `outcome`. */
async function act(page: Page, action: string, outcome: string | RegExp, fields: Record<string, string> = {}) {
  await button(page, action).click();
  const dialog = page.getByRole("dialog");
  for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label).fill(value);
  await dialog.getByRole("button").last().click();
  await sees(page.getByRole("status").or(dialog.getByRole("alert")), outcome);
}

/** Keeps these requests from the server until the function that it gives is called. */
async function holdBack(page: Page, url: string | RegExp) {
  let release: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(url, (route) => released.then(() => route.continue()));
  return release;
}

describeWith("chromium")("the dashboard's actions", () => {
  const server = useServer();
  const open = ({ name }: { name: string }, query = "") => visit(server, `#/handles/${name}${query}`);
  const gainedSeconds = async (before: { name: string; deadline: string }) =>
    (Date.parse((await server.read(before)).deadline) - Date.parse(before.deadline)) / 1000;

  it("extends the deadline by the time given", async () => {
    const handle = await server.create({ timeout: "10m" });
    const page = await open(handle);
    await act(page, "Extend", "Extended", { "Extra time": " 1H " });
    await sees(region(page, "Timeline"), "Extended by 1h");
    expect([await gainedSeconds(handle), (await server.read(handle)).timeout]).toEqual([3600, 600]);
  });

  it("extends a deadline that the idle timeout sets", async () => {
    const created = await server.create({ count: 2, timeout: "1d", idle_timeout: "10m" });
    await server.signal(created);
    const handle = await server.read(created);
    await act(await open(handle), "Extend", "Extended", { "Extra time": "1h" });
    expect(await gainedSeconds(handle)).toBe(3600);
    expect(await server.read(handle)).toMatchObject({ timeout: 86_400, idle_timeout: 600 });
  });

  it("keeps what was typed when an action is refused", async () => {
    const page = await open(await server.create({ expect: ["a"] }));
    await act(page, "Signal by hand", "is not one that this handle expects", { "Machine id": "b" });
    expect(await page.getByLabel("Machine id").inputValue()).toBe("b");
    await page.keyboard.press("Escape");
    await act(page, "Extend", "Give a time such as", { "Extra time": "soon" });
  });

  it.each([
    ["#/handles/NAME/settings", "Save changes", "Nothing was changed", 20_000],
    ["#/new", "Copy", "Copied", 2000],
  ])("at %s shows a repeated message for its whole time", async (hash, label, message, shownMs) => {
    const { name } = await server.create();
    const page = await visit(server, hash.replace("NAME", name));
    const control = await button(page, label).elementHandle();
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 60_000);
    for (let round = 0; round < 2; round++) {
      await control.click();
      await sees(page, message);
      await page.clock.runFor(shownMs * 0.75);
    }
    expect(await page.getByText(message).count()).toBe(1);
    await page.clock.runFor(shownMs * 0.5);
    await page.getByText(message).waitFor({ state: "detached" });
  });

  it("starts a held clock", async () => {
    const handle = await server.create({ start: "manual" });
    const page = await open(handle);
    await act(page, "Start", "now pending");
    await sees(page.getByRole("timer"), "left");
  });

  it("signals for a missing machine", async () => {
    const handle = await server.create({ expect: ["a"] });
    await act(await open(handle, "?machine=a"), "Signal for it", "The signal counted", { Reason: "checked by eye" });
    const { items } = await server.read(handle, "/signals");
    expect(items).toMatchObject([{ id: "a", status: "SUCCESS", reason: "checked by eye" }]);
  });

  it("cancels, says that a later signal did not count, and counts it on reopening", async () => {
    const handle = await server.create();
    const page = await open(handle);
    await act(page, "Cancel", "Cancelled: wrong image", { Reason: "wrong image" });
    await sees(region(page, "Timeline"), "Cancelled: wrong image");
    expect(await page.getByRole("main").textContent()).not.toMatch(/Cancelled:? ?Cancelled/i);
    await act(page, "Signal by hand", "did not count");
    await act(page, "Reopen", "now succeeded");
  });

  it("says that a handle fails again until its failed machine is forgotten", async () => {
    const handle = await server.create();
    await server.signal(handle, { status: "FAILURE", id: "rack/1 #2?" });
    const page = await open(handle);
    await act(page, "Reopen", "now failed");
    await link(page, "rack/1 #2?").first().click();
    await act(page, "Forget", "Forgot rack/1 #2?");
    await page.goBack();
    await sees(region(page, "Reason"), /Verdict at .*rack\/1 #2\? failed/);
    await act(page, "Reopen now", "now pending");
  });

  it("tells a late signal's tally from the verdict's, and offers to reopen", async () => {
    const handle = await server.create({ count: 2, timeout: 60 });
    await server.signal(handle);
    server.clock.advance(61);
    await server.signal(handle);
    const page = await open(handle);
    for (const text of ["Now 2 of 2 received", /Verdict at .*: 1 of 2 received/, "succeed at once"])
      await sees(region(page, "Reason"), text);
    await expectAccessible(page);
    await act(page, "Reopen now", "now succeeded");
  });

  it("says that a reset did nothing when someone else has reset first", async () => {
    const handle = await server.create();
    const page = await open(handle);
    await button(page, "Reset").click();
    await expectAccessible(page);
    await server.ok("POST", `/v1/handles/${handle.name}/reset`, {});
    await button(page.getByRole("dialog"), "Reset").click();
    await sees(page.getByRole("status"), "Nothing was done");
    expect((await server.read(handle)).generation).toBe(2);
  });

  it("replaces the suggested time with what is typed", async () => {
    const handle = await server.create();
    const page = await open(handle);
    await button(page, "Extend").press("Enter");
    await page.getByRole("dialog").waitFor();
    await page.keyboard.type("1h\n");
    await sees(page.getByRole("status"), "Extended by 1h.");
  });

  it("forgets no result that came after the question", async () => {
    const handle = await server.create();
    await server.signal(handle, { id: "m", status: "FAILURE" });
    const page = await open(handle, "?machine=m");
    await button(page, "Forget").click();
    await server.signal(await server.ok("POST", `/v1/handles/${handle.name}/reset`, {}), {
      id: "m",
      status: "SUCCESS",
    });
    await button(page, "Forget machine").click();
    await sees(page.getByRole("status"), "Nothing was done");
    expect((await server.read(handle)).state).toBe("succeeded");
  });

  it("tells of an action that fails after its dialog was closed", async () => {
    const page = await open(await server.create({ expect: ["a"] }));
    const release = await holdBack(page, "**/signals");
    await button(page, "Signal by hand").click();
    await page.getByLabel("Machine id").fill("b");
    await button(page, "Send signal").click();
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    release();
    await sees(page.getByRole("alert"), /Signal by hand failed.*not one that this handle expects/);
  });

  it("offers no revoked token after a reset, however slow the link", async () => {
    const handle = await server.create();
    const page = await open(handle);
    const lines = region(page, "Signal from a machine");
    await lines.waitFor();
    const release = await holdBack(page, /\/(token|fleet)\b/);
    await act(page, "Reset", "generation 2");
    expect(await lines.count()).toBe(0);
    release();
    await sees(region(page, "Settings"), /Generation2/);
    expect(await copied(page, lines)).toContain((await server.read(handle)).token);
  });

  it("resets only once confirmed, with a new token", async () => {
    const handle = await server.create();
    const page = await open(handle);
    await button(page, "Reset").click();
    await button(page, "Back").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await act(page, "Reset", "generation 2");
    expect((await server.read(handle)).token).not.toBe(handle.token);
  });
});
