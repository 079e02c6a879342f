import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { ask } from "../support/api.js";
import { eventually } from "../support/processes.js";
import { startServer, useServer } from "../support/server.js";

const server = useServer();
const accept = "application/json";

it("tells how a request would have been read, and repeats no credentials", async () => {
  const { endpoint, token } = await server.ok("POST", "/v1/probes");
  const send = (body: string, headers: object) =>
    ask(endpoint, { method: "POST", headers: { accept, ...headers }, body });
  expect((await send("status=FAILURE", { "x-auth-token": token })).body).toMatchObject({
    has_token: true,
    read_as: "FAILURE",
  });
  const { body, text } = await send("{", { authorization: "Bearer a-proxys-secret" });
  expect(body).toMatchObject({ has_token: false, read_as: "invalid_json" });
  expect(text).not.toContain("a-proxys-secret");
  expect((await server.ok("GET", "/v1/rejections")).items).toEqual([]);
});

it("gives a probe's token no power", async () => {
  const [{ token }, handle] = [await server.ok("POST", "/v1/probes"), await server.create()];
  expect((await server.signal({ ...handle, token })).body.code).toBe("token_invalid");
});

it("does not take a handle that is named like a probe for one", async () => {
  const { id } = await server.ok("POST", "/v1/probes");
  await server.signal(await server.create({ name: id }), { status: "SUCCESS", id: "a", data: "theirs" });
  expect((await server.read({ name: id })).state).toBe("succeeded");
  expect((await server.readData(await server.create({ reads: [id] }), `${id}?id=a`)).text).toBe("theirs");
});

it("holds no request for a probe that it does not know", async () => {
  const { status, body } = await ask(`${server.url}/signal/d0c70000d0c70000${"0".repeat(16)}?timeout=600`);
  expect([status, body.cause]).toEqual([404, "unknown_probe"]);
});

it("holds a bounded number of requests, frees those whose caller has left, and answers the rest when it stops", async () => {
  const own = await startServer();
  const { endpoint } = await own.ok("POST", "/v1/probes");
  const hold = (signal?: AbortSignal) =>
    fetch(`${endpoint}?timeout=600`, { signal }).then(
      ({ status }) => status,
      () => "left",
    );
  const leave = new AbortController();
  expect(await Promise.race(Array.from({ length: 101 }, () => hold(leave.signal)))).toBe(503);
  leave.abort();
  await eventually(async () => {
    const statuses = await Promise.all(
      Array.from({ length: 100 }, async () => (await ask(`${endpoint}?timeout=0.5`)).status),
    );
    return statuses.every((status) => status === 200);
  });

  const held = Array.from({ length: 101 }, () => hold());
  await Promise.race(held);
  await own.stop();
  expect((await Promise.all(held)).filter((status) => status === 200)).toHaveLength(100);
});

it("keeps the bodies of probes within a small bound, apart from the memory of signals", async () => {
  const own = await startServer();
  const { endpoint } = await own.ok("POST", "/v1/probes");
  const bytes = Buffer.alloc(1_000_000);
  const options = { method: "POST", headers: { "content-length": bytes.length + 1 }, agent: false };
  const stalled = Array.from({ length: 16 }, () => httpRequest(endpoint, options).on("error", () => undefined));
  for (const request of stalled) request.write(bytes);
  const [{ statusCode }] = await Promise.any(stalled.map((request) => once(request, "response")));
  expect(statusCode).toBe(503);
  expect((await own.api("GET", "/metrics")).text).toMatch(/^waitcond_request_body_bytes\S* 0$/m);
  for (const request of stalled) request.destroy();
  await own.stop();
});
