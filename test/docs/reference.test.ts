// The reference pages are made from the code. `npm run docs` runs this file so that it writes them.
import { writeFileSync } from "node:fs";
import { renderCommands } from "../../scripts/reference/commands.js";
import { renderMetrics } from "../../scripts/reference/metrics.js";
import { renderRoutes } from "../../scripts/reference/routes.js";
import { renderSettings } from "../../scripts/reference/settings.js";
import { projectPath, projectText } from "../support/files.js";
import { importNatively } from "../support/native.js";

const prettier = await importNatively("prettier");

it.each([
  ["docs/reference/commands.md", renderCommands],
  ["docs/reference/metrics.md", renderMetrics],
  ["docs/reference/routes.md", renderRoutes],
  ["docs/reference/settings.md", renderSettings],
])("%s is as `npm run docs` makes it", async (page, render) => {
  const filepath = projectPath(page);
  const text = await prettier.format(await render(), { ...(await prettier.resolveConfig(filepath)), filepath });
  if (process.env.WRITE_REFERENCE) writeFileSync(filepath, text);
  expect(projectText(page)).toBe(text);
});
