// What the tests of the metrics share with those that run promtool.
import { apiAt } from "../support/api.js";
import { projectText } from "../support/files.js";
import { startServer, type Server } from "../support/server.js";

export const alerts = projectText("integrations/prometheus/alerts.yml");
export const matches = (text: string, pattern: RegExp) => new Set([...text.matchAll(pattern)].map(([, name]) => name));
export const scrape = async (client: Pick<Server, "api">, query = "") =>
  (await client.api("GET", `/metrics${query}`)).text;

export async function clientOf(server: Server, project: string, role: string) {
  const { key } = await server.ok("POST", "/v1/keys", { name: `${project}-${role}`, role, project });
  return apiAt(server.url, key);
}

/** An admin's scrape and a read key's, of a server that has refused one signal and counted another. */
export async function scrapesAfterWork() {
  const server = await startServer();
  const handle = await server.create();
  for (const body of ["{", "SUCCESS"]) await server.signal(handle, body);
  return { all: await scrape(server), own: await scrape(await clientOf(server, "default", "read")) };
}
