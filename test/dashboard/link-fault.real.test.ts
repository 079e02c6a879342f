import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { newPage, sees, signIn, visit } from "./browser.js";

describeWith("chromium")("a load that the server refuses", () => {
  const server = useServer();
  beforeAll(() => server.create({ name: "web", expect: ["a"] }));

  it("is put down to the link when a part of the link is refused", async () => {
    const page = await visit(server, "#/nowhere");
    for (const [hash, subject] of [
      ["keys?cursor=x", "cursor"],
      ["keys?project=a+b", "project"],
      ["webhooks/a%20b", "name"],
      ["handles/web?events=x", "cursor"],
      [`handles/web?stage=${"x".repeat(2000)}`, "stage"],
      [`handles/web/machines/${"x".repeat(2000)}`, "search"],
    ]) {
      await page.goto(`${server.url}/#/${hash}`);
      await sees(page, `This link is damaged. ${subject} must be`);
    }
    await page.goto(`${server.url}/#/?label=a=${"x".repeat(2000)}`);
    await sees(page, "This link is damaged, or its filters are too long");
    expect(await page.getByText("openapi").count()).toBe(0);
  });

  it.each([
    ["#/keys", "/v1/keys", "cursor=x", "cursor must be"],
    ["#/?state=pending", "/v1/handles", "via=proxy", 'There is no query parameter "via"'],
  ])("is told as it is at %s, when a proxy has altered the request", async (hash, path, added, message) => {
    const page = await newPage();
    await page.route(
      ({ pathname }) => pathname === path,
      (route) => route.continue({ url: `${route.request().url()}&${added}` }),
    );
    await page.goto(`${server.url}/${hash}`);
    await signIn(page, server.adminKey);
    await sees(page.getByRole("alert"), message);
    expect(await page.getByText("damaged").count()).toBe(0);
  });
});
