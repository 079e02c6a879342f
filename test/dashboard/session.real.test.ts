import { createServer, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "../support/listen.js";
import { eventually, run } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import {
  button,
  copied,
  expectAccessible,
  link,
  newPage,
  region,
  sees,
  seesHandles,
  signIn,
  visit,
} from "./browser.js";

/** A proxy that serves the server under /wait/ and nothing else. */
async function behindPrefix(target: string) {
  const strays: string[] = [];
  const proxy = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    if (!url.startsWith("/wait/")) return void (strays.push(url), outgoing.writeHead(404).end());
    const onward = request(target + url.slice("/wait".length), { method, headers }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });
  return { url: `${(await listen(proxy)).url}/wait`, strays };
}

describeWith("chromium")("the dashboard", () => {
  const server = useServer();
  const keyFor = async (name: string, role: string, project = "default") => ({
    url: server.url,
    adminKey: (await server.ok("POST", "/v1/keys", { name, role, project })).key,
  });

  beforeAll(async () => {
    await server.create({ name: "web" });
  });

  it("says why a key is refused, and takes the right one with padding", async () => {
    const page = await visit({ ...server, adminKey: "wck_not-the-key-at-all" });
    await sees(page.getByRole("alert"), /API key/);
    await signIn(page, "“quoted”");
    await sees(page, "not ASCII");
    await signIn(page, `  ${server.adminKey} `);
    await seesHandles(page, ["web"]);
    expect(page.url()).not.toContain(server.adminKey);
  });

  it("keeps the key through a reload, in the tab's own storage", async () => {
    const page = await visit(server);
    await seesHandles(page, ["web"]);
    await page.reload();
    await seesHandles(page, ["web"]);
    expect(await page.evaluate(() => localStorage.length)).toBe(0);
  });

  it("remembers the key when asked, until the user signs out in any tab", async () => {
    const page = await newPage();
    await page.goto(server.url);
    await page.getByLabel("Remember me").check();
    await signIn(page, server.adminKey);
    await seesHandles(page, ["web"]);
    const other = await page.context().newPage();
    await other.goto(server.url);
    await seesHandles(other, ["web"]);
    await button(other, "Sign out").click();
    expect(await other.evaluate(() => localStorage.length + sessionStorage.length)).toBe(0);
    await sees(page, "You signed out in another tab");
    await expectAccessible(page);
  });

  it("signs out when its key is deleted", async () => {
    const page = await visit(await keyFor("leaving", "read"));
    await seesHandles(page, ["web"]);
    await server.ok("DELETE", "/v1/keys/leaving");
    await link(page, "Rejections").click();
    await sees(page, "no longer accepts your key");
  });

  it("lets an admin change project, and keeps it in every link", async () => {
    await server.ok("PUT", "/v1/handles/cache?project=staging", {});
    const page = await visit(server);
    await page.getByRole("button", { name: /^Project/ }).click();
    await page.getByLabel("Find a project").fill("staging");
    await page.keyboard.press("Enter");
    await seesHandles(page, ["cache"]);
    await page.getByRole("link", { name: "cache" }).click();
    await sees(region(page, "Reason"), "0 of 1 received");
  });

  it("shows an empty project a line that makes its first handle", async () => {
    const writer = await keyFor("newcomer", "write", "empty");
    const page = await visit(writer);
    await sees(page, "No handles yet");
    const line = await copied(page, page.getByRole("main"));
    expect(await run("sh", ["-c", line], { env: { WAITCOND_API_KEY: writer.adminKey } })).toMatchObject({ code: 0 });
    await seesHandles(page, ["first"]);
  });

  it("works under a path prefix, and asks for nothing outside it", async () => {
    const { url, strays } = await behindPrefix(server.url);
    const page = await visit({ ...server, url }, "#/handles/web");
    await sees(region(page, "Reason"), "0 of 1 received");
    expect(strays).toEqual([]);
  });

  it("follows the system's theme, and remembers a switch", async () => {
    const page = await visit(server, "", { colorScheme: "dark" });
    const redness = () =>
      page.evaluate(() => parseInt(getComputedStyle(document.documentElement).backgroundColor.slice(4)));
    expect(await redness()).toBeLessThan(50);
    await button(page, "Switch between light and dark").click();
    await page.reload();
    expect(await eventually(async () => (await redness()) > 200)).toBe(true);
  });

  it("says wherever the page is scrolled to that the server is down, stops its countdown, and recovers", async () => {
    const page = await visit(server, "#/handles/web", { viewport: { width: 800, height: 400 } });
    await region(page, "Settings").scrollIntoViewIfNeeded();
    await server.stop();
    await sees(page.getByRole("alert"), "out of date");
    const { y } = await page.getByRole("alert").boundingBox();
    expect([await page.evaluate(() => scrollY > 300), y > 0 && y < 300]).toEqual([true, true]);
    await expectAccessible(page);
    await sleep(1100);
    const left = await page.getByRole("timer").textContent();
    await sleep(1100);
    expect(await page.getByRole("timer").textContent()).toBe(left);
    await server.launch();
    await page.getByRole("alert").waitFor({ state: "detached" });
  });

  it("waits for a server that is down when the page opens", async () => {
    const page = await visit(server);
    await seesHandles(page, ["web"]);
    await page.route("**/v1/**", (route) => route.abort());
    await page.reload();
    await sees(page.getByRole("alert"), "cannot be reached");
    await page.unrouteAll();
    await seesHandles(page, ["web"]);
  });

  for (const hash of ["#/", "#/handles/web", "#/handles/web/machines/a"]) {
    it(`holds one request at ${hash}, and asks for nothing while the tab is hidden`, async () => {
      await server.untilParked(0);
      const page = await visit(server, hash);
      await server.untilParked(1);
      // A headless browser has no tab that can be hidden, so this tells the page what a real one would.
      const setHidden = (value: boolean) =>
        page.evaluate((value) => {
          Object.defineProperty(document, "hidden", { value, configurable: true });
          document.dispatchEvent(new Event("visibilitychange"));
        }, value);
      await setHidden(true);
      await server.untilParked(0);
      const asked: string[] = [];
      page.on("request", (request) => asked.push(request.url()));
      const { count } = await server.ok("PATCH", "/v1/handles/web", { count: 100 + hash.length });
      await sleep(1000);
      expect(asked).toEqual([]);
      await setHidden(false);
      await sees(page, `0 of ${count} received`);
      await server.untilParked(1);
    });
  }
});
