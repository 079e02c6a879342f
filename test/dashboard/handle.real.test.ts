import { hostname } from "node:os";
import type { Page } from "playwright-core";
import { machineOf } from "../cli/beat.js";
import { eventually, run } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { button, copied, expectAccessible, link, region, sees, visit } from "./browser.js";
import { playStuckBoot } from "./stuck-boot.js";

const HTML = `<img src=x onerror="document.title='owned'"><script>alert(1)</script><b id="planted">bold</b>`;
const PLANTED = "main :is(img, script, i, u, #planted)";
const ids = (amount: number) => Array.from({ length: amount }, (_, index) => `node-${index + 1}`);
const listRows = (page: Page) => page.getByRole("rowheader").allTextContents();

async function seesRows(page: Page, names: string[]) {
  await eventually(async () => (await listRows(page)).join() === names.join()).catch(() => undefined);
  expect(await listRows(page)).toEqual(names);
}

describeWith("chromium")("a stuck boot", () => {
  const server = useServer();
  beforeAll(async () => {
    await playStuckBoot(server);
  });

  it("leads from the list to the machine at fault and its last line in two clicks", async () => {
    const page = await visit(server);
    await link(page, "web-fleet").click();
    const waiting = region(page, "Waiting for");
    const hung = waiting.getByRole("listitem").filter({ hasText: "web-137" });
    for (const text of ["Alive", /In installing packages for 8m.*where others took 4\ds/, "held by process 812"])
      await sees(hung, text);
    const dead = waiting.getByRole("listitem").filter({ hasText: "web-58" });
    for (const text of ["Lost", /Was in starting nginx.*Last heard 7m/, "Out of memory"]) await sees(dead, text);
    await expectAccessible(page);
    await link(hung, "web-137").click();
    await sees(page.getByRole("log"), "held by process 812");
    await sees(region(page, "Stages"), /so far, usually 4\ds/);
    await expectAccessible(page);
  });

  it("tells of equal failures once, and lists them in one click", async () => {
    const page = await visit(server, "#/handles/web-fleet");
    const failed = region(page, "Waiting for").getByRole("listitem").filter({ hasText: "Failed" });
    for (const text of ["12 alike", "exited with 32 in mounting /data", "/dev/vdb does not exist"])
      await sees(failed, text);
    expect(await failed.count()).toBe(1);
    await link(failed, "and 7 more").click();
    await seesRows(
      page,
      Array.from({ length: 12 }, (_, index) => `web-${161 + index}`),
    );
  });

  it("shows where the time went, and who is far slower", async () => {
    const page = await visit(server, "#/handles/web-fleet");
    const stages = region(page, "Stages");
    await sees(stages, /usually 4\ds, longest 8m\S* web-137/);
    const bars = await stages
      .locator(".track > .passed:not(.reach)")
      .evaluateAll((all) => all.map((bar) => bar.getBoundingClientRect().toJSON()));
    expect(bars.map(({ left }) => left)).toEqual(bars.map(({ left }) => left).sort((a, b) => a - b));
    expect(bars[1].width).toBeGreaterThan(2 * bars[0].width);
    await link(stages, "1 far slower than the rest").click();
    await seesRows(page, ["web-137"]);
    await link(stages, "1 lost").click();
    await seesRows(page, ["web-58"]);
  });

  it("counts each state, and marks the missing machine whose signal was refused", async () => {
    const page = await visit(server, "#/handles/web-fleet?state=missing");
    await seesRows(page, ["web-9", "web-71", "web-72"]);
    expect(
      await page.getByRole("navigation", { name: "States of machines" }).getByRole("link").allTextContents(),
    ).toEqual(["All 200", "Failed 12", "Lost 1", "Booting 1", "Missing 3", "Succeeded 183"]);
    await sees(page.getByRole("row", { name: "web-9" }), "refused: quotes_stripped");
  });
});

