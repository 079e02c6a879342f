// The database's clock can be set back at any time, so that an end seems to come before its beginning.
import { routes } from "../../src/api/routes.js";
import { seriesOf } from "../support/api.js";
import { eventually } from "../support/processes.js";
import { startReceiver } from "../support/receiver.js";
import { useServer } from "../support/server.js";

const server = useServer();

/** A minus sign before a digit, other than in a date, a name or an id. */
const NEGATIVE = /.{0,60}[\s:,[(=]-\d.{0,20}/g;

it("gives no negative time in a metric, an answer, a reason, a webhook or the log", async () => {
  const receiver = await startReceiver();
  await server.ok("PUT", "/v1/webhooks/x", { url: receiver.url });
  const ids = ["a", "b", "c", "d", "e", "f"];
  const handles = [];
  for (const name of ["pending", "failed", "cancelled", "late"]) {
    const handle = await server.create({ name, expect: ids, timeout: 60 });
    for (const id of ids) await server.beat(handle, `id=${id}`, "output\n");
    for (const id of ids) await server.signal(handle, { id, status: "PROGRESS", reason: "first" });
    await server.signal(handle, "{");
    handles.push(handle);
  }
  const [pending, failed, cancelled, late] = handles;
  await server.signal(late, { id: "a", status: "FAILURE" });

  server.clock.advance(-3600);
  const answers = [];
  for (const handle of handles)
    for (const id of ids.slice(1)) {
      answers.push(await server.signal(handle, { id, status: "PROGRESS", reason: "second" }));
      if (id !== "f") answers.push(await server.signal(handle, { id, status: "SUCCESS" }));
    }
  answers.push(await server.beat(pending, "id=f", "more\n"));
  answers.push(await server.signal(failed, { id: "a", status: "FAILURE" }));
  answers.push(await server.api("POST", `/v1/handles/${cancelled.name}/cancel`));
  await eventually(() => receiver.requests.some(({ body }) => body.includes("handle.cancelled")));
  for (const { method, path, query } of Object.values(routes)) {
    if (method !== "get") continue;
    for (const name of path.startsWith("/v1/handles/") ? handles.map((handle) => handle.name) : ["x"]) {
      const filled = path.replace("{name}", name).replace("{id}", "a");
      answers.push(await server.api("GET", "timeout" in query.shape ? `${filled}?timeout=0` : filled));
    }
  }

  const series = seriesOf((await server.api("GET", "/metrics")).text);
  expect(series['waitcond_time_to_settle_seconds_count{project="default",state="cancelled"}']).toBe(1);
  const said = [...answers.map(({ text }) => text), ...receiver.requests.map(({ body }) => body), server.log()];
  expect(said.join("\n").match(NEGATIVE)).toBeNull();
});
