// The Docker files, as far as they can be checked with no Docker engine.
import { apiAt, ask } from "../support/api.js";
import { curl } from "../support/curl.js";
import { projectText, replacing } from "../support/files.js";
import { startNginx } from "../support/nginx.js";
import { describeWithPostgres, freshDatabase } from "../support/postgres.js";
import { freePort, run } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { spawnServer, startServer } from "../support/server.js";

async function composed(flags: string[], env = {}) {
  const args = ["--env-file", "/dev/null", ...flags, "config", "--format", "json"];
  const { stdout, stderr } = await run("docker-compose", args, { env: { POSTGRES_PASSWORD: undefined, ...env } });
  expect(stderr).toBe("");
  return JSON.parse(stdout).services;
}

describeWith("docker-compose")("docker-compose.yml", () => {
  it("is one node on a volume, and needs no settings", async () => {
    const services = await composed([]);
    expect(Object.keys(services)).toEqual(["waitcond"]);
    expect(services.waitcond.volumes).toMatchObject([{ type: "volume", target: "/data" }]);
  });

  it("has no default secret", async () => {
    const services = Object.values(await composed(["--profile", "cluster"]));
    const secrets = services
      .flatMap(({ environment = {} }) => Object.entries(environment))
      .filter(([name]) => /KEY|SECRET|PASSWORD/.test(name));
    expect(new Set(secrets.map(([, value]) => value))).toEqual(new Set([""]));
  });
});

describeWithPostgres("docker-compose", "nginx")("the cluster profile's nodes and nginx, run outside Docker,", () => {
  const adminKey = "the-admin-key-of-this-test";
  let nodes, nginx, front: ReturnType<typeof apiAt>;

  beforeAll(async () => {
    const database = new URL(await freshDatabase());
    const port = await freePort();
    const listen = `127.0.0.1:${port}`;
    const env = {
      POSTGRES_PASSWORD: database.password,
      WAITCOND_ADMIN_KEY: adminKey,
      WAITCOND_PUBLIC_URL: `http://${listen}`,
    };
    const services = await composed(["--profile", "cluster"], env);
    const onLoopback = ({ environment }) => ({
      ...environment,
      WAITCOND_DATABASE_URL: environment.WAITCOND_DATABASE_URL.replace(
        "postgres:5432/waitcond",
        database.host + database.pathname,
      ),
      WAITCOND_TRUSTED_PROXIES: `${environment.WAITCOND_TRUSTED_PROXIES},127.0.0.1`,
    });
    nodes = await Promise.all(["node-a", "node-b"].map((name) => spawnServer(onLoopback(services[name]))));

    const conf = replacing(projectText("integrations/nginx/nginx.conf"), {
      "node-a:8040": new URL(nodes[0].url).host,
      "node-b:8040": new URL(nodes[1].url).host,
      "listen 8080": `listen ${listen}`,
    });
    nginx = await startNginx(conf, port);
    front = apiAt(`http://${listen}`, adminKey);
  });

  it("wake a waiter, and record the machine's own address whatever it claims", async () => {
    const handle = await front.create();
    const waiting = front.read(handle, "/wait?timeout=600");
    await curl("--interface", "127.0.0.9", "-H", "X-Forwarded-For: 192.0.2.1", "-d", "SUCCESS", handle.signal_url);
    expect(await waiting).toMatchObject({ state: "succeeded" });
    expect((await front.read(handle, "/signals")).items).toMatchObject([{ source: "127.0.0.9" }]);
  });

  it("leave a body that is too large to waitcond, which records the refusal", async () => {
    const handle = await front.create();
    expect((await front.signal(handle, "x".repeat(1_100_000))).body.code).toBe("too_large");
    expect(await front.read(handle)).toMatchObject({ rejections: 1 });
  });

  it("take signals with one node dead, and log no token", async () => {
    const handle = await front.create({ count: 4 });
    await nodes[0].stop("SIGKILL");
    for (const id of "abcd") await ask(handle.signal_url, { method: "POST", body: `status=SUCCESS&id=${id}` });
    expect(await front.read(handle)).toMatchObject({ state: "succeeded" });
    expect(nginx.log()).not.toContain(handle.token);
  });
});

it("the Dockerfile's health check passes while the server is up, and fails once it is not", async () => {
  const [, ...args] = JSON.parse(/HEALTHCHECK[^]*?CMD (.*)/.exec(projectText("Dockerfile"))[1]);
  const server = await startServer();
  const check = async () =>
    (await run(process.execPath, args, { env: { WAITCOND_LISTEN: new URL(server.url).host } })).code;
  expect(await check()).toBe(0);
  await server.stop();
  expect(await check()).toBe(1);
});
