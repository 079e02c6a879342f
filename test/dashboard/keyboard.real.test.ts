// Each page's main job, done with the keyboard alone. The userdata's and the list's own tests do theirs that way.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { eventually, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { button, link, newPage, region, sees, seesHandles } from "./browser.js";
import { field } from "./forms.js";
import { findTabFaults, getsFocus, pressAt, typeAt } from "./keyboard.js";

describeWith("chromium")("the dashboard, by keyboard alone", () => {
  const server = useServer();

  async function open(hash: string) {
    const page = await newPage();
    await page.goto(`${server.url}/${hash}`);
    await typeAt(page.getByLabel("API key"), `${server.adminKey}\n`);
    return page;
  }

  const told = (page: Page, text: string) => sees(page.locator(".toast"), text);
  const confirm = (page: Page, label: string) => pressAt(button(page.getByRole("dialog"), label));

  it("acts on a handle, and has the focus back after each dialog", async () => {
    const handle = await server.create({ count: 2 });
    const page = await open(`#/handles/${handle.name}`);
    for (const label of ["Extend", "Signal by hand", "Cancel", "Reset"]) {
      await pressAt(button(page, label));
      await page.locator("dialog :focus").waitFor();
      expect(await findTabFaults(page)).toEqual([]);
      await page.keyboard.press("Escape");
      await getsFocus(button(page, label));
    }

    await pressAt(button(page, "Signal by hand"));
    await typeAt(page.getByLabel("Machine id"), "a\n");
    await told(page, "The signal counted.");
    await getsFocus(button(page, "Signal by hand"));

    // These two buttons go with the state that they were for.
    await pressAt(button(page, "Cancel"));
    await typeAt(page.getByLabel("Reason (optional)"), "not today\n");
    await getsFocus(page.getByRole("main"));
    expect(await server.read(handle)).toMatchObject({ state: "cancelled", received: 1 });
    await pressAt(button(page, "Reopen"));
    await confirm(page, "Reopen");
    await getsFocus(page.getByRole("main"));

    await pressAt(button(page, "Reset"));
    await pressAt(page.getByLabel("Keep the token"), "Space");
    await confirm(page, "Reset");
    await told(page, "Reset, to generation 2.");
    await getsFocus(button(page, "Reset"));
    expect(await server.read(handle)).toMatchObject({ state: "pending", received: 0, token: handle.token });
    await pressAt(button(page, "Dismiss"));
    await getsFocus(page.getByRole("main"));
  });

  it("searches, follows and downloads a machine's output, and forgets the machine", async () => {
    const handle = await server.create();
    const output = Array.from({ length: 300 }, (_, at) => `line ${at}${at % 100 === 7 ? " needle" : ""}\n`).join("");
    await server.beat(handle, "id=m", output);
    const page = await open(`#/handles/${handle.name}/machines/m`);
    const log = page.getByRole("log");
    await sees(log, "line 299");
    await typeAt(page.getByLabel("Search the output"), "needle");
    await sees(page, "3 of 3");
    await page.keyboard.press("Enter");
    await sees(log.locator(".chosen"), "line 107");
    await pressAt(button(page, "Earlier"));
    await sees(log.locator(".chosen"), "line 7");
    await pressAt(button(page, "Later"));
    await sees(page, "2 of 3");

    await pressAt(button(page, "Follow"), "Space");
    await server.beat(handle, "id=m", "the end\n");
    await sees(log, "the end");
    const [file] = await Promise.all([page.waitForEvent("download"), pressAt(button(page, "Download"))]);
    expect(readFileSync(await file.path(), "utf8")).toContain(`${output}the end\n`);
    await pressAt(log, "Home");
    await sees(log, /^line 0$/);

    await pressAt(button(page, "Forget"));
    await confirm(page, "Forget machine");
    await told(page, "Forgot m.");
    await getsFocus(page.getByRole("main"));
  });

  it("changes a handle's settings, and deletes it", async () => {
    const handle = await server.create();
    const page = await open(`#/handles/${handle.name}/settings`);
    await typeAt(field(page, "Count"), "many");
    await pressAt(button(page, "Save changes"));
    await getsFocus(page.locator(".invalid input"));
    await typeAt(field(page, "Count"), "3");
    await pressAt(page.getByText("More settings"));
    await typeAt(field(page, "Labels"), "env=prod");
    await pressAt(button(page, "Save changes"));
    await told(page, "Saved.");
    await getsFocus(button(page, "Save changes"));
    expect(await server.read(handle)).toMatchObject({ count: 3, labels: { env: "prod" } });

    await pressAt(button(page, "Delete handle"));
    await confirm(page, "Delete");
    await told(page, `Deleted the handle ${handle.name}.`);
    await getsFocus(page.getByRole("main"));
  });

  it("chooses a file of userdata, wraps it, and removes it", async () => {
    const page = await open(`#/handles/${(await server.create()).name}/userdata`);
    const choosing = page.waitForEvent("filechooser");
    await pressAt(page.getByLabel("Choose a file"), "Space");
    await (await choosing).setFiles({ name: "boot.sh", mimeType: "text/plain", buffer: Buffer.from("#!/bin/sh\n") });
    await sees(page, "A script.");
    await pressAt(button(page, "Wrap"));
    await getsFocus(button(page, "Download"));
    expect(await findTabFaults(page)).toEqual([]);
    await pressAt(button(page, "Remove"));
    await getsFocus(page.getByLabel("Choose a file"));
    expect(await field(page, "Your userdata").inputValue()).toBe("");
  });

  it("makes a key, copies it, and deletes it", async () => {
    const page = await open("#/keys");
    await page.context().grantPermissions(["clipboard-read"]);
    await typeAt(field(page, "Name"), "ci");
    await pressAt(field(page, "Role"), "r");
    await pressAt(button(page, "Create key"));
    await getsFocus(button(region(page, "The new key ci"), "Copy"));
    await page.keyboard.press("Enter");
    const key = await eventually(() => page.evaluate(() => navigator.clipboard.readText()));
    await sees(region(page, "The new key ci"), key);
    await pressAt(button(page, "I have saved it"));
    await getsFocus(page.getByRole("main"));
    expect((await server.ok("GET", "/v1/keys")).items).toMatchObject([{ name: "ci", role: "read" }]);

    await pressAt(button(page, "Delete ci"));
    await confirm(page, "Delete");
    await sees(page, "No keys yet");
    await getsFocus(page.getByRole("main"));
  });

  it("adds a webhook, tests it, narrows its deliveries, and deletes it", async () => {
    const page = await open("#/webhooks?project=hooked");
    await typeAt(field(page, "Name"), "alerts");
    await typeAt(field(page, "URL"), "http://127.0.0.1/");
    await pressAt(field(page, "machine.lost"), "Space");
    await pressAt(page.getByText("More settings"));
    await typeAt(field(page, "Socket path"), `${join(scratchFolder(), "nobody.sock")}\n`);
    await pressAt(button(page, "Send a test"));
    await sees(region(page, "Test"), "Not delivered.");
    await getsFocus(button(page, "Send a test"));

    await server.signal(await server.ok("PUT", "/v1/handles/web?project=hooked", {}));
    await sees(region(page, "Deliveries"), "ENOENT");
    await pressAt(link(page, "Delivered"));
    await sees(page, "No delivery is delivered.");
    await getsFocus(link(page, "Delivered"));
    const { secret, events } = await server.ok("GET", "/v1/webhooks/alerts?project=hooked");
    expect(events).not.toContain("machine.lost");
    await pressAt(button(page, "Show secret"));
    await sees(page, secret);

    await pressAt(button(page, "Delete webhook"));
    await confirm(page, "Delete");
    await sees(page, "No webhooks yet.");
    await getsFocus(page.getByRole("main"));
  });

  it("narrows the rejections, and goes from one to its handle", async () => {
    for (const name of ["db", "web"])
      await server.signal(await server.ok("PUT", `/v1/handles/${name}?project=refusing`, {}), "{status:SUCCESS}");
    const page = await open("#/rejections?project=refusing");
    await pressAt(link(page, "Hour"));
    await sees(region(page, "Refused signals"), /^db$/);
    await getsFocus(link(page, "Hour"));
    await typeAt(field(page, "Handle"), "we");
    await page.waitForURL(/since=1h&name=we$/);
    await link(page, "db").waitFor({ state: "detached" });
    await pressAt(link(page, "web"));
    await page.getByRole("heading", { name: "web", exact: true }).waitFor();
    await getsFocus(page.getByRole("main"));
  });

  it("switches the project and the theme, and signs out", async () => {
    await server.ok("PUT", "/v1/handles/theirs?project=other", {});
    const page = await open("#/");
    const opener = page.getByRole("button", { name: /^Project/ });
    await pressAt(opener);
    await getsFocus(page.getByLabel("Find a project"));
    await page.keyboard.press("Escape");
    await getsFocus(opener);
    await page.getByRole("dialog", { includeHidden: true }).waitFor({ state: "detached" });
    await page.keyboard.press("Enter");
    await pressAt(page.getByRole("dialog").getByRole("link", { name: /^other/ }));
    await seesHandles(page, ["theirs"]);
    await getsFocus(page.getByRole("main"));

    await pressAt(button(page, "Switch between light and dark"));
    expect(await page.evaluate(() => getComputedStyle(document.body).colorScheme)).toBe("dark");
    await pressAt(button(page, "Sign out"));
    await getsFocus(page.getByLabel("API key"));
  });
});
