import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { codeBlocks } from "../support/files.js";
import { listen } from "../support/listen.js";
import { eventually, freePort, run, scratchFile, scratchFolder } from "../support/processes.js";
import { startReceiver } from "../support/receiver.js";
import { bin, spawnServer, startServer } from "../support/server.js";
import { examine, readTraces, runDoctor, withResolver } from "./support.js";

/** A server that machines reach by name, with no proxy. */
async function startNamed(settings = {}) {
  const port = await freePort();
  const where = { WAITCOND_LISTEN: `127.0.0.1:${port}`, WAITCOND_PUBLIC_URL: `http://wait.test:${port}` };
  return startServer({ ...where, ...settings });
}

const examineAt = async (publicUrl: string) => examine(await startServer({ WAITCOND_PUBLIC_URL: publicUrl }));

describe("a server that machines can reach", () => {
  let server: Awaited<ReturnType<typeof startNamed>>;
  beforeAll(async () => void (server = await startNamed()));
  const withKey = async (role: string) => {
    const { key } = await server.ok("POST", "/v1/keys", { name: `a-${role}`, role });
    return { env: { ...server.env, WAITCOND_API_KEY: key } };
  };

  it("gets every check, and shows no trace of them", async () => {
    const receiver = await startReceiver();
    await server.ok("PUT", "/v1/webhooks/all", { url: receiver.url });
    await server.create({ fail_on_malformed: true });
    const before = await readTraces(server);
    expect(before.counters.length).toBeGreaterThan(0);

    const { failed, skipped, said } = await examine(server, "--wait", "1");
    expect({ failed, skipped }).toEqual({ failed: [], skipped: [] });
    expect(said).toMatchObject({
      address: expect.stringMatching(/^warning: wait.test resolves to 127.0.0.1, which is this machine/),
      tls: expect.stringMatching(/^warning: The URL is plain HTTP/),
      sender: "passed: The server sees the sender's own address, 127.0.0.1.",
      machine_wait: "passed: A machine's request lasts 1s.",
    });
    expect(await readTraces(server)).toEqual(before);
    expect((await server.ok("GET", "/v1/webhooks/all/deliveries")).items).toEqual([]);
  });

  it("says that it is waiting, and shows no trace of a doctor that is killed then", async () => {
    const before = await readTraces(server);
    const { child, output } = server.startCli(["doctor"], { env: withResolver });
    await eventually(() => output.stderr.includes("Waiting 25s"));
    child.kill("SIGKILL");
    await once(child, "close");
    expect(await readTraces(server)).toEqual(before);
  });

  it("is shown within 80 columns, but for the lines to paste", async () => {
    const { stdout, code } = await runDoctor(server);
    const long = stdout.split("\n").filter((line) => line.length > 80);
    expect(long).toEqual([expect.stringMatching(/^ {2}curl /), expect.stringContaining("Invoke-RestMethod")]);
    expect(stdout).toMatch(/skip +2 checks +Not checked, since --wait is 0: Machine wait, Client wait/);
    expect([code, stdout.trimEnd().split("\n").at(-1)]).toEqual([0, expect.stringMatching(/^Nothing failed/)]);
  });

  it("keeps its storage from a write key", async () => {
    const { failed, skipped } = await examine(await withKey("write"));
    expect({ failed, skipped }).toEqual({ failed: [], skipped: ["database", "disk", "machine_wait", "client_wait"] });
  });

  it("does not pass on the few checks that a read key can run", async () => {
    const { failed, skipped, guest_sh } = await examine(await withKey("read"));
    expect({ failed, guest_sh }).toEqual({ failed: ["key"], guest_sh: null });
    expect(skipped).toEqual(expect.arrayContaining(["write", "route", "signal"]));
  });

  it("names a wrong key", async () => {
    const { failed, passed } = await examine({ env: { ...server.env, WAITCOND_API_KEY: "wrong" } });
    expect({ failed, passed }).toEqual({ failed: ["key"], passed: ["server"] });
  });

  it.each([
    [["--wait", "13h"], "The longest wait is 12h"],
    [["--wait", "soon"], "Give seconds"],
    [["--ca-file", "/nonexistent"], "Cannot read /nonexistent"],
    [["--ca-file", scratchFile("ca.pem", "text")], "holds no PEM certificate"],
    [["--ca-file", scratchFile("ca.pem", "-----BEGIN CERTIFICATE-----\nMIIB")], "damaged or cut short"],
  ])("is not asked with bad flags (%#)", async (args, said) => {
    expect(await runDoctor(server, ...args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(said) });
  });
});

