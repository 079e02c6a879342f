import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { apiAt, ask, seriesOf } from "../support/api.js";
import { postgresSettings } from "../support/database.js";
import { describeWithPostgres, startPostgres } from "../support/postgres.js";
import { run, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startServer, type Server, useServer } from "../support/server.js";
import { projectPath, projectText } from "../support/files.js";

const scrape = async (client: Pick<Server, "api">, query = "") => (await client.api("GET", `/metrics${query}`)).text;
const projectsIn = (text: string) =>
  new Set(Object.keys(seriesOf(text)).map((key) => /project="(.*?)"/.exec(key)?.[1]));

async function clientOf(server: Server, project: string, role: string) {
  const { key } = await server.ok("POST", "/v1/keys", { name: `${project}-${role}`, role, project });
  return apiAt(server.url, key);
}

const server = useServer();

it("counts signals, refusals, settlements, handles and waiters", async () => {
  const client = await clientOf(server, "counts", "write");
  const [handle, brief] = [await client.create(), await client.create({ timeout: 1 }), await client.create()];
  const waiting = client.read(handle, "/wait?timeout=600");
  await server.untilParked(1);
  for (const body of ["PROGRESS", "{", "{", { id: "a" }, { id: "a" }, { id: "b" }]) await client.signal(handle, body);
  await Promise.all([waiting, client.read(brief, "/wait?timeout=600")]);
  await ask(`${server.url}/signal/${"0".repeat(32)}`, { method: "POST" });

  expect(seriesOf(await scrape(server))).toMatchObject({
    'waitcond_signals_total{project="counts",outcome="progress"}': 1,
    'waitcond_signals_total{project="counts",outcome="counted"}': 1,
    'waitcond_signals_total{project="counts",outcome="duplicate"}': 1,
    'waitcond_signals_total{project="counts",outcome="late"}': 1,
    'waitcond_refusals_total{project="counts",code="invalid_json"}': 2,
    'waitcond_refusals_total{project="counts",code="too_large"}': 0,
    'waitcond_refusals_total{project="",code="handle_not_found"}': 1,
    'waitcond_refusals_total{project="",code="internal_error"}': 0,
    'waitcond_handles{project="counts",state="pending"}': 1,
    'waitcond_handles{project="counts",state="succeeded"}': 1,
    'waitcond_handles{project="counts",state="timed_out"}': 1,
    'waitcond_handles{project="counts",state="failed"}': 0,
    'waitcond_time_to_settle_seconds_count{project="counts",state="succeeded"}': 1,
    'waitcond_time_to_settle_seconds_sum{project="counts",state="timed_out"}': 1,
    waitcond_batch_size_sum: 7,
    waitcond_commit_seconds_count: 7,
    waitcond_waiters: 0,
    waitcond_database_up: 1,
  });
});

it("shows a read key its own project's series and no other, while others scrape too", async () => {
  const [reader, other] = [await clientOf(server, "a", "read"), await clientOf(server, "ab", "write")];
  const socket_path = join(scratchFolder(), "nobody-listens");
  await server.ok("PUT", "/v1/webhooks/hook?project=ab", { url: "http://localhost/", socket_path });
  await server.ok("POST", "/v1/handles?project=a", {});
  await other.signal(await other.create());

  const [own, all, asked] = await Promise.all([scrape(reader), scrape(server), scrape(server, "?project=a")]);
  expect(projectsIn(own)).toEqual(new Set(["a"]));
  expect(asked).toBe(own);
  expect(seriesOf(own)).toMatchObject({
    'waitcond_handles{project="a",state="pending"}': 1,
    'waitcond_handles{project="a",state="succeeded"}': 0,
    'waitcond_webhook_backlog{project="a"}': 0,
  });
  expect(seriesOf(all)['waitcond_webhook_backlog{project="ab"}']).toBe(1);
  expect((await reader.api("GET", "/metrics?project=ab")).status).toBe(403);
  expect((await ask(`${server.url}/metrics`)).status).toBe(401);
});

