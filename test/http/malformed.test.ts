// What a handle makes of signals that are damaged, lost in part or sent to the wrong place.
import fc from "fast-check";
import { damagedFailure, damagedSuccess } from "../signals/damage.js";
import { ask } from "../support/api.js";
import { useServer } from "../support/server.js";
import { openWire, pathOf, sendBytes } from "../support/wire.js";

const server = useServer({ WAITCOND_TRUSTED_PROXIES: "127.0.0.1" });
const BROKEN = '{"status":"FAILURE","reason":"no package "ngnix""}';

const post = (url: string, body: string, headers = {}) => ask(url, { method: "POST", headers, body });
const signalsOf = async (handle) => (await server.read(handle, "/signals")).items;
const rejectionsOf = async ({ name }) => (await server.ok("GET", `/v1/rejections?handle=${name}`)).items;

it.each([
  ["failure fails", damagedFailure, "failed"],
  ["success lets it succeed", damagedSuccess, "succeeded"],
])("with a good success after it, a damaged %s", (_, damaged, state) => {
  const property = fc.asyncProperty(damaged, fc.option(fc.nat(), { freq: 2 }), async (sent, cut) => {
    const bytes = Buffer.from(sent.text);
    const length = cut === null ? bytes.length : sent.legibleFromByte + (cut % (bytes.length - sent.legibleFromByte));
    const handle = await server.create();
    await server.signal(handle, bytes.subarray(0, length));
    expect((await server.signal(handle, { status: "SUCCESS", id: "web-12" })).body.state).toBe(state);
  });
  return fc.assert(property, { seed: Number(process.env.SEED ?? 20261229), numRuns: 80 });
});

