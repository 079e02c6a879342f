import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { apiAt, ask } from "../support/api.js";
import { freePort, run, scratchFolder } from "../support/processes.js";
import { bin, spawnServer, startServer, type Server } from "../support/server.js";
import { curl } from "../support/curl.js";

describe("the listener for signals", () => {
  let server: Server, url: string;
  beforeAll(async () => {
    const listen = `127.0.0.1:${await freePort()}`;
    url = `http://${listen}`;
    server = await startServer({ WAITCOND_SIGNAL_LISTEN: listen });
  });

  it("is where tokens point, and wakes a waiter on the other", async () => {
    const handle = await server.create();
    expect(handle.endpoint).toBe(`${url}/signal/${handle.id}`);
    const waiting = server.read(handle, "/wait?timeout=600");
    expect((await ask(handle.signal_url, { method: "POST", body: "SUCCESS" })).body.counted).toBe(true);
    expect((await waiting).state).toBe("succeeded");
  });

  it("serves health checks and the page that refusals link to", async () => {
    for (const path of ["/healthz", "/readyz", "/docs/refusals"]) expect((await ask(url + path)).status).toBe(200);
  });

  it("serves no route of the API and no dashboard, even to the admin key", async () => {
    const { paths } = await server.ok("GET", "/openapi.json");
    const routes = Object.entries(paths)
      .filter(([path]) => /^\/(v1|metrics)/.test(path))
      .flatMap(([path, item]) =>
        Object.keys(item).map((method) => [method.toUpperCase(), path.replace(/\{\w+\}/g, "a")]),
      );
    expect(routes).toContainEqual(["POST", "/v1/keys"]);
    for (const [method, path] of [...routes, ["GET", "/"], ["GET", "/openapi.json"]]) {
      const { body } = await apiAt(url, server.adminKey).api(method, path);
      expect([method, path, body.hint]).toEqual([
        method,
        path,
        "This address takes signals alone. The API has another.",
      ]);
    }
  });
});

describe("a unix socket", () => {
  const settingsFor = (socket: string) => ({
    WAITCOND_LISTEN: `unix:${socket}`,
    WAITCOND_PUBLIC_URL: "http://localhost",
  });
  const newSocket = () => join(scratchFolder(), "waitcond.sock");
  const isReady = async (socket: string) => (await curl("--unix-socket", socket, "http://localhost/readyz")).status;

  it.each([
    ["", "unix"],
    ["127.0.0.1", "unix"],
    ["unix", "192.0.2.1"],
  ])("serves curl and the local command, and with the proxies '%s' records %s", async (proxies, source) => {
    const socket = newSocket();
    const { dataFolder } = await startServer({ ...settingsFor(socket), WAITCOND_TRUSTED_PROXIES: proxies });
    const field = async (...args: string[]) =>
      (await run(process.execPath, [bin, ...args], { env: { WAITCOND_DATA_DIR: dataFolder } })).stdout.trim();
    const url = await field("create", "web", "--field", "signal_url");
    await curl("--unix-socket", socket, "-H", "X-Forwarded-For: 192.0.2.1", "-d", "SUCCESS", url);
    expect(await field("signals", "web", "--field", "source")).toBe(source);
  });

  it("is open to its owner and group, outlives a kill, and goes at a stop", async () => {
    const socket = newSocket();
    const server = await spawnServer(settingsFor(socket));
    expect(statSync(socket).mode & 0o777).toBe(0o660);
    await server.stop("SIGKILL");
    expect(existsSync(socket)).toBe(true);
    await server.launch();
    expect(await isReady(socket)).toBe(200);
    await server.stop();
    expect(existsSync(socket)).toBe(false);
  });

  it("never takes the place of another server's socket, or of a file", async () => {
    const [socket, file] = [newSocket(), newSocket()];
    await startServer(settingsFor(socket));
    writeFileSync(file, "precious");
    for (const path of [socket, file])
      await expect(startServer(settingsFor(path))).rejects.toThrow("WAITCOND_LISTEN (--listen) cannot be listened on");
    expect(await isReady(socket)).toBe(200);
    expect(readFileSync(file, "utf8")).toBe("precious");
  });
});

describe("a sender's address", () => {
  async function sourceAt(server: Server, headers: Record<string, string>) {
    const handle = await server.create();
    await ask(handle.signal_url, { method: "POST", headers, body: "SUCCESS" });
    return (await server.read(handle, "/signals")).items[0].source;
  }

  it.each(["", "10.0.0.0/8,unix"])("ignores forwarded addresses with the proxies '%s'", async (proxies) => {
    const server = await startServer({ WAITCOND_TRUSTED_PROXIES: proxies });
    const headers = { "x-forwarded-for": "192.0.2.1, 10.0.0.1", "x-real-ip": "192.0.2.1", forwarded: "for=192.0.2.1" };
    expect(await sourceAt(server, headers)).toBe("127.0.0.1");
  });

  describe("from a trusted proxy", () => {
    let server: Server;
    beforeAll(async () => {
      server = await startServer({ WAITCOND_TRUSTED_PROXIES: "127.0.0.1, 10.0.0.0/8 fd00::/8," });
    });

    it.each([
      ["192.0.2.1", "192.0.2.1"],
      ["198.51.100.7, 192.0.2.1", "192.0.2.1"],
      ["198.51.100.7, 192.0.2.1,10.1.2.3, fd00::2", "192.0.2.1"],
      ["10.0.0.7, 10.0.0.1", "10.0.0.7"],
      ["::ffff:192.0.2.1", "192.0.2.1"],
      ["2001:db8::1", "2001:db8::1"],
      ["192.0.2.1:4711", "192.0.2.1"],
      ["[2001:db8::1]:4711, 10.0.0.1:80", "2001:db8::1"],
      ["192.0.2.1, unknown", "127.0.0.1"],
      ["<b>, 10.0.0.1", "10.0.0.1"],
      ["", "127.0.0.1"],
    ])("is read from '%s' as %s", async (forwarded, source) => {
      expect(await sourceAt(server, { "x-forwarded-for": forwarded })).toBe(source);
    });
  });
});

it("serves a public URL's path whether a proxy passes it on or takes it off", async () => {
  const server = await startServer({ WAITCOND_PUBLIC_URL: "https://wait.example/a/b.c/" });
  const handle = await server.create({ count: 2 });
  expect(handle.endpoint).toBe(`https://wait.example/a/b.c/signal/${handle.id}`);
  const prefixed = apiAt(`${server.url}/a/b.c`, server.adminKey);
  for (const way of [server, prefixed]) await way.signal(handle);
  expect((await prefixed.read(handle)).state).toBe("succeeded");
});
