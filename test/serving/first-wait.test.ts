// The story that waitcond exists for, with the built server and command, real PowerShell and real curl.
import { join } from "node:path";
import { eventually, freePort, run, scratchFolder, start } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { bin, startServer, type Server } from "../support/server.js";

const WINDOWS_LINE = `Invoke-WebRequest -Uri "$wc_endpoint" -Headers @{"X-Auth-Token" = "$wc_token"} -ContentType "application/json" -Body '{"Status" : "SUCCESS"}' -Method "POST" -UseBasicParsing`;

let server: Server;
beforeAll(async () => void (server = await startServer()));

const create = async (...args: string[]) => JSON.parse((await server.cli(["create", "--json", ...args])).stdout);

describeWith("pwsh")("the line that Heat drops", () => {
  function runLine({ endpoint, token }) {
    const script = `$wc_endpoint = '${endpoint}'; $wc_token = '${token}'; $answer = ${WINDOWS_LINE}\n$answer.Content`;
    return run("pwsh", [
      "-NoProfile",
      "-Command",
      `try { ${script} } catch { $_.Exception.Message; $_.ErrorDetails.Message }`,
    ]);
  }

  it("ends the wait with exit 0, and is told of its spelling", async () => {
    const handle = await create("win10", "--timeout", "600");
    const waiting = server.cli(["wait", "win10"]);
    expect(JSON.parse((await runLine(handle)).stdout)).toMatchObject({
      counted: true,
      notes: [{ code: "field_spelling" }],
    });
    expect((await waiting).code).toBe(0);
  });

  it("is refused by name on a strict handle, and the timeout says so", async () => {
    const handle = await create("strict", "--strict", "--timeout", "1", "--start", "manual");
    const { stdout } = await runLine(handle);
    expect(stdout).toMatch(/400 \(A field name is not spelled exactly\)[^]*Status/);
    expect(await eventually(() => server.logged("signal_rejected")[0])).toMatchObject({
      ...{ code: "field_spelling", handle: "strict", source: "127.0.0.1" },
      ...{ detail: expect.stringContaining("Status"), request_id: expect.any(String) },
    });
    expect((await server.cli(["rejections"])).stdout).toMatch(/field_spelling[^]*Status/);
    expect((await server.cli(["wait", "strict", "--start"])).code).toBe(124);
    expect((await server.read(handle)).reason).toMatch(
      /^0 of 1 received; 1 signal refused for field_spelling: .*Status/,
    );
  });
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