describe("a malformed failure", () => {
  it("is refused, logged and stored, and the reason tells of both", async () => {
    const handle = await server.create();
    const { status, body } = await server.signal(handle, BROKEN);
    expect([status, body.code, body.detail]).toEqual([400, "invalid_json", expect.stringMatching(/failure is stored/)]);
    expect(await rejectionsOf(handle)).toMatchObject([{ detail: body.detail, excerpt: BROKEN }]);
    expect(await signalsOf(handle)).toMatchObject([{ id: "1", log: BROKEN, notes: [{ code: "invalid_json" }] }]);
    expect((await server.read(handle)).reason).toMatch(/^id 1 failed: .*refused for invalid_json \(unescaped_quote\)/);
    expect(server.logged("signal_rejected").at(-1)).toMatchObject({ handle: handle.name, code: "invalid_json" });
    expect(server.log()).not.toContain("ngnix");
  });

  it("goes by the bound id, else the query's, else the body's, as expect spells it", async () => {
    const handle = await server.create({ expect: ["Bound", "Query", "Body", "spare"], count: 1, max_failures: 3 });
    const bound = await server.ok("PUT", `/v1/handles/${handle.name}/tokens/bound`);
    const body = "{id: body, status: FAILURE}";
    const ids = [];
    for (const url of [`${bound.signal_url}?id=query`, `${handle.signal_url}?id=query`, handle.signal_url]) {
      await post(url, body);
      ids.push((await signalsOf(handle)).map(({ id }) => id).find((id) => !ids.includes(id)));
    }
    expect(ids).toEqual(["Bound", "Query", "Body"]);
  });

  it("is stored once for equal requests from one address, until it is forgotten or reset", async () => {
    const handle = await server.create({ max_failures: 9 });
    const failures = async () => (await server.read(handle)).failures;
    await Promise.all([1, 2, 3].map(() => server.signal(handle, BROKEN)));
    await server.signal(handle, BROKEN);
    expect(await server.read(handle)).toMatchObject({ failures: 1, rejections: 4 });
    expect(await rejectionsOf(handle)).toMatchObject([{ times: 4 }]);

    await post(handle.signal_url, BROKEN, { "x-forwarded-for": "192.0.2.2" });
    await server.signal(handle, BROKEN.replace("ngnix", "apahce"));
    expect(await failures()).toBe(3);

    await server.ok("DELETE", `/v1/handles/${handle.name}/signals/1`);
    await server.signal(handle, BROKEN);
    expect(await failures()).toBe(3);
    await server.ok("POST", `/v1/handles/${handle.name}/reset`, { keep_token: true });
    await server.signal(handle, BROKEN);
    expect(await failures()).toBe(1);
  });

  it("stores nothing for an operator, a GET, a stranger or a revoked token", async () => {
    const handle = await server.create();
    expect((await server.api("POST", `/v1/handles/${handle.name}/signals`, BROKEN)).body.code).toBe("invalid_json");
    expect((await ask(`${handle.signal_url}?stauts=FAILURE`)).status).toBe(405);
    expect((await post(handle.endpoint, BROKEN)).status).toBe(401);
    expect(await server.read(handle)).toMatchObject({ state: "pending", failures: 0, rejections: 3 });
    await server.ok("POST", `/v1/handles/${handle.name}/reset`);
    expect((await server.signal(handle, BROKEN)).body.code).toBe("token_revoked");
    expect((await server.read(handle)).failures).toBe(0);
  });

  it.each([
    ["fail", "", "failed"],
    ["3", "", "failed"],
    ["exit_code=1", "", "failed"],
    ["fail", "SUCCESS", "failed"],
    ["0", "", "pending"],
    ["start", "", "pending"],
    ["3", "SUCCESS", "pending"],
    ["10.0.0.5", "", "pending"],
    ["01-result.json", "SUCCESS", "pending"],
    ["error.log", "SUCCESS", "pending"],
  ])("may stand in the path: with /%s and the body %j, the handle is %s", async (word, body, state) => {
    const handle = await server.create();
    expect((await post(`${handle.signal_url}/${word}`, body)).body).toMatchObject({ cause: "extra_path" });
    expect((await server.read(handle)).state).toBe(state);
  });

  it.each([
    "Host : x\r\nContent-Length: 14\r\n",
    "Host: x\r\nContent-Length : 14\r\n",
    "Host: x\nContent-Length: 14\n",
  ])("is stored when its broken HTTP comes line by line, as a shell writes it: %j", async (headers) => {
    const handle = await server.create();
    const { socket, answer } = await openWire(server.url);
    for (const line of `POST ${pathOf(handle)} HTTP/1.1\r\n${headers}\r\nstatus=FAILURE`.split(/(?<=\n)/)) {
      socket.write(line);
      // The server has read the line once it answers on a later connection.
      await sendBytes(server.url, "GET /healthz HTTP/1.0\r\n\r\n");
    }
    expect((await answer).body.code).toBe("bad_http");
    expect(await server.read(handle)).toMatchObject({ state: "failed", rejections: 1 });
  });
});

it("takes no bare curl for a success when a header gives the status", async () => {
  const handle = await server.create();
  const { body } = await post(handle.signal_url, undefined, { "user-agent": "curl/8.5.0", status: "FAILURE" });
  expect(body).toMatchObject({ code: "invalid_status", detail: expect.stringContaining("in a header") });
  expect((await server.read(handle)).state).toBe("failed");
});

it.each(["", '{"reason":"install failed"}'])("gives %j no default status beside an empty query", async (body) => {
  const handle = await server.create();
  const head = `POST ${pathOf(handle)}? HTTP/1.1\r\nHost: x\r\nUser-Agent: curl/8.5.0\r\nContent-Length: ${body.length}`;
  const answer = await sendBytes(server.url, `${head}\r\n\r\n${body}`);
  expect(answer.body).toMatchObject({ code: "invalid_status", hint: expect.stringContaining("question mark") });
});

