import { writeFileSync } from "node:fs";
import { eventually, freePort } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startFront, type Front } from "./front.js";
import { certify, type Certificate } from "../support/certificates.js";
import { boot, busybox, dashCurl, dashWget, needs, powershell, prepare, type Kind } from "./machine.js";

const misses = ({ stdout, stderr }: { stdout: string; stderr: string }) =>
  (stdout + stderr).match(/^waitcond: .*/gm) ?? [];

describe("over HTTP", () => {
  let front: Front;
  beforeAll(async () => {
    front = await startFront();
  });
  beforeEach(() => front.urls.splice(0));
  const results = () => front.urls.filter((url) => url.includes("exit_code"));

  /** Closes the port, and gives a way to open it again. */
  function takeDown() {
    const { port } = front.listener.address() as { port: number };
    front.listener.close().closeAllConnections();
    return () => front.listener.listen(port, "127.0.0.1");
  }

  for (const kind of [dashCurl, dashWget, busybox, powershell]) {
    describeWith(...needs(kind))(kind.name, () => {
      it("runs the script while the server is down, and reports once it is up", async () => {
        const { handle, host, userdata, outcome } = await prepare(front.server, kind, "echo ran");
        const bringUp = takeDown();
        const running = host.boot(userdata);
        await eventually(() => running.output.stdout.includes("ran\n"));
        const before = misses(running.output).length;
        await eventually(() => misses(running.output).length > before).finally(bringUp);
        const { state, stdout, stderr } = await outcome(running);
        expect(state).toBe("succeeded");
        expect(stdout + stderr).toMatch(/connect|refused/i);
        expect(stdout + stderr).not.toContain(handle.token);
      });

      it("retries after a proxy's 503, 408 and 429, and after a 200 that is not waitcond's", async () => {
        front.statuses.push(503, 408, 429, 200);
        const { host, outcome } = await prepare(front.server, kind, "exit 3");
        host.hurry();
        expect((await outcome()).state).toBe("failed");
        expect(results()).toHaveLength(5);
      });

      it("goes through the proxy that is named, and past the machine's with none", async () => {
        const { port } = front.listener.address() as { port: number };
        const [working, closed] = [`http://127.0.0.1:${port}`, `http://127.0.0.1:${await freePort()}`];
        // busybox turns a POST through a proxy into a GET.
        for (const proxy of kind === busybox ? ["none"] : [working, "none"]) {
          const isProxied = proxy === working;
          front.urls.length = 0;
          const { host, userdata, outcome } = await prepare(front.server, kind, "echo ran", { proxy });
          expect((await outcome(host.boot(userdata, { env: { http_proxy: closed, no_proxy: "" } }))).state).toBe(
            "succeeded",
          );
          // A request to a proxy names the whole URL.
          expect(front.urls.map((url) => url.startsWith("http://"))).toEqual([isProxied, isProxied]);
        }
      });

      it("does not retry a 4xx, and lets the script finish", async () => {
        const script = `${kind.format === "sh" ? "set -e" : "$ErrorActionPreference = 'Stop'"}; waitcond-stage a; echo ran`;
        const { handle, outcome } = await prepare(front.server, kind, script);
        await front.server.ok("POST", `/v1/handles/${handle.name}/reset`);
        const printed = await outcome();
        expect(printed).toMatchObject({ code: 0, state: "pending", stdout: expect.stringContaining("ran\n") });
        expect(misses(printed).join()).toContain("401");
        expect(front.urls).toHaveLength(3);
      });
    });
  }

  describeWith("dash")("a start that met no server", () => {
    it("is reported later, while the script still runs", async () => {
      const script = "echo ran; for n in $(seq 300); do [ -e go ] && break; sleep 0.1; done";
      const { host, userdata, signals, outcome } = await prepare(front.server, dashCurl, script);
      const bringUp = takeDown();
      const running = host.boot(userdata);
      await eventually(() => running.output.stdout).finally(bringUp);
      await eventually(async () => (await signals())[0].reason === "started");
      writeFileSync(host.path("go"), "");
      expect((await outcome(running)).state).toBe("succeeded");
    });
  });
});

describeWith("openssl")("over HTTPS with a private CA", () => {
  let front: Front;
  let ca: Certificate, lookalikeCa: Certificate, good: Certificate, misnamed: Certificate;
  beforeAll(async () => {
    [ca, lookalikeCa] = [await certify(), await certify()];
    const issuing = await certify(ca);
    const served = async (host: string) => {
      const leaf = await certify(issuing, host);
      return { ...leaf, cert: leaf.cert + issuing.cert };
    };
    [good, misnamed] = [await served("localhost"), await served("other.test")];
    front = await startFront(good);
  });

  /** Boots against a server that is not to be trusted. It turns the retries' pauses into an end. */
  async function bootUntrusted(kind: Kind, served: Certificate, query: object) {
    front.listener.setSecureContext(served);
    front.urls.length = 0;
    const { host, userdata } = await prepare(front.server, kind, "echo ran", query);
    const stop = kind.format === "sh" ? "" : "function global:Start-Sleep { [Environment]::Exit(1) }\n";
    host.stub("sleep", '[ "$1" = 1 ] && kill $PPID');
    return misses(await host.boot(stop + userdata).finished);
  }

  const busyboxOpenssl = { ...busybox, name: "busybox and openssl", programs: ["busybox", "openssl"] };
  for (const kind of [dashCurl, dashWget, busyboxOpenssl, powershell]) {
    describeWith(...needs(kind))(kind.name, () => {
      it("reports to a server that the CA vouches for", async () => {
        front.listener.setSecureContext(good);
        const bundle = `${lookalikeCa.cert}A comment\n${ca.cert}`.replaceAll("\n", "\r\n");
        expect((await boot(front.server, kind, "echo ran", { ca: bundle })).state).toBe("succeeded");
      });

      it.each([
        ["no CA", () => bootUntrusted(kind, good, {})],
        ["another CA of the same name", () => bootUntrusted(kind, good, { ca: lookalikeCa.cert })],
        ["a certificate for another host", () => bootUntrusted(kind, misnamed, { ca: ca.cert })],
      ])("sends nothing with %s", async (_, attempt) => {
        expect(await attempt()).not.toEqual([]);
        expect(front.urls).toEqual([]);
      });
    });
  }

  describeWith("busybox")("busybox without openssl", () => {
    it("sends nothing, since it would not check the certificate", async () => {
      expect(await bootUntrusted(busybox, good, { ca: ca.cert })).toContain(
        "waitcond: no client: install curl or GNU wget",
      );
      expect(front.urls).toEqual([]);
    });
  });
});
