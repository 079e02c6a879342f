import { symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { codeBlocks, projectPath, replacing } from "../support/files.js";
import { eventually, freePort, run, scratchFolder, start } from "../support/processes.js";
import { bin, startServer } from "../support/server.js";

it("prints a failure with the manual's receiver, which refuses a message that is not signed", async () => {
  const [register, program, fail, printed] = codeBlocks("docs/webhooks.md")["Receive your first message"];
  const [server, cwd, port] = [await startServer(), scratchFolder(), String(await freePort())];
  symlinkSync(bin, join(cwd, "waitcond"));
  symlinkSync(projectPath("node_modules"), join(cwd, "node_modules"));
  writeFileSync(join(cwd, "receiver.mjs"), replacing(program, { 9000: port }));
  const sh = (script: string) =>
    run("sh", ["-ec", script], { env: { ...server.env, PATH: cwd + delimiter + process.env.PATH } });

  const { stdout: secret } = await sh(`${replacing(register, { 9000: port })}printf %s "$WEBHOOK_SECRET"`);
  const receiver = start(process.execPath, ["receiver.mjs"], { cwd, env: { WEBHOOK_SECRET: secret } });
  const unsigned = await eventually(() => fetch(`http://127.0.0.1:${port}/hook`, { method: "POST", body: "{}" }));
  expect(unsigned.status).toBe(400);
  expect(await sh(fail)).toMatchObject({ code: 0, stderr: "" });
  expect(await eventually(() => receiver.output.stdout)).toBe(printed);
});
