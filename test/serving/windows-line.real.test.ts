// The story that waitcond exists for, with the built command and real PowerShell.
import { eventually, run } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";

const WINDOWS_LINE = `Invoke-WebRequest -Uri "$wc_endpoint" -Headers @{"X-Auth-Token" = "$wc_token"} -ContentType "application/json" -Body '{"Status" : "SUCCESS"}' -Method "POST" -UseBasicParsing`;

const server = useServer();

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
