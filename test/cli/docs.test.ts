import { readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { run, scratchFolder } from "../support/processes.js";
import { bin, startServer } from "../support/server.js";

const examplesIn = (page: string, language: string) =>
  [...readFileSync(page, "utf8").matchAll(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``, "g"))].map(([, code]) => code);

it("the examples in docs/cli.md work as they stand", async () => {
  const { dataFolder } = await startServer();
  const folder = scratchFolder();
  symlinkSync(bin, join(folder, "waitcond"));
  const env = { WAITCOND_DATA_DIR: dataFolder, PATH: folder + delimiter + process.env.PATH };
  const lastLines = [];
  for (const example of examplesIn("docs/cli.md", "sh")) {
    const { code, stdout } = await run("sh", ["-ec", example], { env });
    lastLines.push([code, stdout.trim().split("\n").at(-1)]);
  }
  expect(lastLines).toEqual([
    [0, "10.0.0.12"],
    [0, "succeeded"],
  ]);
});

it("the example in docs/typescript.md works as it stands", async () => {
  const { env } = await startServer();
  const [example] = examplesIn("docs/typescript.md", "js");
  const ran = await run(process.execPath, ["--input-type=module", "-e", example], { env });
  expect(ran).toEqual({ code: 0, stdout: "web-1 10.0.0.11\n", stderr: "" });
});
