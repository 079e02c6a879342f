// Takes the manual's pictures. docs/code.md has the command.
import { projectPath } from "../support/files.js";
import { useServer } from "../support/server.js";
import { region, sees, visit } from "./browser.js";
import { playStuckBoot } from "./stuck-boot.js";

const server = useServer();

it("takes the pictures of a stuck boot", async () => {
  await playStuckBoot(server);
  const page = await visit(server, "#/handles/web-fleet", {
    viewport: { width: 1280, height: 890 },
    deviceScaleFactor: 1.5,
  });
  await sees(region(page, "Waiting for"), "Waiting for cache lock");
  await sees(region(page, "Refused"), "quotes_stripped");
  await page.screenshot({ path: projectPath("docs/dashboard.png") });
  await region(page, "Waiting for").getByRole("link", { name: "web-137" }).click();
  await sees(page.getByRole("log"), "Waiting for cache lock");
  await sees(region(page, "Stages"), "usually");
  await page.mouse.move(0, 0);
  await page.screenshot({ path: projectPath("docs/dashboard-machine.png") });
});
