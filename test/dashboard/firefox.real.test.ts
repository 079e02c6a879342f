// A short pass in Debian's own Firefox, driven through WebDriver BiDi. Playwright sends commands that it lacks.
import type { PuppeteerNode } from "puppeteer-core";
import { machineOf } from "../cli/beat.js";
import { importNatively } from "../support/native.js";
import { eventually, freePort, onFinish, scratchFolder } from "../support/processes.js";
import { describeWith, findProgram } from "../support/programs.js";
import { useServer } from "../support/server.js";

const NO_BACKGROUND_REQUESTS = {
  "app.normandy.enabled": false,
  "app.update.auto": false,
  "browser.region.network.url": "",
  "browser.region.update.enabled": false,
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
};

/** No name is looked up, and whatever is not for loopback goes to a proxy's port there, on which nothing listens. */
const keepToLoopback = (deadPort: number) => ({
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.proxy.type": 1,
  "network.proxy.socks": "127.0.0.1",
  "network.proxy.socks_port": deadPort,
  "network.proxy.socks5_remote_dns": true,
  "network.proxy.failover_direct": false,
  "network.proxy.allow_bypass": false,
});

async function openFirefox() {
  const { launch }: PuppeteerNode = await importNatively("puppeteer-core");
  const browser = await launch({
    browser: "firefox",
    defaultViewport: { width: 1280, height: 800 },
    executablePath: findProgram("firefox-esr"),
    extraPrefsFirefox: { ...NO_BACKGROUND_REQUESTS, ...keepToLoopback(await freePort()) },
    // A release takes another server for its remote settings only with this variable.
    env: { PATH: process.env.PATH, HOME: scratchFolder(), MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
  });
  onFinish(() => browser.close());
  const page = await browser.newPage();
  const faults: string[] = [];
  // A breach of the content security policy is reported here too.
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  return { page, faults };
}

describeWith("firefox-esr")("the dashboard in Firefox", () => {
  const server = useServer();

  it("goes from signing in to a machine's live log, with no error", async () => {
    const { page, faults } = await openFirefox();
    const find = (selector: string, text: string) => page.locator(`${selector} ::-p-text("${text}")`);
    await page.goto(server.url);
    await page.locator("input[type=password]").fill(server.adminKey);
    await page.keyboard.press("Enter");
    await find("main", "No handles yet").wait();

    const handle = await server.create({ name: "web", expect: ["web-1", "web-2"] });
    await find(".handle", "0 of 2 received").wait();
    await machineOf(server, handle, "web-1").succeed();
    await find(".handle", "1 of 2 received").wait();

    const machine = machineOf(server, handle, "web-2");
    await machine.stage("installing");
    await machine.beat("\u001b[31mthe first line\u001b[0m\n");
    await page.locator('a[href="#/handles/web"]').click();
    await page.locator('a[href="#/handles/web/machines/web-2"]').click();
    await find("[role=log]", "the first line").wait();

    await machine.beat(`${"more\n".repeat(500)}the last line\n`);
    const [log, last] = [await page.$("[role=log]"), await find("[role=log]", "the last line").waitHandle()];
    await eventually(async () => {
      const [line, box] = [await last.boundingBox(), await log.boundingBox()];
      return line.y >= box.y && line.y < box.y + box.height;
    });
    expect(faults).toEqual([]);
  }, 120_000);
});
