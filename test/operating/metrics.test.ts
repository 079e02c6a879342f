import { join } from "node:path";
import { ask, seriesOf } from "../support/api.js";
import { projectText } from "../support/files.js";
import { scratchFolder } from "../support/processes.js";
import { startServer, useServer } from "../support/server.js";
import { alerts, clientOf, matches, scrape, scrapesAfterWork } from "./metrics.js";

const projectsIn = (text: string) =>
  new Set(Object.keys(seriesOf(text)).map((key) => /project="(.*?)"/.exec(key)?.[1]));

const server = useServer();

it("counts signals, refusals, settlements, handles and waiters", async () => {
  const client = await clientOf(server, "counts", "write");
  const [handle, brief] = [await client.create(), await client.create({ timeout: 60 }), await client.create()];
  const waiting = client.read(handle, "/wait?timeout=600");
  await server.untilParked(1);
  for (const body of ["PROGRESS", "{", "{", ...["a", "a", "b"].map((id) => ({ status: "SUCCESS", id }))])
    await client.signal(handle, body);
  server.clock.advance(60);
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
    'waitcond_time_to_settle_seconds_sum{project="counts",state="timed_out"}': 60,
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
      await Promise.all(
        [{ status: "SUCCESS", id: `planted-${number}` }, { planted: 1 }].map((body) => server.signal(handle, body)),
      );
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

describe("with a server that has worked,", () => {
  let all: string;
  beforeAll(async () => void ({ all } = await scrapesAfterWork()));

  it("the alerts ask for no metric that it lacks", () => {
    const served = matches(all, /^(\w+)/gm);
    expect([...matches(alerts, /(waitcond_\w+)/g)].filter((name) => !served.has(name))).toEqual([]);
  });

  it("the manual lists each alert", () => {
    const manual = projectText("docs/monitoring.md");
    expect(matches(manual, /^\| `(Waitcond\w+)/gm)).toEqual(matches(alerts, /alert: (\w+)/g));
  });
});
