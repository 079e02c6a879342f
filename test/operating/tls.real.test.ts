import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { connect as connectTls } from "node:tls";
import { seriesOf } from "../support/api.js";
import { eventually, freePort, run, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { spawnServer, startServer } from "../support/server.js";
import { certify, type Certificate } from "../support/certificates.js";
import { bearing, curl } from "../support/curl.js";

/** curl's exit code for a certificate that it does not trust. */
const UNTRUSTED = 60;

describeWith("curl", "openssl")("with TLS,", () => {
  let ca: Certificate, nextCa: Certificate, first: Certificate, next: Certificate;
  const trusting = ({ file }: Certificate) => ["--cacert", `${file}.pem`];

  beforeAll(async () => {
    [ca, nextCa] = [await certify(), await certify()];
    const issuing = await certify(ca);
    const leaf = await certify(issuing, "localhost");
    [first, next] = [{ ...leaf, cert: leaf.cert + issuing.cert }, await certify(nextCa, "localhost")];
  });

  async function startTls() {
    const folder = scratchFolder();
    const files = { WAITCOND_TLS_CERT: join(folder, "cert.pem"), WAITCOND_TLS_KEY: join(folder, "key.pem") };
    function install({ cert, key }: { cert: string; key: string }) {
      writeFileSync(files.WAITCOND_TLS_CERT, cert);
      writeFileSync(files.WAITCOND_TLS_KEY, key);
    }
    install(first);
    const [port, signalPort] = [await freePort(), await freePort()];
    const [url, signalUrl] = [`https://localhost:${port}`, `https://localhost:${signalPort}`];
    const server = await spawnServer({
      ...files,
      WAITCOND_LISTEN: `127.0.0.1:${port}`,
      WAITCOND_SIGNAL_LISTEN: `127.0.0.1:${signalPort}`,
      WAITCOND_PUBLIC_URL: signalUrl,
    });
    const api = (path: string, ...args: string[]) =>
      curl(...trusting(ca), ...bearing(server.adminKey), url + path, ...args);
    const handle = (await api("/v1/handles", "-d", '{"name": "web"}')).body;
    return { server, port, url, api, handle, install };
  }

  it("curl signals through a chain, and the command waits", async () => {
    const { server, url, handle } = await startTls();
    expect(server.logged("listening")[0].url).toMatch(/^https:/);
    const signalled = await run("sh", ["-c", handle.curl_cli], { env: { CURL_CA_BUNDLE: `${ca.file}.pem` } });
    expect(signalled.code).toBe(0);
    const env = { WAITCOND_URL: url, NODE_EXTRA_CA_CERTS: `${ca.file}.pem` };
    expect(await server.cli(["wait", "web", "--field", "state"], { env })).toMatchObject({ stdout: "succeeded\n" });
  });

  it("a client that distrusts the certificate or speaks plain HTTP is logged, and a bare connection is not", async () => {
    const { server, port, api, handle } = await startTls();
    await once(connect(port, "127.0.0.1").end().resume(), "close");
    expect((await curl(...trusting(nextCa), "-d", "SUCCESS", handle.signal_url)).code).toBe(UNTRUSTED);
    expect((await curl("-d", "SUCCESS", handle.signal_url.replace("https:", "http:"))).code).not.toBe(0);
    await eventually(() => server.logged("tls_failed").length >= 2);
    expect(server.logged("tls_failed")).toMatchObject([
      { detail: "tlsv1 alert unknown ca", source: "127.0.0.1" },
      { detail: "http request", source: "127.0.0.1" },
    ]);
    expect((await api("/v1/handles/web")).body.received).toBe(0);
  });

  it("SIGHUP brings a new certificate to both listeners, and a wait goes on", async () => {
    const { server, url, api, handle, install } = await startTls();
    const waiting = api("/v1/handles/web/wait?timeout=600");
    await eventually(async () => seriesOf((await api("/metrics")).text).waitcond_waiters === 1);
    install(next);
    process.kill(server.pid(), "SIGHUP");
    const { expires_at } = await eventually(() => server.logged("tls_reloaded")[0]);
    expect(Date.parse(expires_at)).toBeGreaterThan(Date.now());
    expect((await api("/readyz")).code).toBe(UNTRUSTED);
    expect((await curl(...trusting(nextCa), `${url}/readyz`)).status).toBe(200);
    expect((await curl(...trusting(nextCa), "-d", "SUCCESS", handle.signal_url)).body.counted).toBe(true);
    expect((await waiting).body.state).toBe("succeeded");
  });

  it("SIGHUP keeps the old certificate when only half of the new one is there", async () => {
    const { server, api, install } = await startTls();
    install({ cert: next.cert, key: first.key });
    process.kill(server.pid(), "SIGHUP");
    expect((await eventually(() => server.logged("tls_reload_failed")[0])).detail).toContain("WAITCOND_TLS_KEY");
    expect((await api("/readyz")).status).toBe(200);
  });

  it("a connection that never begins its handshake does not keep the server from stopping", async () => {
    const { server, port, api } = await startTls();
    const silent = connect(port, "127.0.0.1").on("error", () => undefined);
    await api("/readyz");
    expect(await server.stop()).toMatchObject({ code: 0, stderr: "" });
    silent.destroy();
  });

  it("a sender that closes its side at once gets its answer", async () => {
    const { port } = await startTls();
    const socket = connectTls({ host: "127.0.0.1", port, servername: "localhost", ca: ca.cert });
    socket.end(`POST /signal/${"0".repeat(32)} HTTP/1.0\r\n\r\n`);
    expect(await text(socket)).toContain("handle_not_found");
  });

  it("files that cannot serve stop the start with the setting's name", async () => {
    const [cert, key, folder] = [`${first.file}.pem`, `${first.file}.key`, scratchFolder()];
    const [locked, elliptic, der] = ["locked", "elliptic", "der"].map((name) => join(folder, name));
    await run("openssl", ["pkey", "-in", key, "-aes128", "-passout", "pass:word", "-out", locked]);
    await run("openssl", ["genpkey", "-algorithm", "ed25519", "-out", elliptic]);
    await run("openssl", ["x509", "-in", cert, "-outform", "der", "-out", der]);
    for (const [WAITCOND_TLS_CERT, WAITCOND_TLS_KEY, words] of [
      [key, cert, "(--tls-cert) must name a PEM certificate"],
      [der, key, "(--tls-cert) must name a PEM chain"],
      [cert, locked, "(--tls-key) must name a PEM key with no passphrase"],
      [cert, `${next.file}.key`, "(--tls-key) must name the key of the first certificate"],
      [cert, elliptic, "(--tls-key) must name the key of the first certificate"],
    ])
      await expect(startServer({ WAITCOND_TLS_CERT, WAITCOND_TLS_KEY })).rejects.toThrow(words);
  });
});

it("without TLS, SIGHUP leaves the server running", async () => {
  const server = await spawnServer();
  process.kill(server.pid(), "SIGHUP");
  await server.create();
  expect((await server.stop()).code).toBe(0);
});