it("adds no series for a handle, a sender or a project past the 200th", async () => {
  const server = await startServer();
  async function addProjects(from: number, to: number) {
    for (let number = from; number < to; number++) {
      const handle = await server.ok("POST", `/v1/handles?project=p${number}`, { labels: { planted: "planted" } });
      await Promise.all([{ id: `planted-${number}` }, { planted: 1 }].map((body) => server.signal(handle, body)));
    }
    return scrape(server);
  }
  const [before, after] = [await addProjects(0, 201), await addProjects(201, 230)];
  expect(Object.keys(seriesOf(after)).sort()).toEqual(Object.keys(seriesOf(before)).sort());
  expect(after).not.toContain("planted");
  expect(seriesOf(after)).toMatchObject({
    'waitcond_signals_total{project="(other)",outcome="counted"}': 30,
    'waitcond_handles{project="(other)",state="succeeded"}': 30,
  });
  const late = await scrape(await clientOf(server, "p229", "read"));
  expect(projectsIn(late)).toEqual(new Set(["p229"]));
  expect(seriesOf(late)['waitcond_handles{project="p229",state="succeeded"}']).toBe(1);
});

describeWithPostgres()("while the database is down,", () => {
  it("the admin key still gets the node's figures", async () => {
    const postgres = await startPostgres();
    const server = await startServer(postgresSettings(await postgres.createDatabase()));
    const [handle, stored] = [await server.create(), await clientOf(server, "ops", "admin")];
    await postgres.shutDown();
    expect((await server.signal(handle)).status).toBe(503);
    expect(seriesOf(await scrape(server))).toMatchObject({
      waitcond_database_up: 0,
      'waitcond_refusals_total{project="",code="unavailable"}': 1,
    });
    expect((await stored.api("GET", "/metrics")).status).toBe(503);
  });
});

describe("with a server that has worked,", () => {
  const alerts = projectText("integrations/prometheus/alerts.yml");
  const matches = (text: string, pattern: RegExp) => new Set([...text.matchAll(pattern)].map(([, name]) => name));
  let all: string, own: string;

  beforeAll(async () => {
    const server = await startServer();
    const handle = await server.create();
    for (const body of ["{", "SUCCESS"]) await server.signal(handle, body);
    [all, own] = [await scrape(server), await scrape(await clientOf(server, "default", "read"))];
  });

  it("the alerts ask for no metric that it lacks", () => {
    const served = matches(all, /^(\w+)/gm);
    expect([...matches(alerts, /(waitcond_\w+)/g)].filter((name) => !served.has(name))).toEqual([]);
  });

  it("the manual lists each metric with its type, and each alert", () => {
    const manual = projectText("docs/monitoring.md").replace(/` +\| /g, " ");
    expect(matches(manual, /^\| `(waitcond_\w+ \w+)/gm)).toEqual(matches(all, /^# TYPE (.*)/gm));
    expect(matches(manual, /^\| `(Waitcond\w+)/gm)).toEqual(matches(alerts, /alert: (\w+)/g));
  });

  describeWith("promtool")("promtool", () => {
    it("finds no fault in an admin's scrape or a read key's", async () => {
      for (const input of [all, own])
        expect(await run("promtool", ["check", "metrics"], { input })).toEqual({ code: 0, stdout: "", stderr: "" });
    });

    it("accepts the example configuration and its rules", async () => {
      const cwd = scratchFolder();
      cpSync(projectPath("integrations/prometheus"), cwd, { recursive: true });
      writeFileSync(join(cwd, "waitcond.key"), "key");
      const checked = await run("promtool", ["check", "config", "prometheus.yml"], { cwd });
      expect(checked).toMatchObject({ code: 0, stdout: expect.stringContaining("9 rules found") });
    });

    it("fires each alert when it should, and only then", async () => {
      const cases = "test/operating/alert-cases.yml";
      expect(await run("promtool", ["test", "rules", projectPath(cases)])).toMatchObject({ code: 0, stderr: "" });
      expect(matches(projectText(cases), /alertname="(\w+)"/g)).toEqual(matches(alerts, /alert: (\w+)/g));
    });
  });
});
