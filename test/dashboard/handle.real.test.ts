import { hostname } from "node:os";
import { machineOf } from "../cli/beat.js";
import { run } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { button, copied, region, sees, visit } from "./browser.js";

const HTML = `<img src=x onerror="document.title='owned'"><script>alert(1)</script><b id="planted">bold</b>`;
const ids = (amount: number) => Array.from({ length: amount }, (_, index) => `node-${index + 1000}`);

describeWith("chromium")("a handle's page", () => {
  const server = useServer();
  const open = ({ name }: { name: string }, options?: object) => visit(server, `#/handles/${name}`, options);

  it("goes from pending to succeeded without a reload", async () => {
    const handle = await server.create({ count: 2 });
    const page = await open(handle, { hurried: true });
    await sees(page.locator(".heading"), "Pending");
    let loads = 0;
    page.on("load", () => loads++);
    await server.signal(handle);
    await sees(region(page, "Reason"), "1 of 2 received");
    await server.signal(handle);
    await sees(page.locator(".heading"), "Succeeded");
    await region(page, "Arrivals").getByRole("img", { name: "2 of 2 successes" }).waitFor();
    expect(loads).toBe(0);
  });

  it("gives a refusal's cause, hint and excerpt", async () => {
    const handle = await server.create();
    const { body } = await server.signal(handle, "{status:SUCCESS}");
    const page = await open(handle);
    for (const place of ["Refused", "Timeline"]) {
      for (const text of ["quotes_stripped", body.detail, body.hint, "{status:SUCCESS}"]) {
        await sees(region(page, place), text);
      }
    }
  });

  it("tells of a read and of a lost machine in the timeline", async () => {
    await server.signal(await server.create({ name: "leader" }), { id: "l1", data: { join: "secret" } });
    const handle = await server.create({ reads: ["leader"], lost_after: 30 });
    const bound = await server.ok("PUT", `/v1/handles/${handle.name}/tokens/w1`);
    await server.readData(bound, "leader?id=l1&field=join");
    const worker = machineOf(server, handle, "w1");
    await worker.stage("joining");
    await worker.beat();
    server.clock.advance(40);
    const timeline = region(await open(handle), "Timeline");
    for (const text of ["w1 read the field join of l1 in leader", "w1 was lost", "in the stage joining"])
      await sees(timeline, text);
  });

  it("shows senders' HTML as text", async () => {
    const handle = await server.create({ labels: { note: HTML } });
    await server.signal(handle, `{${HTML}`);
    await server.signal(handle, { status: "FAILURE", id: "<i>a</i>", reason: HTML, log: HTML, data: "<u>data</u>" });
    const page = await open(handle);
    for (const place of ["Reason", "Machines", "Refused", "Timeline"]) await sees(region(page, place), HTML);
    expect(await page.locator("main :is(img, script, i, u, #planted)").count()).toBe(0);
    for (const other of ["Rejections", "Handles"]) {
      await page.getByRole("link", { name: other, exact: true }).click();
      await sees(page.locator("main > section"), HTML);
      expect(await page.locator("main :is(img, script, i, u, #planted)").count()).toBe(0);
    }
  });

  it("shows a failure's log without colour codes or reordering marks, and its data with every digit", async () => {
    const handle = await server.create();
    const log = JSON.stringify("\u001b[31mred\u001b[0m\r\n\tevil\u202etxt");
    await server.signal(handle, `{"status":"FAILURE","log":${log},"data":12345678901234567890}`);
    const page = await open(handle);
    await sees(region(page, "Timeline").getByRole("button"), "id 1");
    const blocks = region(page, "Machines").locator("pre");
    await blocks.first().waitFor();
    expect(await blocks.allTextContents()).toEqual(["red\n\tevil\\u202etxt", "12345678901234567890"]);
  });

  it("shows where each machine stands, and opens one by keyboard", async () => {
    const handle = await server.create({ expect: ["a", "b", "c", "d", "e"], count: 4, max_failures: 1 });
    await server.signal(handle, { id: "a", status: "SUCCESS" });
    await server.signal(handle, { id: "b", status: "FAILURE", reason: "no disk" });
    await server.signal(handle, { id: "c", status: "PROGRESS", reason: "installing", log: "step 3 of 9" });
    const bound = await server.ok("PUT", `/v1/handles/${handle.name}/tokens/e`);
    await server.signal(bound, { status: "DONE" });
    const page = await open(handle);
    const cells = page.getByRole("toolbar").getByRole("button");
    await cells.first().focus();
    expect(await cells.evaluateAll((all) => all.map((cell) => cell.ariaLabel))).toEqual([
      "a: succeeded",
      "b: failed, no disk",
      "c: in progress, installing",
      "d: missing",
      "e: missing, a signal was refused",
    ]);
    for (const key of ["ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    await sees(page.getByRole("article", { name: "Machine c" }), "step 3 of 9");
  });

  it("still awaits a machine in place of a failure that is tolerated", async () => {
    const handle = await server.create({ count: 2, max_failures: 1 });
    await server.signal(handle);
    await server.signal(handle, { status: "FAILURE" });
    await sees(region(await open(handle), "Machines"), "1 missing");
  });

  it("finds the trouble among more machines than it draws", async () => {
    const expected = ids(1200);
    const handle = await server.create({ expect: expected, count: 1199, max_failures: 1 });
    for (let from = 0; from < 1197; from += 57) {
      await Promise.all(expected.slice(from, from + 57).map((id) => server.signal(handle, { id, status: "SUCCESS" })));
    }
    await server.signal(handle, { id: "node-2197", status: "PROGRESS", reason: "slow" });
    await server.signal(handle, { id: "node-2198", status: "FAILURE", reason: "broken" });
    const page = await open(handle);
    await sees(page, "Showing 400 of 1,200");
    const cells = page.locator(".grid .cell");
    expect(await cells.count()).toBe(400);
    expect(await cells.evaluateAll((all) => all.slice(0, 3).map((cell) => cell.ariaLabel))).toEqual([
      "node-2198: failed, broken",
      "node-2199: missing",
      "node-2197: in progress, slow",
    ]);
    await page.getByLabel("Find a machine").fill("node-2150");
    await page.getByText("Look up the id node-2150").click();
    await sees(page.getByRole("article", { name: "Machine node-2150" }), "Succeeded");
  });

  it("names every missing machine of a large grid in one click", async () => {
    const page = await open(await server.create({ expect: ids(40) }));
    await button(page, "and 33 more").click();
    await sees(page.getByRole("toolbar"), "node-1039");
  });

  it("folds routine events, and pages back to the first", async () => {
    const handle = await server.create({ count: 300 });
    await Promise.all(ids(205).map((id) => server.signal(handle, { id, status: "SUCCESS" })));
    const timeline = region(await open(handle), "Timeline");
    await sees(timeline, "200 succeeded");
    await timeline.getByRole("link", { name: "Next page" }).click();
    await sees(timeline, "Created");
  });

  it("leaves out the refusals from before a reset", async () => {
    const before = await server.create();
    await server.signal(before, "{status:SUCCESS}");
    await server.signal(await server.ok("POST", `/v1/handles/${before.name}/reset`, {}), { status: "DONE" });
    const refused = region(await open(before), "Refused");
    await sees(refused, "invalid_status");
    expect(await refused.getByRole("listitem").count()).toBe(1);
  });

  it("says so when the handle is deleted", async () => {
    const handle = await server.create();
    const page = await open(handle, { hurried: true });
    await sees(page, "0 of 1 received");
    await server.ok("DELETE", `/v1/handles/${handle.name}`);
    await sees(page.getByRole("alert"), `no handle named ${handle.name}`);
    expect(await region(page, "Reason").count()).toBe(0);
  });

  it("offers a read key no action, token, log or excerpt", async () => {
    const handle = await server.create();
    await server.signal(handle, "{secret");
    await server.signal(handle, { status: "FAILURE", reason: "it broke", log: "secret", data: "secret" });
    const { key } = await server.ok("POST", "/v1/keys", { name: "viewer", role: "read" });
    const page = await visit({ ...server, adminKey: key }, `#/handles/${handle.name}`);
    await sees(page.getByRole("article"), "it broke");
    expect(await page.getByRole("main").textContent()).not.toMatch(/secret|Reset|Reopen|Forget|Copy|by hand/);
  });

  it("fits a phone, however long its words are", async () => {
    const long = "x".repeat(200);
    const handle = await server.create({ name: long, labels: { long } });
    await server.signal(handle, `{${long}`);
    await server.signal(handle, { status: "FAILURE", id: long, reason: long, log: long });
    const page = await open(handle, { viewport: { width: 360, height: 740 } });
    for (const [hash, text] of [
      [`#/handles/${long}`, "Timeline"],
      ["#/", "Settled"],
      ["#/rejections", "Refused signals"],
    ]) {
      await page.goto(`${server.url}/${hash}`);
      await sees(page.getByRole("heading"), text);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
    }
  });

  it("keeps the token out of the page until it is asked for", async () => {
    const handle = await server.create();
    const page = await open(handle);
    for (const kind of ["PowerShell", "URL", "curl"]) {
      await button(page, kind).click();
      expect(await page.content()).not.toContain(handle.token);
    }
    await button(page, "Show token").click();
    await sees(page, handle.token);
  });

  for (const [kind, shell, flags] of [
    ["curl", "sh", ["-c"]],
    ["PowerShell", "pwsh", ["-NoProfile", "-Command"]],
  ] as const) {
    describeWith(shell)(`its ${kind} line`, () => {
      it("signals with the host's name when it is copied and run", async () => {
        const handle = await server.create({ strict: true });
        const page = await open(handle);
        await button(page, kind).click();
        await page.getByLabel("Status to send").selectOption("Failure");
        const line = await copied(page, region(page, "Signal from a machine"));
        const env = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
        expect(await run(shell, [...flags, line], { env })).toMatchObject({ code: 0 });
        const { items } = await server.read(handle, "/signals");
        expect(items).toMatchObject([{ id: hostname(), status: "FAILURE", notes: [] }]);
      });
    });
  }
});
