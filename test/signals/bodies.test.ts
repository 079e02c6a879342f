import { gzipSync } from "node:zlib";
import { BODY_LIMIT_BYTES } from "../../src/signals/signal.js";
import { multipart, part, refusalOf, signalOf, utf16le } from "./support.js";

describe("a form", () => {
  it("decodes escapes, and leaves a lone percent sign", async () => {
    expect((await signalOf("status=FAILURE&reason=caf%C3%A9+at+100%&")).reason).toBe("café at 100%");
  });

  it("decodes escapes in the declared charset", async () => {
    const contentType = 'application/x-www-form-urlencoded; Charset="ISO-8859-1"';
    expect(await signalOf("status=FAILURE&reason=caf%E9", { contentType })).toMatchObject({
      reason: "café",
      codes: [],
    });
  });

  it("notes escapes that are not text", async () => {
    expect((await signalOf("status=SUCCESS&reason=caf%E9")).codes).toEqual(["invalid_bytes"]);
  });

  it("gives data as text", async () => {
    expect((await signalOf("status=SUCCESS&data=[1]")).dataJson).toBe('"[1]"');
  });

  it("does not quote what follows a raw ampersand", async () => {
    const { code, detail } = await refusalOf("status=SUCCESS&data=pass&word2 and more");
    expect(code).toBe("unknown_field");
    expect(detail).not.toContain("word2");
  });
});

describe("body= in the query", () => {
  it.each([
    ["log", { log: " {a}\n" }],
    ["reason", { reason: " {a}\n" }],
    ["data", { dataJson: '" {a}\\n"' }],
  ])("makes the whole body the %s", async (name, wanted) => {
    expect(await signalOf(" {a}\n", { query: `exit_code=0&body=${name}` })).toMatchObject({ ...wanted, codes: [] });
  });

  it("names no other field", async () => {
    expect(await refusalOf("SUCCESS", { query: "body=status" })).toMatchObject({ code: "unknown_field" });
  });
});

describe("a multipart body", () => {
  const contentType = "multipart/form-data; boundary=edge";

  it("takes fields and files, whatever the Content-Type", async () => {
    const file = utf16le("\ufeffcafé\r\n");
    const body = multipart(part("status", "SUCCESS"), part("id", "nœud"), ['form-data; name=log; filename="a"', file]);
    expect(await signalOf(body)).toMatchObject({ status: "SUCCESS", id: "nœud", log: "café\r\n", codes: [] });
  });

  it("takes parts that curl calls attachments", async () => {
    expect((await signalOf(multipart(['attachment; name="exit_code"', "1"]))).status).toBe("FAILURE");
  });

  it("may have a preamble", async () => {
    expect((await signalOf(`A preamble\r\n${multipart(part("exit_code", "1"))}`, { contentType })).status).toBe(
      "FAILURE",
    );
  });

  it("is decoded in the declared charset", async () => {
    const body = multipart(part("exit_code", "1"), ['form-data; name="reason"', Buffer.from([0xcf, 0xf0, 0xe8])]);
    expect((await signalOf(body, { contentType: `${contentType}; charset=windows-1251` })).reason).toBe("При");
  });

  it("lets a part name its own charset", async () => {
    const reason = "form-data; name=reason\r\nContent-Type: text/plain; charset=koi8-r";
    expect((await signalOf(multipart(part("exit_code", "1"), [reason, Buffer.from([0xc4, 0xc1])]))).reason).toBe("да");
  });

  const success = part("status", "SUCCESS");
  it.each([
    ["no closing boundary", multipart(success).subarray(0, -6)],
    ["a first part under another boundary", `${multipart(part("exit_code", "1"), success)}`.replace("edge", "ege")],
    ["a field after the closing boundary", `${multipart(success)}&exit_code=1`],
    ["a part that is not form data", multipart(success, ['inline; name="exit_code"', "1"])],
    ["a part without a name", multipart(success, ["form-data", "FAILURE"])],
    [
      "an unknown charset",
      multipart(success, ["form-data; name=exit_code\r\nContent-Type: text/plain; charset=x", "1"]),
    ],
    ["bare line feeds", multipart(success).toString().replaceAll("\r", "")],
    ["too many parts", multipart(...Array(65).fill(success))],
  ])("is refused with %s", async (_, body) => {
    expect(await refusalOf(body, { contentType })).toMatchObject({ code: "unreadable_body" });
  });
});

describe("a gzipped body", () => {
  const gzip = { contentEncoding: "GZip" };

  it("may unpack to exactly the limit", async () => {
    expect((await signalOf(gzipSync("SUCCESS".padEnd(BODY_LIMIT_BYTES)), gzip)).status).toBe("SUCCESS");
  });

  it("may not unpack to more", async () => {
    const body = gzipSync("SUCCESS".padEnd(BODY_LIMIT_BYTES + 1));
    expect(await refusalOf(body, gzip)).toMatchObject({ code: "too_large" });
  });

  it("is refused without its checksum", async () => {
    expect(await refusalOf(gzipSync("SUCCESS").subarray(0, -4), gzip)).toMatchObject({ code: "unreadable_body" });
  });
});

describe("charsets", () => {
  it("lets a byte-order mark win, even over an unknown charset", async () => {
    const signal = await signalOf(utf16le("\ufeffstatus=SUCCESS&id=é"), { contentType: "text/plain; charset=nope" });
    expect(signal).toMatchObject({ id: "é", codes: [] });
  });

  it("does not blame a replacement character that was sent as such", async () => {
    expect((await signalOf("status=SUCCESS&reason=\ufffd")).codes).toEqual([]);
  });
});

describe("an unreadable body", () => {
  it.each([
    ["it went wrong", {}, "free text"],
    ["// saved by hand\n{}", {}, "comment"],
    ["$BODY", {}, "variable"],
    ["@signal.json", {}, "file's name"],
    ["status: FAILURE", {}, "neither syntax"],
    ["?exit_code=1", {}, "neither syntax"],
    ["SUCCESS", { contentEncoding: "gzip" }, "not a whole gzip stream"],
    ["System.Collections.Hashtable", {}, "PowerShell"],
    [utf16le("SUCCESS"), {}, "UTF-16"],
    [gzipSync("SUCCESS"), {}, "gzipped"],
    ["SUCCESS", { contentEncoding: "br" }, "Content-Encoding"],
    ["SUCCESS", { contentType: "text/plain; charset=ebcdic" }, "charset"],
  ])("is explained (%#)", async (body, more, word) => {
    const refusal = await refusalOf(body, more);
    expect(refusal).toMatchObject({ code: "unreadable_body", detail: expect.stringContaining(word) });
  });
});