describeWith("chromium")("a handle's page", () => {
  const server = useServer();
  const open = ({ name }: { name: string }, options?: object) => visit(server, `#/handles/${name}`, options);
  async function signalAll(handle, all: string[], status: string) {
    for (let from = 0; from < all.length; from += 100)
      await Promise.all(all.slice(from, from + 100).map((id) => server.signal(handle, { id, status })));
  }

  it("goes from pending to succeeded without a reload", async () => {
    const handle = await server.create({ count: 2 });
    const page = await open(handle);
    await sees(page, "No machine has reported yet");
    await expectAccessible(page);
    let loads = 0;
    page.on("load", () => loads++);
    await server.signal(handle);
    await sees(region(page, "Reason"), "1 of 2 received");
    await server.signal(handle);
    await sees(page.locator(".heading"), "Succeeded");
    await region(page, "Arrivals").getByRole("img", { name: "2 of 2 successes" }).waitFor();
    expect(loads).toBe(0);
  });

  it("gives a refusal's cause and excerpt", async () => {
    const handle = await server.create();
    const { body } = await server.signal(handle, "{status:SUCCESS}");
    const page = await open(handle);
    for (const place of ["Refused", "Timeline"])
      for (const text of ["quotes_stripped", body.detail, "{status:SUCCESS}"]) await sees(region(page, place), text);
  });

  it("tells of a read, a lost machine and a change in the timeline", async () => {
    await server.signal(await server.create({ name: "leader" }), { id: "l1", data: { join: "secret" } });
    const handle = await server.create({ reads: ["leader"], lost_after: 30 });
    await server.ok("PATCH", `/v1/handles/${handle.name}`, { timeout: "15m" });
    const bound = await server.ok("PUT", `/v1/handles/${handle.name}/tokens/w1`);
    await server.readData(bound, "leader?id=l1&field=join");
    const worker = machineOf(server, handle, "w1");
    await worker.stage("joining");
    await worker.beat();
    server.clock.advance(40);
    const timeline = region(await open(handle), "Timeline");
    for (const text of [
      "w1 read the field join of l1 in leader",
      "w1 was lost",
      "in the stage joining",
      "Changed timeout to 15m",
    ])
      await sees(timeline, text);
  });

  it("shows senders' HTML as text on every page", async () => {
    const handle = await server.create({ labels: { note: HTML }, count: 2 });
    const machine = machineOf(server, handle, "<i>a</i>");
    await machine.stage(HTML);
    await machine.beat(HTML);
    await server.signal(handle, `{${HTML}`);
    await machine.fail({ reason: HTML, log: HTML, data: "<u>data</u>" });
    const page = await open(handle);
    for (const place of ["Reason", "What went wrong", "Stages", "Machines", "Refused", "Timeline"])
      await sees(region(page, place), HTML);
    expect(await page.locator(PLANTED).count()).toBe(0);
    await link(page, "<i>a</i>").first().click();
    for (const place of ["Output", "Stages", "Result", "Signals and events"]) await sees(region(page, place), HTML);
    await sees(region(page, "Result"), "<u>data</u>");
    expect(await page.locator(PLANTED).count()).toBe(0);
    for (const other of ["Rejections", "Handles"]) {
      await link(page, other).click();
      await sees(page.getByRole("main").getByRole("listitem"), HTML);
      expect(await page.locator(PLANTED).count()).toBe(0);
    }
  });

  it("tells failures with one reason apart by their last lines", async () => {
    const handle = await server.create({ count: 9, max_failures: 9 });
    const logs = { a: "[ 9.1] pid 7: disk full", b: "no such host", c: "x\n[10.25] pid 812: disk full\n" };
    for (const [id, log] of Object.entries(logs)) await server.signal(handle, { id, exit_code: 1, log });
    const waiting = region(await open(handle), "Waiting for");
    for (const text of ["3 with one reason", "a, c ended with", "pid 7: disk full", "b ended with", "no such host"])
      await sees(waiting, text);
  });

  it("shows no old state on the way back from a machine, and hides no trouble under the pointer", async () => {
    const handle = await server.create({ expect: ["a", "b", "c"], count: 1, max_failures: 2 });
    const [a, b] = ["a", "b"].map((id) => machineOf(server, handle, id));
    for (const machine of [a, b]) await machine.beat();
    const page = await open(handle);
    const waiting = region(page, "Waiting for");
    await link(waiting, "a").press("Enter");
    await a.fail({ reason: "first fault" });
    await sees(region(page, "Result"), "first fault");
    await page.goBack();
    await sees(waiting, "first fault");
    expect(await waiting.getByText("Alive").count()).toBe(1);
    await link(waiting, "b").hover();
    await b.fail({ reason: "second fault" });
    await sees(waiting, "second fault");
    await sees(waiting.getByRole("listitem").filter({ hasText: "Alive" }), "out of date");
  });

  it("comes back to the same rows when ids take two lines", async () => {
    const expected = ids(500).map((id) => `prod-eu-west-1-kubernetes-minions-group-${id}`);
    const page = await open(await server.create({ expect: expected }));
    await sees(region(page, "Reason"), /prod-eu.*\.\.\..*node-1, prod-eu.*node-2,/);
    await link(page.getByRole("table"), expected[0]).focus();
    for (let step = 0; step < 7; step++) await page.keyboard.press("PageDown");
    await page.locator("a:focus", { hasText: expected[70] }).press("Enter");
    await page.getByRole("heading", { name: expected[70] }).waitFor();
    await page.goBack();
    await page.locator("a:focus", { hasText: expected[70] }).waitFor();
  });

  it("keeps a reason whole that holds a semicolon", async () => {
    const handle = await server.create();
    await server.signal(handle, { status: "FAILURE", reason: "no disk; no network" });
    const page = await open(handle);
    for (const place of ["Reason", "What went wrong"]) await sees(region(page, place), "no disk; no network");
  });

  it("still awaits a machine in place of a failure that is tolerated", async () => {
    const handle = await server.create({ count: 2, max_failures: 1 });
    await server.signal(handle);
    await server.signal(handle, { status: "FAILURE" });
    await sees(region(await open(handle), "Waiting for"), "1 of the machines that the count needs");
  });

  it("counts exactly among thousands, and gives every missing name to scroll through or copy", async () => {
    const expected = ids(2500);
    const handle = await server.create({ expect: expected });
    await signalAll(handle, expected.slice(0, 2250), "PROGRESS");
    const page = await open(handle);
    await link(page, "Booting 2,250").waitFor();
    await link(page, "Missing 250").click();
    await link(page.getByRole("table"), "node-2251").waitFor();
    expect((await listRows(page)).length).toBeLessThan(40);
    expect(await copied(page, region(page, "Machines"), "Copy ids")).toBe(`${expected.slice(2250).join("\n")}\n`);

    await link(page, "All 2,500").click();
    await link(page.getByRole("table"), "node-1").focus();
    await page.keyboard.press("End");
    await page.locator("a:focus", { hasText: "node-2500" }).waitFor();
    await page.keyboard.press("ArrowUp");
    await page.locator("a:focus", { hasText: "node-2499" }).waitFor();
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "node-2499" }).waitFor();
    await page.goBack();
    await link(page.getByRole("table"), "node-2499").waitFor();
  });

  it("finds machines by a part of the id, and offers near matches for a slip", async () => {
    const page = await open(await server.create({ expect: ["db-1", "web-10", "web-2"] }));
    await page.getByLabel("Find a machine").fill("WEB");
    await seesRows(page, ["web-2", "web-10"]);
    await page.getByLabel("Find a machine").fill("wbe-10");
    await sees(region(page, "Machines"), /No machine matches.*web-10/);
  });

  it("shows long ids whole, even on a phone", async () => {
    const expected = [1, 12].map((number) => `mystack-web-server-${number}-abcdefghijkl`);
    const page = await open(await server.create({ expect: expected }), { viewport: { width: 360, height: 740 } });
    await seesRows(page, expected);
    const isCut = (cell: HTMLElement) => cell.scrollWidth > cell.clientWidth;
    expect(await page.getByRole("rowheader").first().evaluate(isCut)).toBe(false);
  });

  it("says so when a link's state is none of a machine's", async () => {
    const { name } = await server.create({ expect: ["a"] });
    await sees((await visit(server, `#/handles/${name}?state=dead`)).getByRole("alert"), "all are shown");
  });

  it("moves no row and no link under the pointer", async () => {
    const handle = await server.create({ expect: ["a", "b", "c"], count: 2, max_failures: 1 });
    const page = await visit(server, `#/handles/${handle.name}?state=missing`);
    const target = link(page.getByRole("table"), "b");
    await target.hover();
    const before = await target.boundingBox();
    await server.signal(handle, { id: "a", status: "FAILURE", log: "one\ntwo\nthree\n" });
    await sees(page, "Changes wait");
    await sees(region(page, "Waiting for"), "three");
    await eventually(async () => Math.abs((await target.boundingBox()).y - before.y) < 2);
    expect(await listRows(page)).toEqual(["a", "b", "c"]);
    await page.mouse.move(0, 0);
    await seesRows(page, ["b", "c"]);
  });

  it("folds routine events but never an operator's, and pages back to the first", async () => {
    const handle = await server.create({ count: 300 });
    await signalAll(handle, ids(105), "SUCCESS");
    await server.ok("POST", `/v1/handles/${handle.name}/signals`, { id: "by-eye", status: "SUCCESS" });
    await signalAll(handle, ["a", "b", "c", "d"], "SUCCESS");
    const timeline = region(await open(handle), "Timeline");
    for (const text of ["4 succeeded", "by-eye succeeded (by hand", "95 succeeded"]) await sees(timeline, text);
    await link(timeline, "Next page").click();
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

  it("says so when the handle is deleted, and shows the next of that name", async () => {
    const handle = await server.create();
    const page = await open(handle);
    await sees(page, "0 of 1 received");
    await server.ok("DELETE", `/v1/handles/${handle.name}`);
    await sees(page.getByRole("alert"), `no handle named ${handle.name}`);
    expect(await region(page, "Reason").count()).toBe(0);
    await expectAccessible(page);
    await server.create({ name: handle.name, count: 7 });
    await sees(page, "0 of 7 received");
  });

  it("offers a read key no action, token, output or excerpt", async () => {
    const handle = await server.create();
    const machine = machineOf(server, handle, "a");
    await machine.beat("s3cret\n");
    await server.signal(handle, "{s3cret");
    await machine.fail({ reason: "it broke", log: "s3cret", data: "s3cret" });
    const { key } = await server.ok("POST", "/v1/keys", { name: "viewer", role: "read" });
    const page = await visit({ ...server, adminKey: key }, `#/handles/${handle.name}`);
    const forbidden = /s3cret|Reset|Reopen|Forget|Userdata|Signal from|by hand/;
    for (const place of ["What went wrong", "Timeline"]) await sees(region(page, place), "it broke");
    expect(await page.getByRole("main").textContent()).not.toMatch(forbidden);
    await link(page, "a").first().click();
    await sees(region(page, "Result"), "it broke");
    await sees(region(page, "Output"), "takes a write key");
    expect(await page.getByRole("main").textContent()).not.toMatch(forbidden);
  });

  it("fits a phone, however long its words are", async () => {
    const long = "x".repeat(200);
    const handle = await server.create({ name: long, labels: { long } });
    await server.signal(handle, `{${long}`);
    await server.signal(handle, { status: "PROGRESS", id: long, reason: long });
    await server.signal(handle, { status: "FAILURE", id: long, reason: long, log: long });
    const page = await open(handle, { viewport: { width: 360, height: 740 } });
    for (const [hash, text] of [
      [`#/handles/${long}`, "Timeline"],
      [`#/handles/${long}/machines/${long}`, "Result"],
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
