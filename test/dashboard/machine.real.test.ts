import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { machineOf } from "../cli/beat.js";
import { eventually } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { button, expectAccessible, link, region, sees, visit } from "./browser.js";

const numbered = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, at) => `line ${from + at}\n`).join("");
const listLines = (page: Page) => page.locator(".numbered").allTextContents();

/** Whether the line is drawn, and within the log's box. */
async function isInView(page: Page, text: string) {
  const line = page.getByRole("log").getByText(text, { exact: true });
  if ((await line.count()) === 0) return false;
  const [{ y }, box] = [
    (await line.boundingBox({ timeout: 500 }).catch(() => null)) ?? { y: NaN },
    await page.getByRole("log").boundingBox(),
  ];
  return y >= box.y && y < box.y + box.height;
}

describeWith("chromium")("a machine's page", () => {
  const server = useServer();
  const open = ({ name }: { name: string }, id = "a") =>
    visit(server, `#/handles/${name}/machines/${encodeURIComponent(id)}`);

  it("follows the output from before the first contact to the result, through a restart of the server", async () => {
    const handle = await server.create({ expect: ["a"] });
    const page = await open(handle, "A");
    await sees(page, "Nothing has been heard from it");
    await expectAccessible(page);
    const machine = machineOf(server, handle, "a");
    await machine.stage("installing");
    await machine.beat(`${numbered(1, 500)}half a `);
    await eventually(() => isInView(page, "half a"));
    await sees(page, /In installing for/);

    await server.stop();
    await sees(page.getByRole("alert"), "out of date");
    await server.launch();
    await machine.beat("line\nthe end\n");
    await machine.fail({ reason: "no disk" });
    await eventually(() => isInView(page, "the end"));
    expect((await listLines(page)).slice(-3)).toEqual(["line 500", "half a line", "the end"]);
    await sees(page, /Failed in installing after .*no disk/);
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  it("stands still once the user scrolls up, until Follow is pressed", async () => {
    const handle = await server.create();
    const machine = machineOf(server, handle, "a");
    await machine.beat(numbered(1, 500));
    const page = await open(handle);
    await eventually(() => isInView(page, "line 500"));
    await page.getByRole("log").press("Home");
    await eventually(() => isInView(page, "line 1"));
    await machine.beat(numbered(501, 600));
    await machine.stage("later");
    await sees(page, "In later");
    expect(await isInView(page, "line 1")).toBe(true);
    await button(page, "Follow").click();
    await eventually(() => isInView(page, "line 600"));
  });

  it("searches lines that are not drawn, across colours and in any case", async () => {
    const handle = await server.create();
    await machineOf(server, handle, "a").beat(
      `first E\u001b[31mrror (x)\u001b[0m\n${numbered(1, 900)}second error (x)\n${numbered(901, 1800)}`,
    );
    const page = await open(handle);
    const search = page.getByLabel("Search the output");
    await search.fill("ERROR (");
    await sees(page, "2 of 2");
    await eventually(() => isInView(page, "second error (x)"));
    await search.press("Enter");
    await sees(page, "1 of 2");
    await eventually(() => isInView(page, "first Error (x)"));
    expect(await page.locator(".chosen mark").textContent()).toBe("Error (");
    await expectAccessible(page);
    await search.fill("nowhere");
    await sees(page, "No match");
  });

  it("searches the newest lines while a full log stands still", async () => {
    const handle = await server.create();
    const machine = machineOf(server, handle, "a");
    await machine.beat(`${"x\n".repeat(21_000)}early\n`);
    const page = await open(handle);
    await page.getByLabel("Search the output").fill("early");
    await sees(page, "1 of 1");
    await machine.beat("FATAL\n");
    await sees(page, "Newer ones wait");
    await page.getByLabel("Search the output").fill("fatal");
    await eventually(() => isInView(page, "FATAL"));
  });

  it("takes an id in another case for another machine where ids are not expected", async () => {
    const handle = await server.create({ count: 2 });
    await server.signal(handle, { id: "WEB-1", status: "SUCCESS" });
    await sees(await open(handle, "web-1"), "holds nothing from web-1");
  });

  it("shows the colours of gcc, grep and tput, and acts on no other sequence", async () => {
    const handle = await server.create();
    const machine = machineOf(server, handle, "a");
    await machine.beat("a.c:1:1: \u001b[01;3");
    const page = await open(handle);
    await sees(page.getByRole("log"), "a.c:1:1");
    await machine.beat(
      [
        "1m\u001b[Kerror: \u001b[m\u001b[Kdisk is full",
        "\u001b[32mgreen over",
        "two lines\u001b(B\u001b[m plain",
        "\u001b]0;a title\u0007\u001b]8;;javascript:alert(1)\u001b\\no link\u001b]8;;\u001b\\",
        "\u001b[8mnot hidden\u001b[0m \u001b[30;40mnor black\u001b[0m \u001b[38;5;185myellow\u001b[0m \u001b[38;2;0;80;255mblue\u001b[0m",
        "10%\r50%\r100%\r",
        "npm 10%\u001b[2K\u001b[1Gnpm |\b/\b\u001b[38:5:196mdone\u001b[m",
        "\tevil\u202etxt\n",
      ].join("\n"),
    );
    await sees(page.getByRole("log"), "evil");
    expect(await listLines(page)).toEqual([
      "a.c:1:1: error: disk is full",
      "green over",
      "two lines plain",
      "no link",
      "not hidden nor black yellow blue",
      "100%",
      "npm done",
      "\tevil\\u202etxt",
    ]);
    expect(
      await page
        .locator(".log span[class]")
        .evaluateAll((all) => all.map((run) => `${run.className}: ${run.textContent}`)),
    ).toEqual([
      "ansi-red ansi-bold: error: ",
      "ansi-green: green over",
      "ansi-green: two lines",
      "ansi-yellow: yellow",
      "ansi-blue: blue",
      "ansi-red: done",
    ]);
    expect(await page.locator(".log a").count()).toBe(0);
    await expectAccessible(page);
  });

  it("marks output that is missing, and downloads the rest as plain text", async () => {
    const handle = await server.create({ name: "gaps" });
    const machine = machineOf(server, handle, "a");
    await machine.beat("\u001b[31mbefore\u001b[0m\n");
    const page = await open(handle);
    await sees(page.getByRole("log"), "before");
    await machine.beat("after\n", 5000);
    await sees(page.getByRole("log"), "5,000 bytes of output are not kept here");
    const [file] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
    expect(file.suggestedFilename()).toBe("gaps-a.log");
    expect(readFileSync(await file.path(), "utf8")).toBe("before\n[5,000 bytes of output are not kept here]\nafter\n");
  });

  it("does not join a replaced machine's output to its successor's", async () => {
    const handle = await server.create();
    await server.beat(handle, "id=a&stream=one", "old\n");
    const page = await open(handle);
    await sees(page.getByRole("log"), "old");
    await server.ok("POST", `/v1/handles/${handle.name}/reset`, { keep_token: true });
    await server.beat(handle, "id=a&stream=two", "a new and longer log\n");
    await sees(page.getByRole("log"), "longer log");
    expect(await listLines(page)).toEqual(["a new and longer log"]);
  });

  it("shows a plain signal's log, and its data with every digit", async () => {
    const handle = await server.create();
    const id = "rack/1 #2?%";
    await server.signal(handle, `{"status":"FAILURE","id":"${id}","log":"it broke","data":12345678901234567890}`);
    const page = await open(handle, id);
    await sees(page.getByRole("log"), "it broke");
    await sees(region(page, "Result"), "12345678901234567890");
  });

  it("gives each of five machines its own refusal of the same body", async () => {
    const expected = ["a", "b", "c", "d", "e"];
    const handle = await server.create({ expect: expected });
    for (const id of expected)
      await server.signal(await server.ok("PUT", `/v1/handles/${handle.name}/tokens/${id}`), "{status:SUCCESS}");
    const page = await visit(server, `#/handles/${handle.name}`);
    for (const id of expected) await sees(page.getByRole("row", { name: new RegExp(`^${id} `) }), "refused");
    await link(page.getByRole("table"), "c").click();
    await sees(page, "what it sent was refused");
    await sees(region(page, "Refused"), "{status:SUCCESS}");
    expect(await region(page, "Refused").getByRole("listitem").count()).toBe(1);
  });

  it("says that an id is not this handle's, with near matches and no action", async () => {
    const page = await open(await server.create({ expect: ["web-1", "db-1"] }), "wbe-1");
    await sees(page, "wbe-1 is not one of the ids that this handle expects");
    await link(page, "web-1").waitFor();
    expect(await page.getByRole("main").getByRole("button").count()).toBe(0);
  });
});
