import { read, refusalOf, utf16le, verdictOf } from "./support.js";

describe("broken JSON", () => {
  // The caret stands where the position must point.
  it.each([
    ["quotes_stripped", "{^status: FAILURE}"],
    ["quotes_stripped", "{^status:"],
    ["quotes_stripped", '{"status":^FAILURE}'],
    ["single_quotes", "{^'status': 'FAILURE'}"],
    ["single_quotes", `{"status": ^'FAILURE'}`],
    ["wrapped_in_quotes", "^'{status:FAILURE}'"],
    ["wrapped_in_quotes", '^"{"status":"FAILURE"}"'],
    ["wrapped_in_quotes", "^'status=FAILURE'"],
    ["smart_quotes", "{^“status”: “FAILURE”}"],
    ["smart_quotes", '{"status^”: "FAILURE"}'],
    ["smart_quotes", '{"status": "FAILURE^”}'],
    ["raw_control_character", '{"reason":"a “b”^\nc"}'],
    ["raw_control_character", '\r\n {"reason":"😀^\u001b[31m"}'],
    ["unescaped_quote", '{"reason":"cannot open ^"a.conf""}'],
    ["unescaped_quote", `{"reason":"no ^"'x'" here"}`],
    ["unescaped_quote", '{"reason":"^"a" is gone"}'],
    ["bad_escape", '{"reason":"C:^\\Windows"}'],
    ["bad_escape", '{"reason":"C:^\\users"}'],
    ["bad_escape", '{^\\"status\\":\\"FAILURE\\"}'],
    ["trailing_comma", '{"status":"SUCCESS"^,\n}'],
    ["trailing_comma", '{"data":[1^,]}'],
    ["cut_short", '{"status":^'],
    ["cut_short", '{"data":tru^'],
    ["cut_short", '{"reason":"caf\\u00^'],
    ["cut_short", '{"status":"FAILURE"^'],
    ["wrapped_in_quotes", "^```json\n{}\n```"],
    ["syntax", '{"data":^NaN}'],
    ["syntax", '{"exit_code":^}'],
    ["syntax", '{"id":^007}'],
    ["syntax", '{"exit_code":^$?}'],
    ["syntax", '{"status":"SUCCESS" ^"id":"a"}'],
    ["syntax", '{"status":"SUCCESS"}^{"status":"FAILURE"}'],
    ["syntax", '{"status":"SUCCESS" ^/* done */}'],
    ["syntax", '{"status":"SUCCESS"^; "id":"a"}'],
  ])("has the cause %s in %j", async (cause, marked) => {
    const position = [...marked].indexOf("^");
    expect(await refusalOf(marked.replace("^", ""))).toMatchObject({ code: "invalid_json", cause, position });
  });

  it("names UTF-16 without a mark", async () => {
    expect((await refusalOf(utf16le('{"status":"FAILURE"}'))).detail).toContain("UTF-16");
  });

  it("is never quoted", async () => {
    expect(JSON.stringify(await refusalOf('{"data":hunter2}'))).not.toContain("hunter2");
  });
});

describe("JSON that is not an object", () => {
  it.each([
    ["[]", "array"],
    ["0", "number"],
    ["false", "false"],
    ['"SUCCESS"', "string"],
    ['"{\\"status\\":\\"SUCCESS\\"}"', "twice"],
  ])("%s is refused", async (body, word) => {
    expect(await refusalOf(body)).toMatchObject({ code: "not_an_object", detail: expect.stringContaining(word) });
  });
});

describe("nesting", () => {
  const nested = (levels: number) => `{"data":${"[".repeat(levels - 1)}${"]".repeat(levels - 1)}}`;

  it.each([
    [64, "SUCCESS"],
    [65, "too_deep"],
    [500_000, "too_deep"],
  ])("of %i levels reads as %s", async (levels, verdict) => {
    expect(verdictOf(await read(nested(levels)))).toBe(verdict);
  });

  it("that never closes overflows no stack", async () => {
    expect(verdictOf(await read("[".repeat(1_000_000)))).toBe("too_deep");
  });

  it("is not counted inside strings", async () => {
    expect(verdictOf(await read(`{"data":"${"[".repeat(100)}"}`))).toBe("SUCCESS");
  });
});
