// The Windows agent's ready checks, and its way to the server.
import http from "node:http";
import { listen } from "../support/listen.js";
import { freePort } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { startFront } from "./front.js";
import { bootPowerShell, preparePowerShell, prepareWindows, windowsMachine } from "./windows-machine.js";

const server = useServer();

describeWith("pwsh")("ready checks on Windows", () => {
  it("are awaited in turn, each as the stage", async () => {
    const statuses = [503, 302];
    const { port } = await listen(
      http.createServer((_, response) => response.writeHead(statuses.shift() ?? 204).end()),
    );
    const checks = [`tcp:${port}`, `http://127.0.0.1:${port}/up?key=a`, "unit:My Service", "cmd:Test-Path made"];
    const handle = await server.create();
    const query = new URLSearchParams(checks.map((check) => ["ready", check]));
    const { text } = await server.api("POST", `/v1/handles/${handle.name}/userdata?${query}`, "#ps1\n1 > made");
    const host = windowsMachine();
    host.write("service My Service", "Running");
    await host.boot(text);
    const events = (await server.read(handle, "/events")).items;
    const names = [`tcp:${port}`, `http://127.0.0.1:${port}`, "unit:My Service", "cmd:Test-Path"];
    expect(events.filter(({ type }) => type === "progress").map(({ reason }) => reason)).toEqual([
      "started",
      ...names.map((name) => `waiting for ${name}`),
    ]);
    expect({ statuses, state: (await server.read(handle)).state }).toEqual({ statuses: [], state: "succeeded" });
  });

  it.each([
    ["tcp:127.0.0.1:PORT", "tcp:127.0.0.1:PORT", /refused/],
    ["URL/absent", "URL", /HTTP 404/],
    ["unit:W3SVC", "unit:W3SVC", /The service is Stopped/],
    ["cmd:Test-Path absent", "cmd:Test-Path", /False/],
    ["cmd:sh -c 'echo private; exit 2'", "cmd:sh", /private/],
    ["cmd:Wait-Event -Timeout 20", "cmd:Wait-Event", /did not end/],
  ])("fail the machine when %s does not hold in time", async (check, name, cause) => {
    const port = String(await freePort());
    const fill = (text: string) => text.replace("PORT", port).replace("URL", server.url);
    const query = { ready: fill(check), ready_timeout: "1" };
    const { host, boot } = await prepareWindows(server, "#ps1\nwaitcond-stage earlier", query);
    host.write("service W3SVC", "Stopped");
    const reason = `The ready check ${fill(name)} did not hold within 1 s`;
    expect(await boot()).toMatchObject({ code: 0, status: "FAILURE", reason, log: expect.stringMatching(cause) });
  });
});

describeWith("pwsh")("a result from Windows", () => {
  it("is tried again after a proxy's 408 and 429", async () => {
    const front = await startFront();
    front.statuses.push(408, 429);
    expect((await bootPowerShell(front.server, "exit 0")).status).toBe("SUCCESS");
    expect(front.statuses).toEqual([]);
  });

  it("is kept over a restart until it has arrived", async () => {
    const front = await startFront();
    front.statuses.push(503);
    const { host, boot, signal } = await preparePowerShell(
      front.server,
      "function global:Start-Sleep { Stop-Process -Id $PID -Force }; exit 9",
    );
    expect((await boot()).status).toBe("PROGRESS");
    await host.restart();
    expect(await signal()).toMatchObject({ status: "FAILURE", reason: "The script exited with code 9" });
  });

  it("goes through the proxy that was given, with its password, or past the machine's", async () => {
    const seen: string[] = [];
    const proxy = http.createServer((request, response) => {
      const { url, method, headers } = request;
      if (headers["proxy-authorization"] !== `Basic ${btoa("me:p@ss")}`)
        return request.resume().on("end", () => response.writeHead(407, { "Proxy-Authenticate": "Basic" }).end());
      seen.push(url);
      const path = url.slice(server.url.length);
      const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      request.pipe(http.request(server.url + path, { method, headers }, relay));
    });
    const address = `127.0.0.1:${(await listen(proxy)).port}`;
    expect((await bootPowerShell(server, "exit 0", { proxy: `http://me:p%40ss@${address}` })).status).toBe("SUCCESS");
    expect(seen.filter((url) => !url.includes("/beat?"))).toHaveLength(2);
    expect(seen.join()).toContain("/beat?");

    const { host, boot } = await preparePowerShell(server, "exit 0", { proxy: "none" });
    Object.assign(host.env, { http_proxy: `http://${address}`, no_proxy: "", NO_PROXY: "" });
    expect((await boot()).status).toBe("SUCCESS");
  });
});
