// Whose a refusal is, and how the log is searched.
import { apiAt, handlePath } from "../support/api.js";
import { useServer } from "../support/server.js";

const server = useServer();
const BAD = "{status:SUCCESS}";
const act = (method: string, handle, below: string, body?: object) =>
  server.ok(method, handlePath(handle, below), body);
const bind = (handle, id: string) => act("PUT", handle, `/tokens/${id}`);
const list = async (query: string) => (await server.ok("GET", `/v1/rejections?limit=1000&${query}`)).items;
const summarize = async ({ name }, query = "") =>
  (await list(`handle=${name}&${query}`)).map(({ id, times }) => `${id} x${times}`);
const sendAs = ({ endpoint, token }, id: string, body = BAD) =>
  server.signal({ endpoint: `${endpoint}?id=${id}`, token }, body);

describe("a rejection's machine", () => {
  it("tells apart five machines that send the same body, and folds each one's repeats", async () => {
    const ids = ["a", "b", "c", "d", "e"];
    const handle = await server.create({ expect: ids });
    for (const id of [...ids, "c"]) await server.signal(await bind(handle, id), BAD);
    expect(await summarize(handle)).toEqual(["c x2", "e x1", "d x1", "b x1", "a x1"]);
    expect(await summarize(handle, "id=b")).toEqual(["b x1"]);
  });

  it("is found in any spelling that expect takes, and exactly without expect", async () => {
    const [listed, open] = [await server.create({ expect: ["Émile"] }), await server.create()];
    for (const handle of [listed, open]) await sendAs(handle, "ÉMILE");
    expect(await summarize(listed, "id=e\u0301mile")).toEqual(["Émile x1"]);
    expect(await summarize(open, "id=émile")).toEqual([]);
    expect(await summarize(open, "id=ÉMILE")).toEqual(["ÉMILE x1"]);
  });

  it("is read from a broken body, if the handle expects that id and it is whole", async () => {
    const [listed, open] = [await server.create({ expect: ["web-1", "web-12"] }), await server.create()];
    for (const body of ["{status:SUCCESS,id:WEB-12}", "{status:SUCCESS,id:db}", '{"id":"web-1'])
      for (const handle of [listed, open]) await server.signal(handle, body);
    expect(await summarize(listed)).toEqual(["null x1", "null x1", "web-12 x1"]);
    expect(await summarize(open)).toEqual(["null x1", "null x1", "null x1"]);
  });

  it("is never taken from a request without a good token, or from an operator's", async () => {
    const handle = await server.create({ expect: ["a"] });
    await sendAs({ ...handle, token: "wrong" }, "a");
    await server.api("POST", handlePath(handle, "/signals"), { id: "a", status: "maybe" });
    expect(await summarize(handle)).toEqual(["a x1", "null x1"]);
    expect(await summarize(handle, "id=a")).toEqual([]);
  });

  it.each<[string, (handle) => Promise<unknown>]>([
    ["forgotten", (handle) => act("DELETE", handle, "/signals/A")],
    ["given a new revision", (handle) => act("PUT", handle, "/machines/a", { revision: "2" })],
    ["given another instance", (handle) => act("PUT", handle, "/instances", { machines: { a: "a2", b: "b1" } })],
    [
      "retired",
      (handle) => act("POST", handle, "/checkpoint").then(() => act("POST", handle, "/retire", { ids: ["a", "z"] })),
    ],
    [
      "taken out of expect and put back",
      (handle) =>
        act("PATCH", handle, "", { expect: ["b"] }).then(() => act("PATCH", handle, "", { expect: ["a", "b"] })),
    ],
  ])("begins with none once its id is %s", async (_, change) => {
    const handle = await server.create({ expect: ["a", "b"] });
    const bound = [await bind(handle, "a"), await bind(handle, "b")];
    await act("PUT", handle, "/instances", { machines: { a: "a1", b: "b1" } });
    for (const each of bound) await server.signal(each, BAD);
    await server.clock.advance(1);
    await change(handle);
    expect(await summarize(handle, "id=a")).toEqual([]);
    expect(await summarize(handle, "id=b")).toEqual(["b x1"]);

    await server.signal(await bind(handle, "a"), BAD);
    expect(await summarize(handle, "id=a")).toEqual(["a x1"]);
    expect(await summarize(handle, "this_round=true")).toEqual(["a x1", "b x1", "a x1"]);
  });

  it("outlasts a flood from another machine, and one of made-up ids", async () => {
    const handle = await server.create({ expect: ["quiet", "noisy"] });
    await sendAs(handle, "quiet");
    for (let batch = 0; batch < 12; batch++) {
      const numbers = Array.from({ length: 100 }, (_, index) => batch * 100 + index);
      await Promise.all(numbers.map((n) => sendAs(handle, "noisy", `{${n}`)));
      await Promise.all(numbers.map((n) => sendAs(handle, `stray-${n}`, "status=ok")));
    }
    expect(await summarize(handle, "id=quiet")).toEqual(["quiet x1"]);
    const kept = await server.ok("GET", `/v1/rejections?handle=${handle.name}&limit=1000`);
    expect([kept.items.length, kept.next]).toEqual([1000, null]);
    expect(await summarize(handle, "id=noisy")).toHaveLength(499);
  });
});

