import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { certify } from "../support/certificates.js";
import { scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startServer, useServer } from "../support/server.js";
import { dashCurl, machine } from "../userdata/machine.js";
import { button, copied, expectAccessible, region, sees, signIn, visit } from "./browser.js";
import { AWKWARD, errorAt, field, fill, runShown } from "./forms.js";
import { tabTo } from "./keyboard.js";

const SCRIPT = "#!/bin/sh\nset -e\necho hello\n";

const result = (page: Page) => region(page, "Wrapped userdata");
const findings = (page: Page) => page.getByRole("status", { name: "Findings" });

async function wrap(page: Page) {
  await button(page, "Wrap").click();
  await button(page, "Download").waitFor();
}

async function download(page: Page, press = () => button(page, "Download").click()) {
  const [file] = await Promise.all([page.waitForEvent("download"), press()]);
  return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
}

describeWith(
  "chromium",
  "dash",
  "curl",
  "openssl",
)("the dashboard's userdata page", () => {
  const server = useServer();
  const open = ({ name }: { name: string }) => visit(server, `#/handles/${name}/userdata`);

  async function wrapByApi({ name }: { name: string }, body: string | Buffer, query = "") {
    const headers = { authorization: `Bearer ${server.adminKey}` };
    const answer = await fetch(`${server.url}/v1/handles/${name}/userdata?${query}`, { method: "POST", headers, body });
    expect(answer.status).toBe(200);
    return Buffer.from(await answer.arrayBuffer());
  }

  it("takes a newcomer from the form to a wait that succeeds, by keyboard", async () => {
    const page = await visit(server, "#/new");
    await tabTo(field(page, "Name"));
    await page.keyboard.type("first\n");
    await sees(region(page, "Clock"), "The clock is running");
    await sees(page, `Other machines cannot reach ${server.url}.`);
    await tabTo(button(page, "Use a sample script"));
    await page.keyboard.press("Enter");
    await sees(findings(page), "A script. It succeeds when it exits with 0.");
    await tabTo(button(page, "Wrap"));
    await page.keyboard.press("Enter");
    await button(page, "Download").and(page.locator(":focus")).waitFor();
    await expectAccessible(page);

    const { name, bytes } = await download(page, () => page.keyboard.press("Enter"));
    const host = machine(dashCurl);
    host.hurry();
    writeFileSync(host.path(name), bytes);
    const line = await copied(page, result(page).locator(".command"));
    expect(await host.exec("sh", ["-c", line]).finished).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Hello/),
    });
    await sees(region(page, "Clock"), "It has succeeded, with 1 of 1 received.");
    await page.getByRole("link", { name: "Watch first" }).click();
    expect(page.url()).toBe(`${server.url}/#/handles/first`);
    await field(page, "Your userdata").waitFor({ state: "detached" });
    await page.goBack();
    expect(await field(page, "Your userdata").inputValue()).toContain("saying hello");

    await button(page, "Sign out").click();
    await signIn(page, server.adminKey);
    expect(await field(page, "Your userdata").inputValue()).toBe("");
  });

  it("gives the API's bytes with every option, as its command does, and masks the token", async () => {
    const handle = await server.create();
    const [folder, { cert }] = [scratchFolder(), await certify()];
    const text = `#cloud-config\nruncmd:\n  - |\n    echo ${AWKWARD}\tx\n`;
    writeFileSync(join(folder, "my ca.pem"), `\ufeff${cert}`, "utf16le");
    const page = await open(handle);
    await page.getByText("More options").click();
    await fill(page, {
      "Your userdata": text,
      "Machine id": AWKWARD,
      "Ready checks": `tcp:80\r\n\r\n cmd:echo a,b ${AWKWARD}`,
      "Ready timeout": "2m",
      "Modules that may fail": "ntp, snap",
      Proxy: "none",
    });
    await field(page, "Logs").selectOption("keep");
    await field(page, "Format").selectOption("cloud-config");
    await field(page, "Private CA").setInputFiles(join(folder, "my ca.pem"));
    await sees(page, "my ca.pem");
    await sees(findings(page), "For cloud-init.");
    // Typing an id stores no token.
    expect((await server.read(handle, `/token?id=${encodeURIComponent(AWKWARD)}`)).token).toBeNull();
    await wrap(page);
    await expectAccessible(page);

    const query = new URLSearchParams({ id: AWKWARD, ready: "tcp:80", ca: cert });
    query.append("ready", `cmd:echo a,b ${AWKWARD}`);
    const wanted = await wrapByApi(
      handle,
      text,
      `${query}&ready_timeout=120&ignore=ntp,snap&proxy=none&logs=keep&format=cloud-config`,
    );
    const { name, bytes } = await download(page);
    expect(bytes).toEqual(wanted);
    expect(await copied(page, result(page))).toBe(wanted.toString());
    await sees(result(page), `${wanted.length.toLocaleString("en")} bytes`);
    await runShown(server, page, { cwd: folder });
    expect(readFileSync(join(folder, name))).toEqual(wanted);

    const { token } = await server.read(handle, `/token?id=${encodeURIComponent(AWKWARD)}`);
    expect(await page.content()).not.toContain(token);
    await button(page, "Show token").click();
    await sees(result(page), token);
  });

  it("sends the bytes of a file that is chosen or dropped", async () => {
    const handle = await server.create();
    const folder = scratchFolder();
    const [powershell, packed] = [
      Buffer.from("\ufeffexit 0\r\n", "utf16le"),
      gzipSync("#cloud-config\npackages: [é]\n"),
    ];
    writeFileSync(join(folder, "-it's.ps1"), powershell);
    const page = await open(handle);
    await field(page, "Choose a file").setInputFiles(join(folder, "-it's.ps1"));
    await sees(findings(page), "PowerShell or batch");
    await wrap(page);
    const { name, bytes } = await download(page);
    expect(bytes).toEqual(await wrapByApi(handle, powershell, "format=powershell"));
    await runShown(server, page, { cwd: folder });
    expect(readFileSync(join(folder, name))).toEqual(bytes);

    const dataTransfer = await page.evaluateHandle(
      (content) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(content)], "<b>config<b>.gz"));
        return transfer;
      },
      [...packed],
    );
    await button(page, "Remove").dispatchEvent("drop", { dataTransfer });
    await sees(page.getByRole("form"), "<b>config<b>.gz");
    await page.getByText("More options").click();
    await field(page, "Encoding").selectOption("gzip");
    await wrap(page);
    expect((await download(page)).bytes).toEqual(await wrapByApi(handle, packed, "encoding=gzip"));
    expect(await button(result(page), "Copy").count()).toBe(0);

    await field(page, "Encoding").selectOption("base64");
    await wrap(page);
    expect(await page.content()).not.toContain((await copied(page, result(page))).slice(0, 40));
  });

  it("tells warnings and refusals as text, by their fields, as the user types", async () => {
    const page = await open(await server.create({ expect: ["<b>web</b>"] }));
    await sees(page, "Each host name must be one of the handle's expected ids, such as <b>web</b>.");
    await button(page, "Wrap").click();
    expect(await errorAt(page, "Your userdata")).toBe("Paste some userdata, or choose a file.");
    await fill(page, { "Your userdata": "#cloud-config\n<i>a</i>: 1\n<i>a</i>: 2\n" });
    await sees(findings(page), /duplicate_key .*<i>a<\/i>/);
    await fill(page, { "Your userdata": `#cloud-config\nruncmd: [ -${"x".repeat(200)}\n` });
    expect(await errorAt(page, "Your userdata")).toMatch(/line \d/);
    await expectAccessible(page);

    await page.getByText("More options").click();
    await fill(page, { "Your userdata": SCRIPT, "Ready checks": "tcp:80\nwhenever" });
    expect(await errorAt(page, "Ready checks")).toMatch(/^Number 2 of Ready checks must be tcp:PORT/);
    await fill(page, { "Ready checks": "" });
    await field(page, "Format").selectOption("ignition");
    expect(await errorAt(page, "Format")).toMatch(/^The userdata is a script, which the format ignition/);
    await field(page, "Choose a file").setInputFiles({
      name: "big",
      mimeType: "text/plain",
      buffer: Buffer.alloc(1_100_000, "a"),
    });
    await sees(page.getByRole("alert"), /1 MiB/);
  });

  it("never hands over an answer for older input or an older token", async () => {
    const handle = await server.create();
    const page = await open(handle);
    await fill(page, { "Your userdata": SCRIPT });
    await page.route(
      "**/handles/*/userdata*",
      async (route) => {
        await fill(page, { "Your userdata": `${SCRIPT}echo newer\n` });
        await route.continue();
      },
      { times: 1 },
    );
    await button(page, "Wrap").click();
    await sees(result(page), "You have changed the form.");
    expect(await button(page, "Download").count()).toBe(0);

    await fill(page, { "Machine id": "web-1" });
    await wrap(page);
    await server.ok("DELETE", `/v1/handles/${handle.name}/signals/web-1`);
    await sees(result(page), "The token in it is no longer good");

    // The feed says nothing from here on, as on a slow link.
    await page.route("**/feed?*", () => undefined);
    await page.reload();
    await fill(page, { "Your userdata": SCRIPT });
    await wrap(page);
    await copied(page, result(page).locator(".command"));
    await server.ok("POST", `/v1/handles/${handle.name}/reset`);
    await button(result(page), "Copy").first().click();
    await sees(result(page), "The token in it is no longer good");
    expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(/^sh /);
    await wrap(page);
    expect(await copied(page, result(page))).toBe((await wrapByApi(handle, SCRIPT)).toString());
  });

  it("offers more time, and gets over an outage with nothing lost", async () => {
    const own = await startServer({ WAITCOND_PUBLIC_URL: "https://wait.example" });
    const handle = await own.create({ timeout: "10m" });
    const page = await visit(own, `#/handles/${handle.name}/userdata`);
    async function act(label: string) {
      await button(page, label).click();
      await button(page.getByRole("dialog"), label).click();
    }
    await act("Add 10m");
    await sees(region(page, "Clock"), /(19|20)m\S* left/);
    own.clock.advance(1200);
    await sees(page, "The time is up.");
    await act("Reopen");
    await sees(region(page, "Clock"), "The clock is running");
    expect(await page.getByText("Other machines cannot reach").count()).toBe(0);

    await own.stop();
    await fill(page, { "Your userdata": SCRIPT });
    await button(page, "Wrap").click();
    await sees(page.getByRole("form"), "The server cannot be reached");
    await own.launch();
    await sees(findings(page), "A script.");
    await wrap(page);
  });
});
