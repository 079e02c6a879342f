// A new user's first steps, with the built command and real curl.
import { join } from "node:path";
import { codeBlocks } from "../support/files.js";
import { eventually, freePort, run, scratchFolder, start } from "../support/processes.js";
import { bin, useServer } from "../support/server.js";

const server = useServer();

const create = async (...args: string[]) => JSON.parse((await server.cli(["create", "--json", ...args])).stdout);

it("the README's first wait succeeds, and a second run cannot pass on the first one's signals", async () => {
  const lines = codeBlocks("README.md")["A first wait"][0].replaceAll("npx waitcond", `node ${bin}`);
  const type = () => run("sh", ["-ec", lines], { env: server.env });
  const first = await type();
  expect([first.code, first.stdout + first.stderr]).toEqual([0, expect.stringContaining("web succeeded: 2 of 2")]);
  expect(await type()).toMatchObject({ code: 2, stderr: expect.stringContaining("--reset") });
});

describe("curl_cli", () => {
  it("works pasted and from an unquoted variable", async () => {
    const handle = await create("--count", "2");
    expect(handle.curl_cli).toMatch(/^[\w ./:-]+$/);
    expect((await run("sh", ["-c", handle.curl_cli])).code).toBe(0);
    expect((await run("sh", ["-c", "$NOTIFY"], { env: { NOTIFY: handle.curl_cli } })).code).toBe(0);
    expect(await server.read(handle)).toMatchObject({ state: "succeeded", received: 2 });
  });

  it("ends the wait with exit 1 and the sender's reason on a failure", async () => {
    const handle = await create();
    const waiting = server.cli(["wait", handle.name]);
    await run("sh", ["-c", `${handle.curl_cli} --data-binary '{"status":"FAILURE","reason":"disk full"}'`]);
    const { code, stdout, stderr } = await waiting;
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining("disk full")]);
  });

  it("exits non-zero for a body that cannot be read, which never counts", async () => {
    const handle = await create();
    for (const body of ["{status:SUCCESS}", '["SUCCESS"]', "all good", '{"status":"SUCCESS"']) {
      expect((await run("sh", ["-c", `${handle.curl_cli} --data-binary "$1"`, "sh", body])).code).toBe(22);
    }
    expect(await server.read(handle)).toMatchObject({ state: "pending", received: 0, rejections: 4 });
  });

  it("counts all of 500 signals without ids that are sent at once", async () => {
    const handle = await create("--count", "500");
    const half = [
      "-fsS",
      "-X",
      "POST",
      "--parallel",
      "--parallel-immediate",
      "--parallel-max",
      "250",
      ...Array(250).fill(handle.signal_url),
    ];
    const sent = await Promise.all([run("curl", half), run("curl", half)]);
    expect(sent.map(({ stdout }) => stdout.match(/"counted":true/g).length)).toEqual([250, 250]);
    expect(await server.read(handle)).toMatchObject({ state: "succeeded", received: 500 });
    expect(Object.keys(await server.read(handle, "/data"))).toEqual(
      Array.from({ length: 500 }, (_, index) => String(index + 1)),
    );
  });
});

it("needs no settings: serve says what to type, and the command finds the server", async () => {
  const env = { XDG_DATA_HOME: join(scratchFolder(), "share") };
  // The port alone is given, since the default one may be in use on the machine that runs the tests.
  const serving = start(process.execPath, [bin, "serve", "--listen", String(await freePort())], { env });
  await eventually(() => serving.output.stdout.includes("waitcond create demo"));
  for (const args of ["create demo", "signal demo", "wait demo"]) {
    expect(await run(process.execPath, [bin, ...args.split(" ")], { env })).toMatchObject({ code: 0 });
  }
});
