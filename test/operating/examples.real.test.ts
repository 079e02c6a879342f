// The systemd unit and the nginx example, in the real programs.
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseDuration } from "../../src/text/time.js";
import { startNginx } from "../support/nginx.js";
import { freePort, run, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { bin, startServer, type Server } from "../support/server.js";
import { certify } from "../support/certificates.js";
import { replacing, projectText } from "../support/files.js";
import { bearing, curl } from "../support/curl.js";

describeWith("systemd-analyze")("the systemd unit", () => {
  it("passes systemd-analyze verify with no remark", async () => {
    const folder = scratchFolder();
    const [command, unit] = [join(folder, "waitcond"), join(folder, "waitcond.service")];
    symlinkSync(bin, command);
    const text = projectText("integrations/systemd/waitcond.service");
    writeFileSync(unit, replacing(text, { "ExecStart=waitcond": `ExecStart=${command}` }));
    expect(await run("systemd-analyze", ["verify", unit])).toEqual({ code: 0, stdout: "", stderr: "" });
  });
});

describeWith(
  "nginx",
  "curl",
  "openssl",
)("behind nginx, under a path prefix,", () => {
  let server: Server, nginx: Awaited<ReturnType<typeof startNginx>>, url: string, caFile: string;
  const viaNginx = (...args: string[]) => curl("--cacert", caFile, ...args);
  const api = (path: string, ...args: string[]) => viaNginx(...bearing(server.adminKey), url + path, ...args);

  beforeAll(async () => {
    const [port, ca] = [await freePort(), await certify()];
    const { file } = await certify(ca, "localhost");
    const example = replacing(projectText("integrations/nginx/path-prefix.conf"), {
      "https://wait.example": `https://localhost:${port}`,
      "listen 443": `listen 127.0.0.1:${port}`,
      "/etc/ssl/wait.example/fullchain.pem": `${file}.pem`,
      "/etc/ssl/wait.example/key.pem": `${file}.key`,
    });
    const settings = Object.fromEntries([...example.matchAll(/(WAITCOND_\w+)=(.*)/g)].map((match) => match.slice(1)));
    [server, url, caFile] = [await startServer(settings), settings.WAITCOND_PUBLIC_URL, `${ca.file}.pem`];

    const site = replacing(example, { "127.0.0.1:8040": new URL(server.url).host });
    // This stands in for nginx's usual 60 s, which the example must override.
    nginx = await startNginx(`proxy_read_timeout 1s;\n${site}`, port);
  });

  it("one request waits past nginx's own limit, and another is then woken by a signal", async () => {
    const handle = await server.create();
    const woken = api(`/v1/handles/${handle.name}/result?timeout=600`);
    expect(await api(`/v1/handles/${handle.name}/wait?timeout=2`)).toMatchObject({ body: { state: "pending" } });
    expect((await run("sh", ["-c", handle.curl_cli], { env: { CURL_CA_BUNDLE: caFile } })).code).toBe(0);
    expect(await woken).toMatchObject({ status: 200, body: { state: "succeeded" } });
  });

  it("the example's limit is above the longest wait, of 12 hours", () => {
    const [, number, unit] = /proxy_read_timeout (\d+)([smhd]?);/.exec(
      projectText("integrations/nginx/path-prefix.conf"),
    );
    expect(parseDuration(number + unit)).toBeGreaterThan(12 * 3600);
  });

  it("the command works, and a signal has the machine's own address whatever it claims", async () => {
    const handle = await server.create();
    const claiming = ["--interface", "127.0.0.9", "-H", "X-Forwarded-For: 192.0.2.1"];
    await viaNginx(...claiming, "-d", "status=SUCCESS&id=rack/1", handle.signal_url);
    const env = { WAITCOND_URL: url, NODE_EXTRA_CA_CERTS: caFile };
    expect((await server.cli(["signals", handle.name, "--field", "source"], { env })).stdout).toBe("127.0.0.9\n");
    await server.cli(["forget", handle.name, "rack/1"], { env });
    expect(await server.read(handle)).toMatchObject({ received: 0 });
  });

  it("the dashboard and its files are there", async () => {
    const page = await viaNginx("-L", url);
    const files = [...page.text.matchAll(/(?:src|href)="(.*?)"/g)].map(([, link]) => new URL(link, `${url}/`).href);
    expect(files.length).toBeGreaterThan(1);
    for (const file of files) expect([file, (await viaNginx(file)).status]).toEqual([file, 200]);
  });

  it("a body that is too large is waitcond's to refuse", async () => {
    const [handle, file] = [await server.create(), join(scratchFolder(), "body")];
    writeFileSync(file, "x".repeat(1_100_000));
    expect((await viaNginx("--data-binary", `@${file}`, handle.signal_url)).body.code).toBe("too_large");
    expect(await server.read(handle)).toMatchObject({ rejections: 1 });
  });

  it("nginx logs no token, even for a bad request or with the server down", async () => {
    const handle = await server.create();
    expect((await viaNginx("-H", "Content-Length: x", handle.signal_url)).status).toBe(400);
    await server.stop();
    expect((await viaNginx("-d", "SUCCESS", handle.signal_url)).status).toBe(502);
    await nginx.stop();
    expect(nginx.log()).not.toContain(handle.token);
  });
});
