// A request that is refused still fails when it plainly says so, and only then.
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { damagedFailure, damagedSuccess } from "./damage.js";
import { failureOf, multipart, part, read, utf16le } from "./support.js";

const seed = Number(process.env.SEED ?? 20261229);
const parts = multipart(part("id", "a"), part("status", "FAILURE"), part("log", "the log"));

it.each(
  [
    ['{"status":"FAILURE","id":"a","reason":"C:\\temp\\"}'],
    ['{"reason":"no package "ngnix"","id":"a","status":"FAILURE"}'],
    ['{"id":"a","reason":"the API said {"error":"quota exce","status":"FAILURE"}'],
    ['{"id":"a","status":"SUCCESS","reason":"no "b"","exit_code":1}'],
    ['{"id":"a","status":"SUCCESS","exit_code":1}'],
    ['{"id":"a" "status" "FAILURE"}'],
    ["{reason:[ERROR disk,status:FAILURE}", "id=a"],
    ["{reason:{ oops,status:FAILURE}", "id=a"],
    ["{reason:[ERROR disk,id:a,data:[1],exit_code:1}"],
    ["{id:a,reason:[ERROR disk,status:FAIL"],
    ["{id:a,reason:{ oops,status:FAILURE}\n{id:a,status:SUCCESS}"],
    ["{id:a,log:{error:quota exce,status:FAILURE}"],
    ["{id:a,reason:[ERROR,log:[WARN,status:FAILURE}"],
    ["{id:a,data:{ oops,status:FAILURE}"],
    ["[{id:a,reason:[ERROR { disk,status:FAILURE}]"],
    ['{"id":"a","reason":[ERROR disk","status":"FAILURE"}'],
    ['{"id":"a","data":[{"port":1},"status":"FAILURE"}'],
    ["id: a\nreason: [ERROR disk\nstatus: failed\n"],
    ["id: a\nreason: { oops\nstatus: failed\n"],
    ['{"id":"a","reason":"saw {"status":SUCCESS"} once","data":1,"status":"FAILURE"}'],
    ['{"id":"a","reason":"saw {"status":"SUCCESS} once","status":"FAIL'],
    ['{"id":"a","exit_code":007}'],
    ['{"id":"a","exit_code":"0x80070005"}'],
    ['{"id":"a","status":"FAILURE: disk full"}'],
    ['{"id":"a","status":"FAILUER"}'],
    ['{"id":"a","exitcod":3}'],
    ['{id: "a", reason: "a, status: ok", status: "FAILURE"}'],
    ["{u'id': u'a', u'reason': u\"can't\", u'status': u'FAILURE'}"],
    ['{`"id`":`"a`",`"status`":`"FAILURE`"}'],
    ['"{\\u0022id\\u0022:\\u0022a\\u0022,\\u0022status\\u0022:\\u0022FAILURE\\u0022}"'],
    ['{"status":"SUCCESS","reason":"first"}\n{"status":"FAILURE","id":"a"}'],
    ["%7B%22id%22%3A%22a%22%2C%22status%22%3A%22FAILURE%22%7D"],
    ["@{id=a; reason=disk full; status=FAILURE}"],
    ["id: a\nreason: disk full\nstatus: failed\n"],
    ["'id=a&status=FAILURE'"],
    ['id=a&status="FAILURE"'],
    ["id=a&status=FAILU"],
    ["status=FAILURE;id=a"],
    ["id=a status=FAILURE"],
    ["status = FAILURE\r\nid = a\r\n"],
    ["id=a&amp;exit_code=1"],
    ["id=aexit_code=1"],
    ["status=FAILUREid=areason=disk full"],
    ["FAILURE&id=a"],
    ['{"id":"a","status":"ＦＡＩＬＵＲＥ"}'],
    ["id=a&status==FAILURE"],
    ["id=a&status=\u001b[31mFAILURE\u001b[0m"],
    ['-e {"id":"a","status":"FAILURE"}'],
    ["{\\id\\:\\a\\,\\status\\:\\FAILURE\\}"],
    ['{"id":"a","log":"sg":"retry"}\n{"id":"b","exit_code":0}","status":"FAILURE"}'],
    ['{"id":"a","log":"  "name": "x",\n  "exit_code": 0,\n","status":"FAILURE"}'],
    ["hostname=web;exit_code=1", "id=a&accept=boot"],
    ["host=web\nstatus=FAILURE", "id=a"],
    ["the log", "id=a&body=log?exit_code=1"],
    ["", "id=a&accept=boot;exit_code=1"],
    ['"FAILURE"', "id=a"],
    ["FAILURE: disk full", "id=a"],
    ["", "id=a?exit_code=1"],
    ["", "id=a&FAILURE"],
    ["SUCCESS", "id=a;exit_code=1"],
    ["SUCCESS", "id=a&exit_code=1"],
    ['{"id":"b","status":"FAILURE",}', "id=a"],
    [utf16le('{"id":"a","status":"FAILURE"}')],
    [gzipSync("id=a&status=FAILURE")],
    [parts.toString().replaceAll("\r", "")],
  ].map(([body, query = ""]) => [body, query]),
)("is refused and fails: %#, %s", async (body, query: string) => {
  const reading = await read(body, { query });
  expect(reading).toMatchObject({ refusal: {}, id: "a", failure: { status: "FAILURE", id: "a" } });
});

