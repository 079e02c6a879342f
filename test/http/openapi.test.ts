import { z } from "zod";
import * as answers from "../../src/api/responses.js";
import { routes } from "../../src/api/routes.js";
import { ask } from "../support/api.js";
import { startServer } from "../support/server.js";

let server, document;
beforeAll(async () => {
  server = await startServer();
  document = (await ask(`${server.url}/openapi.json`)).body;
});

const METHODS = ["get", "post", "put", "patch", "delete"];
const operationsOf = ({ paths }) =>
  Object.entries(paths).flatMap(([path, item]) => Object.keys(item).map((method) => `${method.toUpperCase()} ${path}`));

it("lists exactly the methods that the server takes on each path", async () => {
  const served = [];
  for (const path of Object.keys(document.paths)) {
    const { id } = await server.create();
    for (const method of METHODS.map((each) => each.toUpperCase())) {
      const { body } = await server.api(method, path.replace("/signal/{id}", `/signal/${id}`).replace(/\{\w+\}/g, "x"));
      if (body?.code !== "method_not_allowed" && body?.detail !== "No route has this path.")
        served.push(`${method} ${path}`);
    }
  }
  expect(served.sort()).toEqual(operationsOf(document).sort());
});

it("has no reference that leads nowhere", () => {
  const named = [...JSON.stringify(document).matchAll(/"\$ref":"([^"]+)"/g)].map(([, reference]) => reference);
  expect(named.length).toBeGreaterThan(50);
  const known = Object.keys(document.components.schemas).map((name) => `#/components/schemas/${name}`);
  expect(named.filter((reference) => !known.includes(reference))).toEqual([]);
});

it("describes every field of real answers", async () => {
  const { token, endpoint } = await server.ok("PUT", "/v1/handles/x", { expect: ["x", "y"] });
  await server.beat({ token, endpoint }, "id=y", "output");
  for (const body of ["{", { id: "y", status: "PROGRESS" }, { id: "x", data: 1 }, { id: "y" }])
    await server.signal({ token, endpoint }, body);
  await server.ok("POST", "/v1/keys", { name: "x", role: "read" });
  await server.ok("PUT", "/v1/webhooks/x", { url: "http://engine/", socket_path: "/nonexistent" });
  await server.signal(await server.create());
  for (const { method, path, answer } of Object.values(routes)) {
    if (method !== "get" || answer === "text") continue;
    const body = await server.ok("GET", path.replace(/\{\w+\}/g, "x"));
    expect(answer.parse(body)).toEqual(body);
  }
  const { body } = await server.signal({ token, endpoint }, "{a}");
  expect(answers.problemDocument.parse(body)).toEqual(body);
});

it("allows a signal's reason and log that are not text, as the server does", async () => {
  const signal = { status: "SUCCESS", reason: [1], log: { a: 1 } };
  expect(z.fromJSONSchema(document.components.schemas.SignalFields).safeParse(signal).success).toBe(true);
  const handle = await server.create();
  await server.signal(handle, signal);
  expect((await server.read(handle, "/signals")).items).toMatchObject([{ reason: "[1]", log: '{"a":1}' }]);
});
