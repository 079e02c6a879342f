import { ask } from "../support/api.js";
import { eventually } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { region, sees, seesHandles, visit } from "./browser.js";

describeWith("chromium")("the dashboard's lists", () => {
  const server = useServer();

  beforeAll(async () => {
    const db = await server.create({ name: "db", timeout: "1h", labels: { env: "prod" } });
    await server.create({ name: "web-held", start: "manual" });
    const web = await server.create({ name: "web", timeout: "50m", labels: { env: "prod", tier: "web" } });
    await server.signal(await server.create({ name: "done" }));
    await server.signal(db, "{status:SUCCESS}");
    await server.signal(db, "{status:SUCCESS}");
    await ask(web.endpoint, { method: "POST" });
  });

  it("puts pending handles first, the nearest deadline on top, and marks refusals", async () => {
    const page = await visit(server);
    await seesHandles(page, ["web", "db", "web-held", "done"]);
    await sees(page.getByRole("listitem").nth(1), "2 refused");
    await sees(page.getByRole("listitem").nth(2), "not started");
  });

  it("counts down by the server's clock when the browser's is wrong", async () => {
    const page = await visit(server, "#/?name=db");
    await page.clock.setSystemTime(Date.now() + 86_400_000);
    await page.reload();
    await sees(page.getByRole("timer"), /^(1h|5\dm(\d+s)?) left$/);
    const first = await page.getByRole("timer").textContent();
    await eventually(async () => (await page.getByRole("timer").textContent()) !== first);
  });

  it("filters by state, name and label, and keeps that in the URL", async () => {
    const page = await visit(server);
    await page.getByRole("link", { name: /^Pending/ }).click();
    await seesHandles(page, ["web", "db", "web-held"]);
    await page.getByLabel("Name or Heat stack").fill("we");
    await seesHandles(page, ["web", "web-held"]);
    await page.getByLabel("Label", { exact: true }).fill(" env = prod ");
    await page.keyboard.press("Enter");
    await seesHandles(page, ["web"]);
    await page.reload();
    await seesHandles(page, ["web"]);
    expect(await page.getByLabel("Name or Heat stack").inputValue()).toBe("we");
    await page.getByLabel("Remove the filter env=prod").click();
    await seesHandles(page, ["web", "web-held"]);
  });

  it("shows the rejection log, with filters", async () => {
    const page = await visit(server, "#/rejections");
    const entries = page.getByRole("listitem");
    await sees(entries.first(), "token_missing");
    await sees(entries.last(), "2 times");
    await page.getByLabel("Handle", { exact: true }).fill("web");
    await page.getByText("invalid_json").waitFor({ state: "detached" });
    await page.getByLabel("Code", { exact: true }).fill("invalid_json");
    await sees(page, "No rejection matches");
    await page.getByRole("link", { name: "Hour" }).click();
    await page.getByLabel("Handle", { exact: true }).fill("");
    await sees(entries, "quotes_stripped");
    expect(page.url()).toContain("since=1h");
  });

  it("draws one page of a long list at a time", async () => {
    const names = Array.from({ length: 53 }, (_, index) => `many-${index}`);
    for (const name of names) await server.ok("PUT", `/v1/handles/${name}?project=long`, {});
    const page = await visit(server, "#/?project=long");
    await seesHandles(page, names.slice(0, 50));
    await page.getByRole("link", { name: "Next page" }).click();
    await seesHandles(page, names.slice(50));
  });

  it("moves a handle to the settled ones without a reload", async () => {
    const handle = await server.ok("PUT", "/v1/handles/live?project=live", {});
    const page = await visit(server, "#/?project=live", { hurried: true });
    await sees(region(page, "Pending"), "live");
    await server.signal(handle);
    await sees(region(page, "Settled"), "Succeeded");
  });
});
