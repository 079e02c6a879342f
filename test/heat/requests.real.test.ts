// The plug-in's requests against servers that misbehave. These need Heat's libraries, but no running Heat.
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { certify, type Certificate } from "../support/certificates.js";
import { projectPath } from "../support/files.js";
import { listen } from "../support/listen.js";
import { run, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { python, SKIP_PACKAGE_IMPORTS } from "./heat.js";

const KEY = "the-secret-api-key";

/** The value of a Python expression, or its error, under this [waitcond] section. */
async function evaluate(expression: string, section: Record<string, unknown>) {
  const config = join(scratchFolder(), "heat.conf");
  const lines = Object.entries({ api_key: KEY, ...section }).map(([name, value]) => `${name} = ${value}\n`);
  writeFileSync(config, `[waitcond]\n${lines.join("")}`);
  const program = `
${SKIP_PACKAGE_IMPORTS}
import time
from oslo_config import cfg
from waitcond_heat.api import RemoteHandle
from waitcond_heat.outage import Task, retry_blocking
cfg.CONF(["--config-file", sys.argv[1]])
print(${expression})`;
  const { stdout, stderr } = await run(python, ["-B", "-c", program, config], {
    cwd: projectPath("integrations/heat"),
  });
  expect(stderr).not.toContain(KEY);
  return (stdout + stderr).trim().split("\n").at(-1);
}

/** Gives these statuses in turn, then the last one for ever. 0 hangs up. */
async function answering(statuses: number[], tls?: Certificate) {
  const requests: string[] = [];
  const server = (tls ? createTlsServer(tls) : createServer()).on("request", (request, response) => {
    const status = statuses[requests.length] ?? statuses.at(-1);
    requests.push(`${request.method} ${request.url} ${request.headers.authorization}`);
    if (status === 0) request.socket.destroy();
    else response.writeHead(status, { location: "/elsewhere" }).end('{"ok": 1}');
  });
  const { port } = await listen(server);
  return { url: `${tls ? "https" : "http"}://127.0.0.1:${port}`, requests };
}

const GET = 'RemoteHandle("h", None).call("GET")';
const SIGNAL = 'retry_blocking(lambda: RemoteHandle("h", None).call("POST", "/signals", {}), is_repeatable=False)';
const OK = "{'ok': 1}";

describeWith("heat-manage", "openssl")("the plug-in's requests", () => {
  it("keeps the URL's path, and reads a key file saved on Windows", async () => {
    const { url, requests } = await answering([200]);
    const api_key_file = join(scratchFolder(), "key");
    writeFileSync(api_key_file, `\ufeff${KEY} \r\n`);
    expect(await evaluate(GET, { url: `${url}/wait/`, api_key: "", api_key_file })).toBe(OK);
    expect(requests).toEqual([`GET /wait/v1/handles/h Bearer ${KEY}`]);
  });

  it.each([
    [{ url: "" }, "url must be set"],
    [{ url: "127.0.0.1:8040" }, "url must be set"],
    [{ api_key: "" }, "exactly one of api_key and api_key_file"],
    [{ api_key_file: "/missing" }, "exactly one of api_key and api_key_file"],
    [{ api_key: "", api_key_file: "/missing" }, "api_key_file cannot be read: No such file"],
    [{ api_key: `${KEY}\n  more` }, "the API key must be one line"],
  ])("names the fault in %j", async (section, fault) => {
    const { url, requests } = await answering([200]);
    expect(await evaluate(GET, { url, ...section })).toContain(fault);
    expect(requests).toEqual([]);
  });

  it("follows no redirect", async () => {
    const { url, requests } = await answering([307]);
    expect(await evaluate(GET, { url })).toContain("The answer (HTTP 307) is not waitcond's");
    expect(requests).toHaveLength(1);
  });

  it("trusts a private certificate only through ca_file", async () => {
    const ca = await certify();
    const { url } = await answering([200], await certify(ca, "127.0.0.1"));
    expect(await evaluate(GET, { url })).toContain("the certificate at url is not trusted");
    expect(await evaluate(GET, { url, ca_file: `${ca.file}.pem` })).toBe(OK);
  });

  it("does not wait for a server that speaks no TLS", async () => {
    const { url } = await answering([200]);
    expect(await evaluate(GET, { url: url.replace("http", "https") })).toContain("no TLS connection can be made");
  });

  it("takes a handshake that the server closes cleanly for an outage", async () => {
    const closeNotify = Buffer.from([21, 3, 3, 0, 2, 1, 0]);
    const { port } = await listen(createTcpServer((socket) => socket.once("data", () => socket.end(closeNotify))));
    expect(await evaluate(GET, { url: `https://127.0.0.1:${port}` })).toContain("waitcond is unavailable");
  });

  it("gives up once an outage has lasted outage_seconds", async () => {
    const { url } = await answering([503]);
    const twoPolls = `[(task := Task(lambda: ${GET})).poll(), time.sleep(1), task.poll()]`;
    expect(await evaluate(twoPolls, { url })).toBe("[False, None, False]");
    expect(await evaluate(twoPolls, { url, outage_seconds: 1 })).toContain("waitcond is unavailable: HTTP 503");
  });

  it("repeats a read whatever went wrong", async () => {
    const { url } = await answering([0, 502, 200]);
    expect(await evaluate(`retry_blocking(lambda: ${GET})`, { url })).toBe(OK);
  });

  it("repeats a signal that was turned away, but not one that may have counted", async () => {
    expect(await evaluate(SIGNAL, { url: (await answering([503, 200])).url })).toBe(OK);
    const { url, requests } = await answering([0, 200]);
    expect(await evaluate(SIGNAL, { url })).toContain("waitcond is unavailable");
    expect(requests).toHaveLength(1);
  });
});
