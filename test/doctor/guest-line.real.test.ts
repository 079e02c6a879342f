// The lines that the doctor prints for a machine, in the real shells.
import { createServer } from "node:http";
import { dirname } from "node:path";
import { certify } from "../support/certificates.js";
import { listen } from "../support/listen.js";
import { freePort, run, scratchFile } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startServer } from "../support/server.js";
import { examine, readTraces } from "./support.js";

const REACHED = "OK: reached the right waitcond server, which sees this machine as 127.0.0.1";
const MISSED = "FAILED: did not reach the right waitcond server";

describe.each([
  ["sh", ["-ec"], "guest_sh"],
  ["bash", ["-c"], "guest_sh"],
  ["pwsh", ["-NoProfile", "-Command"], "guest_powershell"],
])("the line for %s", (shell, flags, field) => {
  async function runLine(line: string, options = {}) {
    const { code, stdout } = await run(shell, [...flags, line], options);
    const said = stdout.trim().split("\n").at(-1);
    if (field === "guest_sh") expect(code).toBe(said === REACHED ? 0 : 1);
    return said;
  }

  describeWith(
    shell,
    "curl",
    "openssl",
  )("on a machine", () => {
    it("reaches the server, holds no credentials, counts nothing, and ends after a day", async () => {
      const server = await startServer();
      const handle = await server.create({ fail_on_malformed: true, timeout: "2d" });
      const line = (await examine(server))[field];
      expect(line).not.toMatch(new RegExp(`eyJ|\n|${server.adminKey}|${handle.id}`));
      const before = await readTraces(server);
      expect(await runLine(line)).toBe(REACHED);
      expect(await readTraces(server)).toEqual(before);
      expect(await server.read(handle)).toMatchObject({ state: "pending", received: 0, rejections: 0 });
      await server.clock.advance(86_400);
      expect(await runLine(line)).toBe(MISSED);
    });

    it("fails where there is nothing, another waitcond, a page or a redirect", async () => {
      const server = await startServer();
      const line = (await examine(server))[field];
      const page = await listen(createServer((_, response) => response.end("<html>OK</html>")));
      const moved = await listen(
        createServer(({ url }, response) => response.writeHead(307, { location: server.url + url }).end()),
      );
      for (const url of [`http://127.0.0.1:${await freePort()}`, (await startServer()).url, page.url, moved.url])
        expect([url, await runLine(line.replace(server.url, url))]).toEqual([url, MISSED]);
    });

    it("needs the private CA", async () => {
      const ca = await certify();
      const { file } = await certify(ca, "127.0.0.1");
      const server = await startServer({ WAITCOND_TLS_CERT: `${file}.pem`, WAITCOND_TLS_KEY: `${file}.key` });
      const env = { ...server.env, WAITCOND_URL: server.url.replace("http", "https") };
      const line = (await examine({ env }, "--ca-file", `${ca.file}.pem`))[field];
      const trusting = (caFile: string) => ({ cwd: dirname(caFile), env: { SSL_CERT_FILE: caFile } });
      expect(await runLine(line, trusting(scratchFile("ca.pem", ca.cert)))).toBe(REACHED);
      expect(await runLine(line, trusting(scratchFile("ca.pem", (await certify()).cert)))).toBe(MISSED);
    });
  });
});
