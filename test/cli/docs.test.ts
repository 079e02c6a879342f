import { symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { codeBlocks } from "../support/files.js";
import { run, scratchFolder } from "../support/processes.js";
import { bin, useServer } from "../support/server.js";

const server = useServer();

it.each([
  ["docs/cli.md", ["10.0.0.12"]],
  ["docs/handles.md", [codeBlocks("docs/handles.md")["How a wait works"][1].trim(), "succeeded"]],
])("the examples in %s work as they stand", async (page, printed) => {
  await server.ok("DELETE", "/v1/handles/web");
  const folder = scratchFolder();
  symlinkSync(bin, join(folder, "waitcond"));
  const env = { WAITCOND_DATA_DIR: server.dataFolder, PATH: folder + delimiter + process.env.PATH };
  const lastLines = [];
  const blocks = Object.values(codeBlocks(page)).flat();
  // The other blocks show output, or call a server elsewhere.
  for (const example of blocks.filter((block) => block.includes("waitcond create"))) {
    const { code, stdout } = await run("sh", ["-ec", example], { env });
    lastLines.push([code, stdout.trim().split("\n").at(-1)]);
  }
  expect(lastLines).toEqual(printed.map((line) => [0, line]));
});