it.each([undefined, "{}", "null"])("refuses an operator's empty signal, %s, and says what to send", async (body) => {
  const handle = await server.create();
  const answer = await server.api("POST", `/v1/handles/${handle.name}/signals`, body);
  expect(answer.body).toMatchObject({ cause: "empty_body", hint: expect.stringContaining('{"status":"SUCCESS"}') });
  expect((await server.read(handle)).state).toBe("pending");
});

it("keeps a secret that was sent as the body out of the answer, the reason and the log", async () => {
  const handle = await server.create();
  const { text, body } = await server.signal(handle, "c2VjcmV0cGFzc3dvcmQ=");
  expect(body.code).toBe("unknown_field");
  expect(text + JSON.stringify(await server.read(handle)) + server.log()).not.toContain("c2VjcmV0");
});

it.each([
  ["exit_code=3&id=a", "The script exited with code 3", "a failed: The script exited with code 3"],
  ["exit_code=3&reason=", "The script exited with code 3", "id 1 failed: The script exited with code 3"],
  ["status=FAILURE&id=a", "Signal 1 received", "a failed and gave no reason"],
])("words the failure %s", async (body, reason, line) => {
  const handle = await server.create();
  await server.signal(handle, body);
  expect(await signalsOf(handle)).toMatchObject([{ reason }]);
  expect((await server.read(handle)).reason).toBe(`${line}; 0 of 1 received`);
});

describe("a token that is sent to the wrong path", () => {
  it.each([
    ["/v1/handles/NAME/signals", "x-auth-token", "TOKEN"],
    ["/v1/handles/NAME/signals", "authorization", "Bearer TOKEN"],
    ["/v1/handles/another/signals/TOKEN", "accept", "*/*"],
    ["/signals/ID", "x-auth-token", "TOKEN"],
  ])("such as %s, in %s, is refused on its handle's record with the right URL", async (path, header, value) => {
    const handle = await server.create();
    const fill = (text: string) => text.replace(/NAME|TOKEN|ID/g, (field) => handle[field.toLowerCase()]);
    const answer = await post(server.url + fill(path), "SUCCESS", { [header]: fill(value) });
    const refusal = { code: "wrong_url", hint: expect.stringContaining(handle.endpoint) };
    expect(answer).toMatchObject({ status: 401, body: refusal });
    expect(await rejectionsOf(handle)).toMatchObject([{ ...refusal, request_id: answer.body.request_id }]);
    expect((await server.read(handle)).reason).toMatch(/^0 of 1 received; 1 signal refused for wrong_url/);
    expect(server.logged("signal_rejected").at(-1)).toMatchObject({ handle: handle.name, code: "wrong_url" });
    expect(server.log()).not.toContain(handle.token);
  });

  it("leaves no record when it is forged, and is ignored beside an API key", async () => {
    const handle = await server.create();
    const url = `${server.url}/v1/handles/${handle.name}/signals`;
    expect((await post(url, "SUCCESS", { "x-auth-token": `${handle.token}x` })).body.code).toBe("unauthorized");
    const both = { "x-auth-token": handle.token, authorization: `Bearer ${server.adminKey}` };
    expect((await post(url, "SUCCESS", both)).body.counted).toBe(true);
    expect(await rejectionsOf(handle)).toEqual([]);
  });
});

it.each([
  ["Wget/1.21.3", "--post-data", /curl|PowerShell/],
  ["curl/8.5.0", "-X POST", /wget|PowerShell/],
  ["Mozilla/5.0 PowerShell/7.4.6", "-Method POST", /curl|wget/],
])("tells %s how it posts, in the answer to a GET and in the rejection", async (userAgent, option, others) => {
  const handle = await server.create();
  const { hint } = (await ask(handle.signal_url, { headers: { "user-agent": userAgent } })).body;
  expect(hint).toContain(option);
  expect(hint).not.toMatch(others);
  expect(await rejectionsOf(handle)).toMatchObject([{ code: "method_not_allowed", hint }]);
});
