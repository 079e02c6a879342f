// A server whose clock stands at the moment of a freeze, and all that it shows of its data.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { testClock } from "../support/clock.js";
import { projectPath, projectText } from "../support/files.js";
import { startServer, type Server } from "../support/server.js";

const FROZEN_MS = Date.parse("2026-12-25T12:00:00Z");

export const fileOf = (release: string, name: string) => projectPath(`test/release/${release}/${name}`);
export const savedBy = (release: string, name: string) =>
  JSON.parse(readFileSync(fileOf(release, `${name}.json`), "utf8"));
export const releases = readdirSync(projectPath("test/release")).filter((name) => /^\d+\.\d+\.\d+$/.test(name));

export function migrationHashes() {
  const files = readdirSync(projectPath("migrations"), { recursive: true, encoding: "utf8" });
  const hash = (name: string) =>
    createHash("sha256")
      .update(projectText(`migrations/${name}`))
      .digest("hex");
  return Object.fromEntries(
    files
      .filter((name) => name.endsWith(".sql"))
      .sort()
      .map((name) => [name, hash(name)]),
  );
}

/** `storage` is the variable that names the data. The clock stands `secondsEarly` before the freeze. */
export function startFrozen(storage: Record<string, string>, secondsEarly = 0) {
  const clock = testClock();
  clock.freeze(FROZEN_MS - secondsEarly * 1000);
  const settings = {
    WAITCOND_PUBLIC_URL: "https://wait.example",
    WAITCOND_SECRET: "the-secret-of-frozen-data",
    WAITCOND_ADMIN_KEY: "the-admin-key-of-frozen-data",
    WAITCOND_DATABASE_URL: undefined,
  };
  return startServer({ ...settings, ...storage }, clock);
}

/** Answers by their paths. `data` is taken as text, so that long numbers keep their digits. */
export async function shownBy(server: Server) {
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
      for (const { id } of (await get(`/v1/handles/${name}/machines${query}`)).items)
        await get(`/v1/handles/${name}/machines/${id}/log${query}`);
      shown[`data of ${name}`] = (await server.api("GET", `/v1/handles/${name}/data${query}`)).text;
    }
  }
  await get("/v1/handles?label=stack=web");
  return shown;
}
