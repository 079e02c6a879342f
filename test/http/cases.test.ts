// signal-cases.jsonl holds one case a line: a handle's settings, requests with what each should get, and the handle
// afterwards. Cases named after a client hold the bytes that it sent. The expected results are model-labelled.
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { projectText } from "../support/files.js";
import { useServer } from "../support/server.js";

const cases = projectText("test/http/signal-cases.jsonl")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

async function send(handle, other, { method = "POST", headers, query, body, body_base64, auth = "header" }) {
  const bytes = body_base64 === undefined ? Buffer.from(body ?? "") : Buffer.from(body_base64, "base64");
  const credentials = {
    header: { "x-auth-token": handle.token },
    bearer: { authorization: `Bearer ${handle.token}` },
    other: { "x-auth-token": other.token },
  }[auth];
  const length = headers?.["transfer-encoding"] || bytes.length === 0 ? {} : { "content-length": bytes.length };
  const url = (auth === "url" ? handle.signal_url : handle.endpoint) + (query ? `?${query}` : "");
  const sent = request(url, { method, headers: { ...length, ...headers, ...credentials }, agent: false });
  // Node announces a body for every POST, unless both headers are removed.
  const framing = ["content-length", "transfer-encoding"];
  if (!framing.some((name) => sent.hasHeader(name))) for (const name of framing) sent.removeHeader(name);
  const [response] = await once(sent.end(bytes), "response");
  return { response, body: await json(response) };
}

const server = useServer();

it.each(cases)("$name", async ({ handle: settings, send: requests, then }) => {
  const [handle, other] = [await server.create(settings), await server.create()];
  for (const { want, ...each } of requests) {
    const { response, body } = await send(handle, other, each);
    const { http, notes = [], mentions = "", ...fields } = want;
    expect({ http: response.statusCode, body }).toMatchObject({ http, body: fields });
    if (http === 200) {
      expect(body.counted).toBe(body.outcome === "counted");
      expect(body.notes.map(({ code }) => code)).toEqual(expect.arrayContaining(notes));
      continue;
    }
    expect(`${body.detail} ${body.hint}`).toContain(mentions);
    expect(response.headers["content-type"]).toMatch(/^application\/problem\+json/);
    expect(response.statusMessage).toBe(body.title);
    const { items } = await server.ok("GET", `/v1/rejections?handle=${handle.name}`);
    expect(items[0]).toMatchObject({ code: body.code, detail: body.detail, request_id: body.request_id });
  }

  const { signal, data, ...fields } = then;
  expect(await server.read(handle)).toMatchObject(fields);
  if (signal) expect((await server.read(handle, "/signals")).items).toMatchObject([signal]);
  if (data) expect(await server.read(handle, "/data")).toEqual(data);
});
