import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { listen } from "../support/listen.js";
import { eventually, freePort } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { boot, busybox, dashCurl, dashWget, needs, prepare } from "./machine.js";

const server = useServer();

const withBash = { ...dashCurl, name: "bash", programs: ["curl", "bash"] };
const withPython = { ...dashCurl, name: "Python", programs: ["curl"], python: "/usr/bin/python3" };

for (const kind of [withBash, withPython, busybox]) {
  describeWith(...needs(kind), "/usr/bin/python3")(`a port, checked with ${kind.name},`, () => {
    it("is the stage until it is open", async () => {
      const port = await freePort();
      const { host, outcome, signals } = await prepare(server, kind, "true", { ready: `tcp:127.0.0.1:${port}` });
      if ("python" in kind) host.install("python3", kind.python);
      const ended = outcome();
      await eventually(async () => (await signals())[0].reason === `waiting for tcp:127.0.0.1:${port}`);
      await new Promise((resolve) => setTimeout(resolve, 1000));
      expect((await signals())[0].status).toBe("PROGRESS");
      await listen(createServer(), port);
      expect((await ended).state).toBe("succeeded");
    });
  });
}

for (const kind of [dashCurl, dashWget, busybox]) {
  describeWith(...needs(kind))(`a URL, checked with ${kind.name},`, () => {
    async function check(statuses: number[], query = {}) {
      const service = createServer((_, response) => response.writeHead(statuses.shift() ?? 503).end());
      const { port } = await listen(service, await freePort());
      const origin = `http://127.0.0.1:${port}`;
      return { origin, ...(await boot(server, kind, "true", { ready: `${origin}/health?key=secret`, ...query })) };
    }

    it("holds at its first 2xx", async () => {
      const statuses = [404, 204, 500];
      expect((await check(statuses)).state).toBe("succeeded");
      expect(statuses).toEqual([500]);
    });

    it("fails by its host's name alone, with the last answer in the log", async () => {
      const { origin, signal } = await check([], { ready_timeout: 1 });
      expect(signal.reason).toBe(`The ready check ${origin} did not hold within 1 s`);
      expect(signal.log).toContain("503");
    });
  });
}

describeWith("dash", "curl")("ready checks", () => {
  it("all have to hold, in order", async () => {
    const query = [
      ["ready", "cmd:echo é >>order"],
      ["ready", "unit:app"],
      ["ready", "cmd:echo 'c'\n echo \\\\d >>order"],
    ];
    const { handle, host, outcome } = await prepare(server, dashCurl, "true");
    const { text } = await server.api(
      "POST",
      `/v1/handles/${handle.name}/userdata?${new URLSearchParams(query)}`,
      "true",
    );
    host.stub("systemctl", '[ "$1" != status ] || echo "$4" >>"$HOME/order"');
    expect((await outcome(host.boot(text))).state).toBe("succeeded");
    expect((await host.exec("cat", ["order"]).finished).stdout).toBe("é\napp\n\\d\n");
  });

  it("end one that hangs", async () => {
    const { signal } = await boot(server, dashCurl, "true", {
      ready: "cmd:echo stuck; sleep 600",
      ready_timeout: "2s",
    });
    expect(signal).toMatchObject({ status: "FAILURE", log: expect.stringContaining("stuck") });
  });

  it("hold waitcond-done back too", async () => {
    const { host, outcome, signals } = await prepare(server, dashCurl, "waitcond-done", { ready: "cmd:test -e up" });
    const ended = outcome();
    await eventually(async () => (await signals())[0].reason === "waiting for cmd:test");
    writeFileSync(host.path("up"), "");
    expect((await ended).state).toBe("succeeded");
  });

  it("are not run after a failure", async () => {
    const { signal } = await boot(server, dashCurl, "exit 3", { ready: "cmd:false" });
    expect(signal.reason).toBe("The script exited with code 3");
  });
});
