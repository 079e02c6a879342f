// The defaults in the OpenAPI document, over every parameter and every field of a body.
import { ask } from "../support/api.js";
import { startReceiver } from "../support/receiver.js";
import { startServer, type Server } from "../support/server.js";

/** No value stands for leaving these out. Each is a filter, a condition or an extra, or depends on something else. */
const WITHOUT_DEFAULT = {
  everywhere: "project id cursor",
  postBeat: "offset stream body",
  getOthersData: "field",
  createHandle: "name",
  putHandle: "name",
  listHandles: "prefix",
  cancelHandle: "reason",
  resetHandle: "generation revision",
  awaitVerdict: "timeout count",
  wrapUserdata: "format ca proxy encoding as",
  checkUserdata: "format ca proxy encoding as",
  listSignals: "status",
  forgetId: "revision",
  listRejections: "handle handle_prefix code code_prefix since",
  searchMachines: "search cause stage",
  searchMachineIds: "search cause stage",
  replaceMachine: "keep_token token",
  putInstances: "machines group plan applied",
  retireResults: "keep",
  putWebhook: "socket_path",
  listDeliveries: "state",
};
/** A setting that a change leaves out stays as it is, and a signal has only the fields that it was sent with. */
const BODIES_WITHOUT_DEFAULTS = ["Changes", "SignalFields"];

let server: Server, operations;
beforeAll(async () => {
  server = await startServer();
  server.clock.freeze();
  const { paths, components } = (await ask(`${server.url}/openapi.json`)).body;
  function listOptional({ parameters = [], requestBody }) {
    const id = requestBody?.content["application/json"]?.schema.$ref.split("/").at(-1);
    const { properties = {}, required = [] } = BODIES_WITHOUT_DEFAULTS.includes(id)
      ? {}
      : (components.schemas[id] ?? {});
    return {
      query: parameters.filter((each) => !each.required).map(({ name, schema }) => [name, schema]),
      fields: Object.entries(properties).filter(([name]) => !required.includes(name)),
    };
  }
  operations = Object.entries(paths).flatMap(([path, item]) =>
    Object.entries(item).map(([method, each]) => ({ path, method, id: each.operationId, ...listOptional(each) })),
  );
});

it("are given for all that may be left out and has one", () => {
  const everywhere = WITHOUT_DEFAULT.everywhere.split(" ");
  const found = operations.flatMap(({ id, query, fields }) => {
    const without = [...query, ...fields].filter(
      ([name, schema]) => !("default" in schema || everywhere.includes(name)),
    );
    return without.length === 0 ? [] : [[id, without.map(([name]) => name).join(" ")]];
  });
  expect({ everywhere: WITHOUT_DEFAULT.everywhere, ...Object.fromEntries(found) }).toEqual(WITHOUT_DEFAULT);
});

it("give the same answers when they are sent as when they are left out", async () => {
  const needed = {
    createHandle: { name: "y" },
    replaceMachine: { revision: "2" },
    putInstances: { group: ["i-1"] },
    createKey: { name: "x", role: "read" },
    putWebhook: { url: (await startReceiver()).url },
    wrapUserdata: "#!/bin/sh\ntrue\n",
    checkUserdata: "#!/bin/sh\ntrue\n",
  };
  const pickDefaults = (optional) =>
    optional.flatMap(([name, schema]) => ("default" in schema ? [[name, schema.default]] : []));
  let projects = 0;

  /** Asks in a project of its own, and leaves out of the answer what differs from one project to the next. */
  async function call({ id, method, path }, query, fields) {
    const project = `project-${++projects}`;
    const handle = await server.ok("PUT", `/v1/handles/x?project=${project}`, { expect: ["a", "b"] });
    await server.beat(handle, "id=b", "output\n");
    for (const signal of ["{", { id: "a", status: "SUCCESS", data: 1 }]) await server.signal(handle, signal);
    if (id === "retireResults") await server.ok("POST", `/v1/handles/x/checkpoint?project=${project}`);
    if (id === "listDeliveries") await server.ok("PUT", `/v1/webhooks/x?project=${project}`, needed.putWebhook);
    if (id === "createKey") await server.ok("DELETE", "/v1/keys/x");
    const search = new URLSearchParams(query.flatMap(([name, value]) => [value].flat().map((each) => [name, each])));
    search.set("project", project);
    // No wait is sat out here.
    if (["waitForHandle", "getResult"].includes(id)) await server.signal(handle, { id: "b", status: "SUCCESS" });
    const body = typeof needed[id] === "string" ? needed[id] : { ...needed[id], ...Object.fromEntries(fields) };
    const url = `${path.replace("{name}", "x").replace("{id}", "a")}?${search}`;
    const { status, text } = await server.api(method.toUpperCase(), url, method === "get" ? undefined : body);
    expect([id, status]).toEqual([id, 200]);
    return text.replaceAll(project, "").replace(/[\w+/=.-]{32,}|[0-9a-f]{16}|"(next|cursor)":"[^"]*"|bytes":\d+/g, "");
  }

  // The list of projects grows with each call.
  for (const operation of operations.filter(({ path, id }) => path.startsWith("/v1/") && id !== "listProjects")) {
    const [query, fields] = [pickDefaults(operation.query), pickDefaults(operation.fields)];
    if (query.length + fields.length === 0) continue;
    expect([operation.id, await call(operation, query, fields)]).toEqual([operation.id, await call(operation, [], [])]);
  }
}, 180_000);
