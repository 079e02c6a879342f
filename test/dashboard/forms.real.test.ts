import { settingRows } from "../../src/handles/settings/table.js";
import { describeWith } from "../support/programs.js";
import { startServer, useServer } from "../support/server.js";
import { button, expectAccessible, region, sees, visit } from "./browser.js";
import { AWKWARD, errorAt, field, fill, holds, runShown } from "./forms.js";

const settingsOf = (handle) => Object.fromEntries(settingRows.map(([name]) => [name, handle[name]]));

describeWith("chromium")("the dashboard's forms for handles", () => {
  const server = useServer();
  const openSettings = ({ name }: { name: string }) => visit(server, `#/handles/${name}/settings`);

  it("creates a handle with every setting, as its command does, in the project on show", async () => {
    const page = await visit(server, "#/new?project=staging");
    await page.getByText("More settings").click();
    await fill(page, {
      Name: " by-command ",
      Count: "2",
      Timeout: " 1H 30m",
      "Expected ids": ` web-1,web-2 ,\r\n\r\n${AWKWARD}\r\n-x\t007\n`,
      "Failures tolerated": "1",
      "Idle timeout": "90.5",
      "Lost after": "PT5M",
      Reads: "db  cache",
      Keep: "Forever",
      Labels: `env=prod, team = ops\nnote=${AWKWARD}, and more\nred=\u001b[31m\u202ex`,
    });
    await field(page, "Start").selectOption("manual");
    await field(page, "Strict").check();
    await field(page, "Fail on malformed").check();
    await sees(page, "5 listed.");
    await expectAccessible(page);
    // A terminal would act on a control code that was pasted.
    expect((await runShown(server, page)).text).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);

    await field(page, "Name").fill("by-form");
    await field(page, "Name").press("Enter");
    await sees(page, "The clock is held, so take your time.");
    expect(page.url()).toBe(`${server.url}/#/handles/by-form/userdata?project=staging`);
    for (const name of ["by-form", "by-command"]) {
      expect(settingsOf(await server.read({ name, project: "staging" }))).toEqual({
        count: 2,
        timeout: 5400,
        start: "manual",
        expect: ["web-1", "web-2", AWKWARD, "-x", "007"],
        max_failures: 1,
        idle_timeout: 90.5,
        lost_after: 300,
        reads: ["db", "cache"],
        strict: true,
        fail_on_malformed: true,
        keep: "forever",
        labels: { env: "prod", team: "ops", note: `${AWKWARD}, and more`, red: "\u001b[31m\u202ex" },
      });
    }
  });

  it("gives a command for more ids than one argument can hold", async () => {
    const ids = Array.from({ length: 10_000 }, (_, at) => `a-long-host-name-${at}`);
    const page = await visit(server, "#/new");
    await field(page, "Name").fill("many");
    await field(page, "Expected ids").evaluate((box: HTMLTextAreaElement, text) => {
      box.value = text;
      box.dispatchEvent(new Event("input", { bubbles: true }));
    }, ids.join("\r\n"));
    await sees(page, "10,000 listed.");
    await runShown(server, page);
    expect((await server.read({ name: "many" })).expect).toEqual(ids);
  });

  it("puts each error by its field, in the form's words, and loses nothing", async () => {
    await server.create({ name: "taken" });
    const page = await visit(server, "#/new");
    const create = () => button(page, "Create handle").click();
    await page.getByText("More settings").click();
    await fill(page, { Name: "<b>no</b>", "Expected ids": "<i>a</i>, <I>A</I>", "Idle timeout": "soon" });
    await page.getByText("More settings").click();
    await create();
    expect(await errorAt(page, "Name")).toMatch(/^Name must be 1 to 200 of /);
    expect(await errorAt(page, "Expected ids")).toMatch(/^Expected ids lists "<I>A<\/I>" twice/);
    await sees(page, /^Idle timeout must be 1 second to 7 days/);
    await field(page, "Name").and(page.locator(":focus")).waitFor();
    await expectAccessible(page);

    await fill(page, { Name: "taken", "Expected ids": "a, b", "Idle timeout": "", Count: "3", Labels: "prod" });
    await create();
    expect(await errorAt(page, "Labels")).toBe('Write "prod" as key=value.');
    await fill(page, { Labels: "" });
    await create();
    expect(await errorAt(page, "Count")).toMatch(/^Count is 3, but there are only 2 expected ids/);
    await fill(page, { Count: "" });
    await create();
    await page.getByRole("link", { name: "Open taken" }).click();
    expect(page.url()).toBe(`${server.url}/#/handles/taken`);
    expect((await server.read({ name: "taken" })).expect).toBeNull();
  });

  it("keeps the form while the server is down, and sends it afterwards", async () => {
    const own = await startServer();
    const page = await visit(own, "#/new");
    await fill(page, { Count: "4" });
    await own.stop();
    await button(page, "Create handle").click();
    await sees(page.getByRole("form"), "The server cannot be reached");
    await own.launch();
    await button(page, "Create handle").click();
    await sees(region(page, "Clock"), /The clock is running: .* left, with 0 of 4 received/);
  });

  it("sends only what was changed, and follows the handle in the other fields", async () => {
    const labels = { odd: "a,b=c\n", old: "1" };
    const handle = await server.create({ timeout: 3661, expect: ["a,b", 'say "hi"'], labels });
    const page = await openSettings(handle);
    await page.getByText("More settings").click();
    await button(page, "Save changes").click();
    await sees(page, "Nothing was changed");
    await holds(page, "Timeout", "3661");
    await fill(page, { Timeout: "2h", Labels: (await field(page, "Labels").inputValue()).replace("old=1", "new=2") });

    await server.ok("PATCH", `/v1/handles/${handle.name}`, {
      timeout: 60,
      max_failures: 1,
      add_labels: { theirs: "3" },
    });
    await holds(page, "Failures tolerated", "1");
    await sees(page, 'While you were editing, this changed to "1m".');
    expect(await field(page, "Timeout").inputValue()).toBe("2h");
    await expectAccessible(page);

    const sent = page.waitForRequest((request) => request.method() === "PATCH");
    await button(page, "Save changes").click();
    expect((await sent).postDataJSON()).toEqual({ timeout: 7200, add_labels: { new: "2" }, remove_labels: ["old"] });
    await sees(page, "Saved.");
    expect((await server.read(handle)).labels).toEqual({ odd: "a,b=c\n", theirs: "3", new: "2" });
  });

  it("shows a command that changes a handle as the form does", async () => {
    const settings = {
      count: 1,
      expect: ["a,b"],
      strict: true,
      idle_timeout: 60,
      keep: 99,
      labels: { [AWKWARD]: "1" },
    };
    const handle = await server.create(settings);
    const page = await openSettings(handle);
    await page.getByText("More settings").click();
    await fill(page, { Count: "", "Idle timeout": "", Keep: "", Labels: "-a=b" });
    await fill(page, { "Expected ids": `${await field(page, "Expected ids").inputValue()}\n${AWKWARD}` });
    await field(page, "Strict").uncheck();
    await runShown(server, page);
    const byCommand = settingsOf(await server.read(handle));
    expect(byCommand).toMatchObject({ count: 2, expect: ["a,b", AWKWARD], strict: false, idle_timeout: null });

    await holds(page, "Failures tolerated", "0");
    await server.ok("PUT", `/v1/handles/${handle.name}`, { ...settings, max_failures: 1 });
    await holds(page, "Failures tolerated", "1");
    await button(page, "Save changes").click();
    await sees(page, "Saved.");
    expect(settingsOf(await server.read(handle))).toEqual({ ...byCommand, max_failures: 1 });
  });

  it("asks before a change that forgets machines or reopens the handle", async () => {
    const handle = await server.create({ count: 2 });
    for (const id of ["a", "<b>b</b>"]) await server.signal(handle, { status: "SUCCESS", id });
    const page = await openSettings(handle);
    const dialog = page.getByRole("dialog");
    await fill(page, { "Expected ids": "A, c", Timeout: "never" });
    await button(page, "Save changes").click();
    expect(await errorAt(page, "Timeout")).toMatch(/^Timeout must be /);
    await fill(page, { Timeout: "30m" });
    await button(page, "Save changes").click();
    await sees(dialog, /This forgets <b>b<\/b>, with any result.* it reopens/);
    await button(dialog, "Back").click();
    expect(await server.read(handle)).toMatchObject({ state: "succeeded", expect: null });

    await button(page, "Save changes").click();
    await button(dialog, "Save anyway").click();
    await sees(page, "Saved. It is now pending.");
    expect(await server.read(handle)).toMatchObject({ state: "pending", missing: ["c"] });
  });

  it("keeps a count that was typed while the ids grow, and asks before it ends the wait", async () => {
    const handle = await server.create({ expect: ["a", "b"] });
    await server.signal(handle, { status: "SUCCESS", id: "a" });
    const page = await openSettings(handle);
    await fill(page, { "Expected ids": "a, b, c" });
    await sees(page, "Unless a count was ever given, it will follow the ids.");
    await fill(page, { Count: "2" });
    await button(page, "Save changes").click();
    await sees(page, "has 1 of the 2 that it needs.");
    await fill(page, { Count: "1" });
    await button(page, "Save changes").click();
    await sees(page.getByRole("dialog"), "the wait ends at once");
  });

  it("deletes a handle after asking, and says so when there is none", async () => {
    const handle = await server.create();
    const page = await openSettings(handle);
    await button(page, "Delete handle").click();
    await expectAccessible(page);
    await button(page.getByRole("dialog"), "Delete").click();
    await sees(page, `Deleted the handle ${handle.name}.`);
    expect(page.url()).toBe(`${server.url}/#/`);
    await page.goto(`${server.url}/#/handles/${handle.name}/settings`);
    await sees(page, `has no handle named ${handle.name}`);
  });

  it.each([
    ["read", ["new", "handles/any/settings", "handles/any/userdata", "keys", "webhooks/any"]],
    ["write", ["keys", "webhooks", "webhooks/any"]],
  ])("gives a %s key a plain message for what it may not do", async (role, paths) => {
    const { key } = await server.ok("POST", "/v1/keys", { name: role, role });
    const page = await visit({ url: server.url, adminKey: key }, "#/nowhere");
    for (const path of paths) {
      await sees(page, "There is no such page.");
      await page.goto(`${server.url}/#/${path}`);
      await sees(page, `and yours is a ${role} key.`);
      expect(await page.locator("main :is(form, button)").count()).toBe(0);
      await page.goto(`${server.url}/#/nowhere`);
    }
  });
});
