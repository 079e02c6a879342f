import { gzipSync } from "node:zlib";
import { problem } from "../../src/problems/problem.js";
import { multipart, part, refusalOf, signalOf } from "./support.js";

describe("a legible failure", () => {
  it.each([
    ["unknown_field", '{"status":"FAILURE","host":"a"}', {}],
    ["unknown_field", "status=FAILURE&reason=make && make install", {}],
    ["invalid_status", '{"status":"","exit_code":2}', {}],
    ["invalid_exit_code", "status=FAILURE&exit_code=$?", {}],
    ["invalid_id", '{"status":"FAILURE","id":{}}', {}],
    ["conflicting_fields", "exit_code=1&exit_code=2", {}],
    ["conflicting_fields", "status=FAILURE&id=a&id=b", {}],
    ["too_deep", `{"data":${"[".repeat(99)}${"]".repeat(99)},"status":"FAILURE"}`, {}],
    ["invalid_json", "{reason:", { query: "exit_code=1" }],
    ["not_an_object", "[]", { query: "exit_code=1" }],
    ["unreadable_body", "some log", { query: "exit_code=1" }],
    ["unreadable_body", "not gzip", { query: "exit_code=1", contentEncoding: "gzip" }],
    ["unreadable_body", "FAILURE", { contentType: "text/plain; charset=nope" }],
    ["unreadable_body", "FAILURE", { contentEncoding: "utf-8" }],
    ["unreadable_body", "FAILURE", { contentEncoding: "gzip" }],
  ])("is taken with the note %s (%#)", async (code, body, more) => {
    expect(await signalOf(body, more)).toMatchObject({ status: "FAILURE", id: null, dataJson: null, codes: [code] });
  });
});

describe.each(["too_large", "bad_http"] as const)("a request that is %s", (code) => {
  const fault = problem(code, "It broke off.");

  it.each(["", "{}", "SUCCESS", "PROGRESS", "exit_code=0", "hostname=a", '{"origin":"cloudinit"}', '{"data":"'])(
    "is refused for that with the body %j",
    async (body) => {
      expect(await refusalOf(body, { fault })).toBe(fault);
    },
  );

  it("is a failure if the query says so", async () => {
    const signal = await signalOf("the log's beg", { fault, query: "exit_code=1&id=a&body=log" });
    expect(signal).toMatchObject({ status: "FAILURE", id: "a", log: "the log's beg", codes: [code] });
  });

  it("is a failure if a whole part says so", async () => {
    const body = multipart(part("status", "FAILURE"), part("log", "x".repeat(99))).subarray(0, -50);
    expect(await signalOf(body, { fault })).toMatchObject({ status: "FAILURE", codes: [code] });
  });

  it.each([
    ["exit_code=1&data=hal", ""],
    ["hal", "exit_code=1&body=data"],
  ])("keeps no data that may have been cut, from %j", async (body, query) => {
    expect(await signalOf(body, { fault, query })).toMatchObject({ status: "FAILURE", dataJson: null });
  });

  it("does not blame a machine whose id may have been cut", async () => {
    expect(await signalOf("exit_code=1&id=web-1", { fault })).toMatchObject({ status: "FAILURE", id: null });
  });
});

describe("JSON past the size limit", () => {
  const opening = '{"status":"FAILURE","id":"a","log":"';
  const failure = { status: "FAILURE", id: "a", log: null, codes: ["too_large"] };

  it("is a failure if its whole members say so", async () => {
    expect(await signalOf(`${opening}xx`, { fault: problem("too_large", "") })).toMatchObject(failure);
  });

  it("is the same failure when gzipped", async () => {
    const body = gzipSync(`${opening}${"x".repeat(3_000_000)}"}`);
    expect(await signalOf(body, { contentEncoding: "gzip" })).toMatchObject(failure);
  });
});
