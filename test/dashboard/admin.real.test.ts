import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { apiAt } from "../support/api.js";
import { freePort, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startReceiver } from "../support/receiver.js";
import { startServer, useServer } from "../support/server.js";
import { button, copied, expectAccessible, region, sees, visit } from "./browser.js";
import { errorAt, field, fill, holds, runShown } from "./forms.js";

describeWith("chromium")("the dashboard's keys", () => {
  it("makes a key as its command does, shows it once, and deletes it after asking", async () => {
    const server = await startServer();
    const whoIs = (key: string) => apiAt(server.url, key).api("GET", "/v1/whoami");
    const page = await visit(server, "#/keys");
    await sees(page, "No keys yet");
    await fill(page, { Name: "<b>ci</b>", Project: "a b" });
    await button(page, "Create key").click();
    expect(await errorAt(page, "Name")).toMatch(/^Name must be /);
    expect(await errorAt(page, "Project")).toMatch(/^Project must be /);

    await fill(page, { Name: "by-command", Project: " heat " });
    await field(page, "Role").selectOption("read");
    await field(page, "Subprojects").check();
    const wanted = { role: "read", project: "heat", subprojects: true };
    expect((await whoIs((await runShown(server, page)).stdout.trim())).body).toMatchObject(wanted);
    await button(page, "Create key").click();
    expect(await errorAt(page, "Name")).toBe("A key has this name already.");

    await fill(page, { Name: "ci" });
    await button(page, "Create key").click();
    const key = await copied(page, region(page, "The new key ci"));
    expect((await whoIs(key)).body).toEqual({ name: "ci", ...wanted });
    await sees(region(page, "Keys"), "For heat and its subprojects");
    await expectAccessible(page);
    await button(page, "I have saved it").click();
    await region(page, "The new key ci").waitFor({ state: "detached" });

    await button(page, "Delete ci").click();
    expect((await whoIs(key)).status).toBe(200);
    await button(page.getByRole("dialog"), "Delete").click();
    await button(page, "Delete ci").waitFor({ state: "detached" });
    expect((await whoIs(key)).status).toBe(401);

    await button(page, "Delete by-command").click();
    await runShown(server, page, { within: page.getByRole("dialog") });
    await button(page.getByRole("dialog"), "Delete").click();
    await sees(page, "The key by-command had been deleted already.");

    await server.stop();
    await fill(page, { Name: "later" });
    await button(page, "Create key").click();
    await sees(page.getByRole("form", { name: "New key" }), "The server cannot be reached");
    await holds(page, "Name", "later");
  });

  it("pages the keys, and signs out whoever deletes their own", async () => {
    const server = await startServer();
    for (let at = 10; at < 60; at++) await server.ok("POST", "/v1/keys", { name: `k${at}`, role: "read" });
    const { key } = await server.ok("POST", "/v1/keys", { name: "mine", role: "admin" });
    const page = await visit({ url: server.url, adminKey: key }, "#/keys");
    await page.getByRole("link", { name: "Next page" }).click();
    await button(page, "Delete mine").click();
    await sees(page.getByRole("dialog"), "You are signed in with it, and will be signed out.");
    await button(page.getByRole("dialog"), "Delete").click();
    await sees(page, "The server no longer accepts your key.");
  });
});

describeWith("chromium")("the dashboard's webhooks", () => {
  const server = useServer();

  it("adds, changes and deletes one, as its commands do", async () => {
    const read = (name: string) => server.ok("GET", `/v1/webhooks/${name}?project=ops`);
    const page = await visit(server, "#/webhooks?project=ops");
    const add = () => button(page, "Add webhook").click();
    await sees(page, "No webhooks yet.");
    await add();
    expect(await errorAt(page, "Name")).toMatch(/^Give it a name/);
    await fill(page, { Name: "by-command", URL: "ftp://127.0.0.1/" });
    await add();
    expect(await errorAt(page, "URL")).toBe("URL must be an http or https URL.");

    const socket_path = join(scratchFolder(), "it's $HOME <b>.sock");
    const url = `http://127.0.0.1:${await freePort()}/it's?a=$b&c=;`;
    await page.getByText("More settings").click();
    await fill(page, { URL: ` ${url} `, "Socket path": socket_path });
    await field(page, "machine.lost").uncheck();
    await runShown(server, page);
    await add();
    expect(await errorAt(page, "Name")).toBe("A webhook has this name already. Open by-command");
    await page.reload();
    await sees(region(page, "Webhooks"), `${url} through ${socket_path}`);
    await expectAccessible(page);

    await page.getByText("More settings").click();
    await fill(page, { Name: "alerts", URL: url, "Socket path": socket_path });
    await field(page, "machine.lost").uncheck();
    await add();
    await sees(page, "Nothing has been sent yet.");
    const { secret, events, ...rest } = await read("alerts");
    expect(rest).toMatchObject({ url, socket_path });
    expect(events).toHaveLength(5);
    expect(await read("by-command")).toMatchObject({ url, socket_path, events });

    expect(await page.content()).not.toContain(secret);
    expect(await copied(page, region(page, "Secret"))).toBe(secret);
    await button(page, "Show secret").click();
    await sees(page, secret);

    for (const event of events) await field(page, event).uncheck();
    await button(page, "Save changes").click();
    await sees(page, "Choose at least one event.");
    await field(page, "machine.lost").check();
    await button(page, "Save changes").click();
    await sees(page, "Saved the webhook alerts.");
    expect(await read("alerts")).toMatchObject({ url, socket_path, secret, events: ["machine.lost"] });

    await button(page, "Delete webhook").click();
    await button(page.getByRole("dialog"), "Delete").click();
    await sees(region(page, "Webhooks"), "by-command");
    await page.goto(`${server.url}/#/webhooks/alerts?project=ops`);
    await sees(page, "The project ops has no webhook of this name.");
  });

  it("tells how a test went, and follows the deliveries, with their errors as text", async () => {
    const path = join(scratchFolder(), "<b>\u0007.sock");
    const { secret } = await server.ok("PUT", "/v1/webhooks/engine", { url: "http://127.0.0.1/", socket_path: path });
    const page = await visit(server, "#/webhooks/engine");
    const [test, deliveries] = [region(page, "Test"), region(page, "Deliveries")];
    await button(page, "Send a test").click();
    await sees(test, /^Not delivered\. connect ENOENT .*<b>\\u0007\.sock/);
    await server.signal(await server.create({ name: "web" }), { status: "FAILURE" });
    await sees(deliveries, /connect ENOENT .*<b>\\u0007\.sock/);
    await sees(deliveries, /\d attempts?, the next at/);
    await expectAccessible(page);

    const { requests } = await startReceiver({ path });
    await button(page, "Send a test").click();
    await sees(test, /^Delivered in \d+ ms/);
    await runShown(server, page, { within: test });
    const types = requests.map(({ body, headers }) => new Webhook(secret).verify(body, headers).type);
    expect(types.filter((type) => type === "webhook.test")).toHaveLength(2);

    server.clock.advance(60);
    await sees(deliveries.getByRole("listitem"), /^Delivered$/);
    await deliveries.getByRole("link", { name: "Pending" }).click();
    await sees(deliveries, "No delivery is pending.");
  });
});
