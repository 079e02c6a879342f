// Every input of the API is refused for its length before any work is done on it.
import { jest } from "@jest/globals";
import { parse } from "../../src/api/parse.js";
import { pathParameters, routes, type Route } from "../../src/api/routes.js";
import { parseDuration } from "../../src/text/time.js";
import { ask } from "../support/api.js";
import { spawnServer } from "../support/server.js";
import { sendBytes } from "../support/wire.js";

const LONG = "a".repeat(40_000);

/** The functions through which a check reads a whole text. */
const READERS = [
  [RegExp.prototype, "exec"],
  [RegExp.prototype, "test"],
  [String.prototype, "trim"],
  [String.prototype, "toLowerCase"],
  [String.prototype, "includes"],
  [String.prototype, Symbol.iterator],
  [Buffer, "from"],
  [Buffer, "byteLength"],
  [globalThis, "URL"],
] as const;

/** What `work` throws, and the longest text that it gave to one of those. */
function watch(work: () => unknown) {
  const spies = READERS.map(([owner, name]) => jest.spyOn(owner, name));
  let refusal: string | undefined;
  try {
    work();
  } catch (error) {
    refusal = error.problem.detail;
  }
  const seen = spies.flatMap(({ mock }) => [...mock.contexts, ...mock.calls.flat()]);
  jest.restoreAllMocks();
  return { refusal, longest: Math.max(0, ...seen.map((each) => (typeof each === "string" ? each.length : 0))) };
}

describe("a long text", () => {
  const schemas = new Set(Object.values<Route>(routes).flatMap(({ query, body }) => [query, body]));
  const inputs = [pathParameters, ...schemas]
    .filter((schema) => typeof schema === "object")
    .flatMap((schema) => Object.keys(schema.shape).map((field) => ({ schema: schema.pick({ [field]: true }), field })));

  it("is refused unread in every field and parameter, and in their items and keys", () => {
    const faults = inputs.flatMap(({ schema, field }) =>
      [LONG, `http://${LONG}/`, [LONG], { a: LONG }, { [LONG]: "a" }].flatMap((value) => {
        const { refusal, longest } = watch(() => parse(schema, { [field]: value }, "field"));
        // A reason is cut instead.
        const isTaken = refusal === undefined && field !== "reason";
        return isTaken || longest >= LONG.length ? [`${field}: ${JSON.stringify(value).slice(0, 9)}`] : [];
      }),
    );
    expect(inputs.length).toBeGreaterThan(80);
    expect(faults).toEqual([]);
  });

  it("is refused unread as a field's name", () => {
    const { refusal, longest } = watch(() => parse(routes.putHandle.body, { [LONG]: 1 }, "field"));
    expect(refusal).toMatch(/^There is no field "a+\.\.\."/);
    expect(longest).toBeLessThan(LONG.length);
  });

  it("is no duration", () => expect(parseDuration(`${"0".repeat(100)}1s`)).toBeNull());
});

it.each([
  ["expect", routes.putHandle.body, 10_001],
  ["remove_labels", routes.patchHandle.body, 33],
  ["events", routes.putWebhook.body, 33],
])("a long list in %s is refused without a look at its items", (field, schema, length) => {
  const { error } = schema.pick({ [field]: true }).safeParse({ [field]: Array(length).fill(null) });
  expect(error.issues.map(({ path }) => path)).toEqual([[field]]);
});

it("a server with a 256 MiB heap refuses a label of 8 MiB in any charset, and a longer body before it comes", async () => {
  const { url, adminKey } = await spawnServer({ NODE_OPTIONS: "--max-old-space-size=256" });
  const authorization = `Bearer ${adminKey}`;
  const body = Buffer.concat([
    Buffer.from('{"labels":{"a":"'),
    Buffer.alloc(8 * 2 ** 20 - 20, 0xc0),
    Buffer.from('"}}'),
  ]);
  for (const charset of ["windows-1251", "shift_jis", "gb18030"]) {
    const headers = { authorization, "content-type": `application/json; charset=${charset}` };
    const answer = await ask(`${url}/v1/handles/web`, { method: "PUT", headers, body });
    expect(answer.body.detail).toBe("labels must have keys and values of up to 255 characters.");
  }
  const head = `PUT /v1/handles/web HTTP/1.1\r\nHost: x\r\nAuthorization: ${authorization}\r\nContent-Length: 9000000\r\n\r\n`;
  expect((await sendBytes(url, head)).body.code).toBe("too_large");
});