describe("the server", () => {
  it("passes nothing when it is down", async () => {
    const env = { WAITCOND_URL: `http://127.0.0.1:${await freePort()}`, WAITCOND_API_KEY: "any" };
    const { said, passed } = await examine({ env });
    expect([said.server, passed]).toEqual([expect.stringMatching(/^failed: .*nothing listens there/), []]);
  });

  it("has its clock compared", async () => {
    const server = await startNamed();
    await server.clock.advance(3630);
    expect((await examine(server)).said.clock).toMatch(/^warning: The server's clock is 1h ahead/);
  });

  it("is reached on a unix socket, and its signals on their own listener", async () => {
    const [socket, port] = [`unix:${join(scratchFolder(), "socket")}`, await freePort()];
    const where = { WAITCOND_SIGNAL_LISTEN: `127.0.0.1:${port}`, WAITCOND_PUBLIC_URL: `http://wait.test:${port}` };
    const { env } = await startServer({ WAITCOND_LISTEN: socket, ...where });
    expect(await examine({ env: { ...env, WAITCOND_URL: socket } }, "--wait", "1")).toMatchObject({
      ok: true,
      skipped: [],
    });
    const { said } = await examine({ env: { ...env, WAITCOND_URL: where.WAITCOND_PUBLIC_URL } });
    expect(said.server).toMatch(/^failed: waitcond answers, but has no API/);
  });
});

describe("the public URL", () => {
  it("fails as it is by default, and the server's warning leads to the doctor", async () => {
    const server = await spawnServer();
    const { failed, said } = await examine(server);
    expect([failed, said.address]).toEqual([
      ["address"],
      expect.stringMatching(/leads each machine to itself.*fine while you try/),
    ]);
    expect(server.logged("public_url_local")[0].msg).toContain("waitcond doctor");
  });

  it.each([
    ["http://0.0.0.0:8040", "0.0.0.0 is an address to listen on"],
    ["http://[::]:8040", ":: is an address to listen on"],
    ["http://nowhere.test", "The name nowhere.test does not resolve"],
  ])("fails as %s", async (url, text) => {
    const { failed, said, skipped } = await examineAt(url);
    expect([failed, said.address]).toEqual([["address"], expect.stringContaining(text)]);
    expect(skipped).toContain("connection");
  });

  it("fails where nothing listens", async () => {
    const { said } = await examineAt(`http://wait.test:${await freePort()}`);
    expect(said.connection).toMatch(/^failed: .*nothing listens there.*WAITCOND_LISTEN/);
  });

  it("fails where another waitcond answers, which shows no trace of it", async () => {
    const other = await startNamed();
    const before = await readTraces(other);
    const { failed, said } = await examineAt(other.url.replace("127.0.0.1", "wait.test"));
    expect([failed, said.route]).toEqual([["route"], expect.stringContaining("Another waitcond answers")]);
    expect(await readTraces(other)).toEqual(before);
  });

  it("fails where a server on a backup of this database answers", async () => {
    const [port, folder] = [await freePort(), scratchFolder()];
    const server = await startServer({ WAITCOND_PUBLIC_URL: `http://wait.test:${port}` });
    expect((await server.cli(["backup", join(folder, "waitcond.db"), "--data-dir", server.dataFolder])).code).toBe(0);
    await startServer({ WAITCOND_LISTEN: `127.0.0.1:${port}`, WAITCOND_DATA_DIR: folder });
    expect((await examine(server)).said.route).toMatch(/^failed: Another waitcond answers/);
  });

  it.each([
    [
      200,
      {},
      "<title>Welcome \u001b[31mhome</title>",
      'Something other than waitcond answers (HTTP 200, "Welcome home")',
    ],
    [200, {}, '{"status":"ok"}', "Something other than waitcond answers (HTTP 200)"],
    [200, {}, "null", "Something other than waitcond answers (HTTP 200)"],
    [200, {}, '<form><input type="password"></form>', "It asks for a login"],
    [302, { location: "/oauth2/start?next=x" }, "", "It redirects to a login page"],
    [403, {}, "", "forbids it"],
  ])("fails on a page, which gets no key (%#)", async (status, headers, body, text) => {
    const heard = [];
    const page = createServer((request, response) => {
      heard.push(request.rawHeaders, request.url);
      response.writeHead(status, headers).end(body);
    });
    const server = await startServer({ WAITCOND_PUBLIC_URL: `http://wait.test:${(await listen(page)).port}` });
    const { failed, said } = await examine(server);
    expect([failed, said.route]).toEqual([["route"], expect.stringContaining(text)]);
    expect(JSON.stringify(heard)).not.toContain(server.adminKey);
  });

  it("fails as https where there is no TLS", async () => {
    const { port } = await listen(createServer());
    expect((await examineAt(`https://wait.test:${port}`)).said.connection).toMatch(/^failed: .*does not speak TLS/);
  });
});

it("a wait leads to the doctor when nothing ever reached the handle, and only then", async () => {
  const server = await startServer();
  const [silent, heard] = [await server.create({ timeout: 5 }), await server.create({ timeout: 5, count: 2 })];
  await server.signal(heard);
  await server.clock.advance(5);
  expect((await server.cli(["wait", silent.name])).stdout).toContain("waitcond doctor");
  expect(await server.cli(["wait", heard.name])).toMatchObject({
    code: 124,
    stdout: expect.not.stringContaining("doctor"),
  });
});

it("the commands in docs/doctor.md work as they stand", async () => {
  const { env } = await startNamed();
  const lines = Object.values(codeBlocks("docs/doctor.md"))
    .flat()
    .join("")
    .match(/^waitcond doctor --wait 0.*/gm);
  expect(lines.length).toBeGreaterThan(0);
  for (const line of lines) {
    const { code } = await run(process.execPath, [bin, ...line.split(" ").slice(1)], {
      env: { ...env, ...withResolver },
    });
    expect([line, code]).toEqual([line, 0]);
  }
});
