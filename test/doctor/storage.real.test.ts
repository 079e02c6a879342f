// The doctor on a small disk, and on PostgreSQL.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { postgresSettings } from "../support/database.js";
import { projectText, replacing } from "../support/files.js";
import { startNginx } from "../support/nginx.js";
import { describeWithPostgres, freshDatabase } from "../support/postgres.js";
import { eventually, freePort, scratchFolder, start } from "../support/processes.js";
import { bin, startServer } from "../support/server.js";
import { examine } from "./support.js";

// A container may forbid mounts, and no install changes that.
const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", scratchFolder()]).status === 0;
if (!canMount) process.stderr.write("SKIPPED: the doctor on a small disk (needs a mount namespace)\n");

(canMount ? it : it.skip)("a small disk fails, and so does a write once it is full", async () => {
  const [folder, port] = [scratchFolder(), await freePort()];
  const env = { WAITCOND_URL: `http://127.0.0.1:${port}`, WAITCOND_API_KEY: "a-key-of-16-characters" };
  // The mount is the server's alone, and goes with it.
  const script = 'mount -t tmpfs -o size=32m none "$WAITCOND_DATA_DIR" && exec "$@"';
  const { child, output } = start("unshare", ["-rm", "sh", "-c", script, "sh", process.execPath, bin, "serve"], {
    env: { WAITCOND_DATA_DIR: folder, WAITCOND_LISTEN: `127.0.0.1:${port}`, WAITCOND_ADMIN_KEY: env.WAITCOND_API_KEY },
  });
  await eventually(() => output.stdout.includes('"listening"'));
  const roomy = await examine({ env });
  expect([roomy.failed, roomy.said.disk]).toEqual([["disk", "address"], expect.stringMatching(/of 32 MiB is free/)]);

  expect(() => writeFileSync(`/proc/${child.pid}/root${folder}/filler`, Buffer.alloc(32 * 1024 * 1024))).toThrow(
    "ENOSPC",
  );
  // The write-ahead log may have room left from before.
  const full = await eventually(async () => {
    const api = { method: "POST", headers: { authorization: `Bearer ${env.WAITCOND_API_KEY}` } };
    return (await fetch(`${env.WAITCOND_URL}/v1/probes`, api)).status === 503 && examine({ env });
  });
  expect(full.said).toMatchObject({
    ready: expect.stringMatching(/^failed: .*disk is full/),
    disk: expect.stringMatching(/^failed: Only 0 bytes/),
    write: expect.stringMatching(/^failed: A write did not commit.*disk is full/),
    route: expect.stringMatching(/^skipped/),
  });
});

describeWithPostgres("nginx")("on PostgreSQL, behind nginx.conf,", () => {
  async function examineWith(secondDatabase: (first: string) => Promise<string>) {
    const [port, database] = [await freePort(), await freshDatabase()];
    const where = { WAITCOND_PUBLIC_URL: `http://wait.test:${port}`, WAITCOND_TRUSTED_PROXIES: "127.0.0.1" };
    const first = await startServer({ ...postgresSettings(database), ...where });
    const second = await startServer({ ...postgresSettings(await secondDatabase(database)), ...where });
    const conf = replacing(projectText("integrations/nginx/nginx.conf"), {
      "node-a:8040": new URL(first.url).host,
      "node-b:8040": new URL(second.url).host,
      "listen 8080": `listen 127.0.0.1:${port}`,
    });
    await startNginx(conf, port);
    return examine(first, "--wait", "1");
  }

  it("two nodes on one database are one server, whose free space is not known", async () => {
    const { failed, skipped, said } = await examineWith(async (first) => first);
    expect({ failed, skipped }).toEqual({ failed: [], skipped: ["disk"] });
    expect(said.database).toContain("PostgreSQL");
  });

  it("a node on another database is found", async () => {
    const { failed, said } = await examineWith(() => freshDatabase());
    expect(said[failed[0]]).toContain("Another waitcond answers");
  });
});
