// Others use a success's data, so it is never stored damaged. And what may be a secret is never quoted.
import { createHash } from "node:crypto";
import { multipart, part, read, refusalOf, signalOf } from "./support.js";

const latin1 = (text: string) => Buffer.from(text, "latin1");

it.each([
  "System.Collections.Hashtable",
  "System.Object[]",
  "System.Byte[]",
  "System.Collections.Specialized.OrderedDictionary",
  "System.Collections.Generic.List`1[System.String]",
  "System.Management.Automation.OrderedHashtable",
])("refuses %s as a success's data, and keeps it with a failure", async (data) => {
  const form = (status: string) => new URLSearchParams({ status, data }).toString();
  const refusal = { code: "invalid_data", cause: "type_name", hint: expect.stringContaining("send JSON") };
  expect(await refusalOf(form("SUCCESS"))).toMatchObject(refusal);
  expect(await refusalOf(JSON.stringify({ data }))).toMatchObject(refusal);
  expect(await refusalOf(`${data}\r\n`, { query: "exit_code=0&body=data" })).toMatchObject(refusal);
  expect(await signalOf(form("FAILURE"))).toMatchObject({ status: "FAILURE", dataJson: JSON.stringify(data) });
});

it.each(["System.Net.Http", "got System.Object[] back", "\ufffd"])("takes the data %s", async (data) => {
  expect((await signalOf(JSON.stringify({ status: "SUCCESS", data }))).dataJson).toBe(JSON.stringify(data));
});

it.each([
  [latin1('{"status":"SUCCESS","data":{"password":"pä"}}'), ""],
  [latin1("status=SUCCESS&data=pä"), ""],
  ["status=SUCCESS&data=p%E4", ""],
  ["", "status=SUCCESS&data=p%E4"],
  [latin1("pä"), "status=SUCCESS&body=data"],
  [multipart(part("status", "SUCCESS"), ["form-data; name=data", latin1("pä")]), ""],
])("refuses a success whose data is not text in its charset (%#)", async (body, query) => {
  expect(await refusalOf(body, { query })).toMatchObject({ code: "invalid_data", cause: "invalid_bytes" });
});

it("only notes such bytes outside a success's data", async () => {
  const signal = await signalOf(latin1('{"status":"SUCCESS","reason":"café","data":"a"}'));
  expect(signal).toMatchObject({ dataJson: '"a"', codes: ["invalid_bytes"] });
  expect((await signalOf(latin1("status=FAILURE&data=pä"))).codes).toEqual(["invalid_bytes"]);
});

it("quotes no part of a secret that parses as a field's name", async () => {
  for (let round = 0; round < 300; round++) {
    const bytes = createHash("sha512")
      .update(String(round))
      .digest()
      .subarray(0, 10 + (round % 40));
    for (const secret of [bytes.toString("base64"), bytes.toString("base64url"), bytes.toString("hex")]) {
      for (const body of [
        secret,
        `${secret}=1`,
        `status=FAILURE&${secret}`,
        `{"${secret}":1}`,
        `status=ok;data=${secret}`,
      ]) {
        const reading = await read(body);
        const told = JSON.stringify("refusal" in reading ? reading.refusal : reading.signal.notes);
        expect(told).not.toContain(secret.slice(0, 8));
      }
    }
  }
});

it.each(["region", "stack_name", "LogicalResourceId", "StackID", "DB_HOST", "ipv4", "data[port]"])(
  "names the unknown field %s",
  async (name) => {
    expect((await refusalOf(`status=SUCCESS&${name}=a`)).detail).toContain(`"${name}"`);
  },
);
