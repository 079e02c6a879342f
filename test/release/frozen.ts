// A server whose clock stands at the moment of a freeze, and all that it shows of its data.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import pino from "pino";
import { readConfig } from "../../src/config/config.js";
import { startServer } from "../../src/server/server.js";
import { apiAt } from "../support/api.js";

export const FROZEN_MS = Date.parse("2026-12-25T12:00:00Z");
const adminKey = "the-admin-key-of-frozen-data";

const here = fileURLToPath(new URL(".", import.meta.url));
export const fileOf = (release: string, name: string) => join(here, release, name);
export const releases = readdirSync(here).filter((name) => /^\d+\.\d+\.\d+$/.test(name));

const hashOf = (text: string) => createHash("sha256").update(text).digest("hex");

export function migrationHashes() {
  const folder = join(here, "../../migrations");
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".sql"));
  return Object.fromEntries(files.sort().map((name) => [name, hashOf(readFileSync(join(folder, name), "utf8"))]));
}

export async function serverOn(storage: { dataDir: string } | { databaseUrl: string }, clock = () => FROZEN_MS) {
  const settings = { listen: "127.0.0.1:0", publicUrl: "https://wait.example", secret: "the-secret-of-frozen-data" };
  const config = readConfig({ ...settings, adminKey, ...storage }, {});
  const { url, stop } = await startServer(config, pino({ level: "silent" }), clock);
  return { ...apiAt(url, adminKey), url, stop };
}

export type Frozen = Awaited<ReturnType<typeof serverOn>>;

/** Answers by their paths. `data` is taken as text, so that long numbers keep their digits. */
export async function shownBy(server: Frozen) {
  const shown = {};
  const get = async (path: string) => (shown[path] = await server.ok("GET", path));
  await get("/v1/keys");
  for (const project of ["default", "other"]) {
    const query = `?project=${project}`;
    await get(`/v1/rejections${query}`);
    await get(`/v1/summary${query}`);
    for (const { name } of (await get(`/v1/webhooks${query}`)).items) {
      await get(`/v1/webhooks/${name}${query}`);
      // Each start of a server makes a new attempt.
      const { items } = await server.ok("GET", `/v1/webhooks/${name}/deliveries${query}`);
      shown[`deliveries of ${name}`] = items.map(({ id, type, state }) => ({ id, type, state }));
    }
    for (const { name } of (await get(`/v1/handles${query}`)).items) {
      for (const below of ["", "/signals", "/events"]) await get(`/v1/handles/${name}${below}${query}`);
      shown[`data of ${name}`] = (await server.api("GET", `/v1/handles/${name}/data${query}`)).text;
    }
  }
  await get("/v1/handles?label=stack=web");
  // Userdata that differs would make an engine rebuild its machine.
  for (const format of ["sh", "powershell", "cloud-config"]) {
    const { text } = await server.api("POST", `/v1/handles/running/userdata?format=${format}`, "echo ready\n");
    shown[`${format} userdata`] = hashOf(text);
  }
  return shown;
}
