import jwt from "jsonwebtoken";
import { ask } from "../support/api.js";
import { useServer } from "../support/server.js";
import { eventually } from "../support/processes.js";

const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");

const server = useServer();

const rejections = async (query: string) => (await server.ok("GET", `/v1/rejections?${query}`)).items;

const badTokens: [string, (token: string) => string, string, string][] = [
  ["empty", () => "", "token_missing", "empty"],
  ["a placeholder", () => "${wc_token}", "token_invalid", "placeholder"],
  ["in quotes", (token) => `'${token}'`, "token_invalid", "quoted"],
  ["cut short", (token) => token.slice(0, -9), "token_invalid", "cut_short"],
  ["an API key", () => server.adminKey, "token_invalid", "api_key"],
  [
    "altered",
    (token) => token.replace(/\.[^.]+\./, `.${encode({ ...jwt.decode(token), jti: "x" })}.`),
    "token_invalid",
    "bad_signature",
  ],
  ["unsigned", (token) => `${encode({ alg: "none", kid: "1" })}.${token.split(".")[1]}.`, "token_invalid", "cut_short"],
  [
    "of another algorithm",
    (token) => token.replace(/^[^.]+/, encode({ alg: "HS512", kid: "1" })),
    "token_invalid",
    "bad_signature",
  ],
  [
    "signed with another key",
    (token) => jwt.sign(jwt.decode(token), "guess", { keyid: "1" }),
    "token_invalid",
    "bad_signature",
  ],
  [
    "of an unknown key",
    (token) => jwt.sign(jwt.decode(token), "guess", { keyid: "999" }),
    "token_invalid",
    "bad_signature",
  ],
];

it.each(badTokens)(
  "refuses a token that is %s, and lets none of its text into the reason",
  async (_, spoil, code, cause) => {
    const handle = await server.create();
    const answer = await server.signal(
      { ...handle, token: spoil(handle.token) },
      { status: "FAILURE", reason: "planted", id: "planted" },
    );
    expect(answer).toMatchObject({ status: 401, body: { code, cause } });
    const { state, rejections, reason } = await server.read(handle);
    expect({ state, rejections }).toEqual({ state: "pending", rejections: 1 });
    expect(reason).toContain(`${code} (${cause})`);
    expect(reason).not.toContain("planted");
  },
);

it("takes the token wherever it is, with or without a trailing slash", async () => {
  const { endpoint, signal_url, token } = await server.create({ count: 9 });
  const ways = [
    [`${signal_url}/`, {}],
    [`${endpoint}/`, { "x-auth-token": token }],
    [endpoint, { authorization: `bearer ${token}` }],
    [signal_url, { authorization: "Bearer the-proxy's-own" }],
  ];
  for (const [url, headers] of ways)
    expect((await ask(url, { method: "PUT", headers, body: "SUCCESS" })).body.counted).toBe(true);
});

it.each([
  ["signal_url", "/fail", 400],
  ["endpoint", "/fail", 400],
  ["signal_url", "&status=FAILURE", 200],
  ["endpoint", "&status=FAILURE", 200],
])("fails when the %s goes on with %s", async (field, rest, status) => {
  const handle = await server.create();
  const answer = await ask(handle[field] + rest, { method: "POST", headers: { "x-auth-token": handle.token } });
  expect(answer.status).toBe(status);
  expect(await server.read(handle)).toMatchObject({ state: "failed", received: 0 });
});

it.each(["GET", "HEAD", "DELETE", "PATCH"])("never signals with %s", async (method) => {
  const handle = await server.create();
  const answer = await ask(`${handle.signal_url}?status=SUCCESS`, { method });
  expect([answer.status, answer.statusText, answer.headers.get("allow")]).toEqual([
    405,
    "A signal needs POST or PUT",
    "POST, PUT",
  ]);
  expect(await server.read(handle)).toMatchObject({ received: 0, rejections: 1 });
});

it("logs a signal to a handle that never was, naming none", async () => {
  const { body } = await ask(`${server.url}/signal/${"0".repeat(32)}`, { method: "POST" });
  expect(await rejections("code=handle_not_found&limit=1")).toMatchObject([
    { handle: null, request_id: body.request_id },
  ]);
});

it("folds equal refusals, logs each, and tells the one with a good token in the reason", async () => {
  const handle = await server.create();
  for (let times = 0; times < 3; times++) await server.signal(handle, "{'status': 'SUCCESS'}");
  await server.signal({ ...handle, token: "stranger" });
  expect(await rejections(`handle=${handle.name}`)).toMatchObject([
    { code: "token_invalid", times: 1, good_token: false },
    { code: "invalid_json", times: 3, source: "127.0.0.1", user_agent: "node", excerpt: "{'status': 'SUCCESS'}" },
  ]);
  expect((await server.read(handle)).reason).toContain("4 signals refused, the last for invalid_json (single_quotes)");
  await eventually(() => server.logged("signal_rejected").filter((line) => line.handle === handle.name).length === 4);
});

it("filters rejections by time", async () => {
  const handle = await server.create();
  await server.signal(handle, "{");
  const [{ at }] = await rejections(`handle=${handle.name}&since=10m`);
  expect(await rejections(`handle=${handle.name}&since=${at.replace("Z", "+00:00")}`)).toHaveLength(1);
  expect(await rejections(`handle=${handle.name}&since=${new Date(Date.parse(at) + 1).toISOString()}`)).toEqual([]);
});

it("keeps tokens, keys and data out of the log, and tokens out of all lists", async () => {
  const handle = await server.create({ count: 9 });
  const { token, signal_url } = handle;
  await server.signal(handle, { id: token, reason: signal_url, log: `+ curl ${signal_url}`, status: "FAILURE" });
  await server.signal(handle, { data: "s3cret-data" });
  await server.signal(handle, { [token]: 1, status: token });
  await server.signal(handle, `{"data": "s3cret-data", ${token}`);
  await ask(`${signal_url}x`, { method: "POST", headers: { "user-agent": token }, body: token });
  await ask(`${server.url}/signal/${token}`, { method: "POST" });
  await server.ok("PATCH", `/v1/handles/${handle.name}`, { labels: { token } });
  await eventually(() =>
    server.logged("api_call").some(({ operation, name }) => operation === "patchHandle" && name === handle.name),
  );

  const below = ["/signals", "/events", "/wait?timeout=0"].map((path) => `/v1/handles/${handle.name}${path}`);
  const lists = await Promise.all(["/v1/handles", "/v1/rejections", ...below].map((path) => server.ok("GET", path)));
  for (const part of token.split(".").slice(1))
    expect(JSON.stringify(lists) + server.log()).not.toContain(part.slice(-20));
  expect(server.log()).not.toContain("s3cret-data");
  expect(server.log()).not.toContain(server.adminKey);
});