describe("this_round", () => {
  it("leaves out an earlier round, and a deleted handle of that name", async () => {
    await sendAs(await server.create({ name: "again" }), "a");
    await server.ok("DELETE", "/v1/handles/again");
    expect(await list("handle=again&this_round=true")).toEqual([]);
    const handle = await server.create({ name: "again" });
    await sendAs(handle, "a");
    await sendAs(await act("POST", handle, "/reset"), "a");
    expect(await summarize(handle)).toEqual(["a x1", "a x1", "a x1"]);
    for (const query of ["this_round=true", "id=a"]) expect(await summarize(handle, query)).toEqual(["a x1"]);
  });

  it.each(["this_round=true", "id=a"])("%s needs a handle", async (query) => {
    const { status, body } = await server.api("GET", `/v1/rejections?${query}`);
    expect([status, body.detail]).toEqual([400, `${query.split("=")[0]} needs handle.`]);
  });
});

it("finds a name, a code or a cause by its beginning, and gives the labels of a handle that exists", async () => {
  const labels = { heat_stack: "prod", heat_path: "web/handle" };
  await server.signal(await server.create({ name: "Web_1", labels }), BAD);
  await server.signal(await server.create({ name: "webx2" }), { status: "maybe" });
  await server.ok("DELETE", "/v1/handles/webx2");
  const find = async (query: string) => (await list(query)).map(({ handle }) => handle);
  expect(await list("handle_prefix=wE")).toMatchObject([{ labels: null }, { labels }]);
  expect(await find("handle_prefix=web_")).toEqual(["Web_1"]);
  expect(await find("handle_prefix=web&code_prefix=INVALID")).toEqual(["webx2", "Web_1"]);
  expect(await find("handle_prefix=web&code_prefix=quotes_s")).toEqual(["Web_1"]);
  expect(await find("handle_prefix=web&code_prefix=json")).toEqual([]);
});

it("shows an error at position 6,541 in the log, the timeline and the command, and not to a read key", async () => {
  const handle = await server.create({ expect: ["a"] });
  await sendAs(handle, "a", `{"data":"${"x".repeat(6530)}C:\\Windows${"y".repeat(3000)}"}`);
  const [rejection] = await list(`handle=${handle.name}`);
  expect(rejection.detail).toContain("position 6541");
  const { excerpt, excerpt_marks } = rejection;
  expect(excerpt_marks).toMatchObject({ cut_before: true, cut_after: true });
  expect(excerpt.slice(excerpt_marks.error)).toMatch(/^\\Windows/);
  expect((await server.read(handle, "/events?id=a")).items).toMatchObject([{ excerpt, excerpt_marks }]);
  for (const args of [
    ["rejections", handle.name, "--id", "A"],
    ["events", handle.name],
  ])
    expect((await server.cli(args)).stdout).toMatch(/body +\.\.\.x[^]*at +\.\.\.x+C:\[HERE\]\\Windowsy+\.\.\./);

  const { key } = await server.ok("POST", "/v1/keys", { name: "reader", role: "read" });
  for (const path of ["/v1/rejections", handlePath(handle, "/events")])
    expect((await apiAt(server.url, key).api("GET", path)).text).toMatch(/^(?!.*excerpt).*invalid_json/);
});