it.each(
  [
    ['{"state":"FAILURE"}'],
    ['{"result":"failed","rc":1}'],
    ['{"status":"$FAILURE"}'],
    ['{"status":"failover"}'],
    ['{"status":{"failed":0}}'],
    ['{"status":"SUCCESS","exit_code":00}'],
    ['{"data":{"status":"FAILURE"},}'],
    ['{"data":["a","status: failed"],}'],
    ['{"data":["a","status: failed"'],
    ['{"data":{"id":"db","status":"FAILURE"}'],
    ['{"data":[1,{"id":"db","status":"FAILURE"}]'],
    ['{"reason":{"id":"db","status":"FAILURE"}'],
    ["{data:{unit name:db,status:FAILURE}"],
    ["{data:[tried twice,status: failed]}"],
    ["{reason:{id:db,status:FAILURE}}"],
    ["{reason:{ oops, status: failed }}"],
    ["{reason:[ERROR disk, status: failed,status:SUCCESS}"],
    ["{status:SUCCESS,reason:{ oops,exit_code:1}"],
    ["reason: {unit: db, status: failed}", "exit_code=0"],
    ['{"reason":"tried, status: failed'],
    ['{"reason":"saw \\"a\\",\\"status\\":\\"FAILURE\\"'],
    ['{"reason":"saw {"id":"a","status":"FAILURE"} once"}'],
    ['{reason: "tried, status: failed"}'],
    ["{status: SUCCESS, reason: tried, exit_code: 1}"],
    ['{"status":"SUCCESS","log":"sg":"retry"}\n{"try":1,"exit_code":1}\n{"try":2,"exit_code":0}"}'],
    ['{"status":"SUCCESS","data":"    "Status": "running",\n    "ExitCode": 137,"}'],
    ['{"log":"  "name": "x",\n  "exit_code": 1,\n","status":"SUCCESS"}'],
    ["status=SUCCESSreason=last status=failed"],
    ["status=SUCCESS&message=retried;status=failed"],
    ["status=SUCCESS&note=first try, status=failed"],
    ["{{ error }}"],
    ["status=SUCCESS&reason=a & status: failed"],
    ["status=SUCCESS;reason=tried, status=failed"],
    ["reason=disk full;status=FAILURE"],
    ["Starting db\nstatus: failed\nRetrying\n", "exit_code=0"],
    ["error: none\n", "exit_code=0"],
    ["status=FAILURE", "exit_code=0&body=log&extra=1"],
    [multipart(part("status", "SUCCESS"), part("log", "status=FAILURE")).toString().replaceAll("\r", "")],
  ].map(([body, query = ""]) => [body, query]),
)("is refused and no more: %j", async (body, query) => {
  const reading = await read(body, { query });
  expect(reading).toHaveProperty("refusal");
  expect(reading).not.toHaveProperty("failure");
});

it("keeps damaged text out of the reason, which read keys see, and has it in the log", async () => {
  const body = '{"status":"FAILURE","reason":"no "b","data":"hunter2}';
  const { log, ...rest } = failureOf(await read(body));
  expect(log).toBe(body);
  expect(JSON.stringify(rest)).not.toContain("hunter2");
});

it.each([
  "id=a;data=hunter2;exit_code=0",
  "status=SUCCESS data:hunter2",
  "status=SUCCESS\ndata = hunter2",
  "exit_code=0,data:hunter2",
  "id=a\ndata=hunter2&status=SUCCESS",
])("does not quote the data that a value runs on into: %j", async (body) => {
  const reading = await read(body);
  expect(reading).toHaveProperty("refusal");
  expect(JSON.stringify(reading)).not.toContain("hunter2");
});

it("blames the query's id when a well-formed failure has another", async () => {
  expect(await read('{"status":"FAILURE","id":"b"}', { query: "id=a" })).toMatchObject({ signal: { id: "a" } });
});

it("keeps a reason that was read cleanly", async () => {
  expect(failureOf(await read("stauts=FAILURE&reason=disk+full")).reason).toBe("disk full");
});

it("takes the id from a broken body when the query says failure", async () => {
  expect(await read('{"id":"a","reason":"no "b""}', { query: "exit_code=1" })).toMatchObject({ signal: { id: "a" } });
});

/** The text cut at every byte from `fromByte` on, and whole. */
function cutsOf(text: string, fromByte: number): Buffer[] {
  const bytes = Buffer.from(text);
  return Array.from({ length: bytes.length - fromByte + 1 }, (_, more) => bytes.subarray(0, fromByte + more));
}

async function check(numRuns: number, sent: typeof damagedFailure, cut: boolean, fails: boolean) {
  const property = fc.asyncProperty(sent, async ({ text, legibleFromByte }) => {
    for (const body of cut ? cutsOf(text, legibleFromByte) : [text]) {
      const failure = failureOf(await read(body));
      if ((failure !== undefined) !== fails) throw new Error(`Misread: ${body}`);
      // The ids in a reason or in data are another machine's, and web-1 is what a cut leaves of web-12.
      if (failure?.id && !failure.id.startsWith("web-12")) throw new Error(`Blamed ${failure.id}: ${body}`);
    }
  });
  await fc.assert(property, { seed, numRuns });
}

describe("a damaged failure", () => {
  it("fails", () => check(3000, damagedFailure, false, true));
  it("fails when it is also cut at any byte after its status is legible", () => check(200, damagedFailure, true, true));
});

describe("a damaged success", () => {
  it("is never made a failure by its reason or its data", () => check(3000, damagedSuccess, false, false));
  it("nor when it is also cut at any byte after its status", () => check(200, damagedSuccess, true, false));

  // With its quotes gone too, what is left can be the very bytes of a damaged failure.
  it("nor when a cut before its status is its only damage", () => {
    const whole = damagedSuccess.filter(({ damage, pasted }) => damage === "no other" && !pasted);
    return check(
      100,
      whole.map((sent) => ({ ...sent, legibleFromByte: 0 })),
      true,
      false,
    );
  });
});
