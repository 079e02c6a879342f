import { symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { codeBlocks } from "../support/files.js";
import { run, scratchFolder } from "../support/processes.js";
import { bin, useServer } from "../support/server.js";

const server = useServer();

it("the examples in docs/cli.md work as they stand", async () => {
  const folder = scratchFolder();
  symlinkSync(bin, join(folder, "waitcond"));
  const env = { WAITCOND_DATA_DIR: server.dataFolder, PATH: folder + delimiter + process.env.PATH };
  const lastLines = [];
  const blocks = Object.values(codeBlocks("docs/cli.md")).flat();
  // The other blocks show output.
  for (const example of blocks.filter((block) => /^waitcond /m.test(block))) {
    const { code, stdout } = await run("sh", ["-ec", example], { env });
    lastLines.push([code, stdout.trim().split("\n").at(-1)]);
  }
  expect(lastLines).toEqual([
    [0, "10.0.0.12"],
    [0, "succeeded"],
  ]);
});
