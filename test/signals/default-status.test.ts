import { refusalOf, signalOf } from "./support.js";

const curl = { userAgent: "curl/8.5.0" };
const FORM = "application/x-www-form-urlencoded";

it.each([
  ["", { ...curl, announcesBody: false }],
  ["", { ...curl, announcesBody: false, contentType: "application/json" }],
  ["", { ...curl, announcesBody: true }],
  ['{"data":1}', {}],
  ['{"UniqueId":"a"}', { method: "PUT" }],
])("stands for success with the body %j and %j", async (body, more) => {
  expect(await signalOf(body, more)).toMatchObject({ status: "SUCCESS", reason: null, codes: ["status_defaulted"] });
});

it.each([
  ["", { ...curl, contentType: FORM }, "missing @file"],
  ["", { ...curl, expectsContinue: true }, "missing @file"],
  ["", { ...curl, announcesBody: false, method: "PUT" }, "missing @file"],
  ["\n", curl, "empty variable"],
  ["null", curl, "empty variable"],
  ["", { ...curl, announcesBody: false, query: "id=a" }, "quotes around a URL"],
  ["", { userAgent: "Mozilla/5.0 (Windows NT) WindowsPowerShell/5.1" }, "[pscustomobject]"],
  ["", { userAgent: "Wget" }, "wget -qO-"],
  ["{}", { userAgent: "node" }, "JSON.stringify"],
  ["", { announcesBody: false }, "Content-Length"],
  ["{}", { isOperator: true }, "openstack stack resource signal --data"],
])("takes the body %j with %j for a lost one, and hints at %s", async (body, more, advice) => {
  expect(await refusalOf(body, more)).toMatchObject({
    code: "invalid_status",
    cause: "empty_body",
    hint: expect.stringContaining(advice),
  });
});

it.each([
  ["id=a", ""],
  ["text", "body=log"],
  ['{"reason":"install failed"}', "id=a"],
  ['{"id":"a","log":"kernel panic"}', ""],
])("has no default for the body %j with the query %j", async (body, query) => {
  const { code, cause } = await refusalOf(body, { ...curl, query });
  expect([code, cause]).toEqual(["invalid_status", undefined]);
});
