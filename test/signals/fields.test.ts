import { read, refusalOf, signalOf, TOKEN, verdictOf } from "./support.js";

describe("the status", () => {
  it.each([
    ["succeeded", "SUCCESS"],
    [" Ok ", "SUCCESS"],
    ["failed", "FAILURE"],
    ["Fail", "FAILURE"],
    ["ERROR", "FAILURE"],
    ["started", "PROGRESS"],
    ["IN_PROGRESS", "PROGRESS"],
  ])("%j is %s, with a note", async (word, status) => {
    expect(await signalOf(JSON.stringify({ status: word }))).toMatchObject({ status, codes: ["status_spelling"] });
  });

  it.each([
    ['""', "is empty"],
    ["null", "is null"],
    ['"$STATUS"', '"$STATUS" is a variable'],
    ['"DONE"', '"DONE" is not'],
    ["true", '"true" is not'],
    [`"'FAILURE'"`, "has quotes around it"],
    ['{"secret":1}', "is an object or array"],
    ['"constructor"', '"constructor" is not'],
  ])("%s is refused, saying why", async (json, why) => {
    const refusal = await refusalOf(`{"status":${json}}`);
    expect(refusal).toMatchObject({ code: "invalid_status", detail: expect.stringContaining(why) });
  });

  it.each([
    ['{"data":1}', "id=a?exit_code=1"],
    ["hostname=a", "id=a;status=FAILURE"],
    ["id=a,status=FAILURE", ""],
  ])("is not assumed for the body %j with the query %j, where the id has swallowed it", async (body, query) => {
    const refusal = await refusalOf(body, { query });
    expect(refusal).toMatchObject({ code: "invalid_status", detail: expect.stringContaining("inside the id") });
  });

  it("is taken as stated, whatever the id holds", async () => {
    expect(await signalOf("status=SUCCESS&id=status:page")).toMatchObject({ id: "status:page", codes: [] });
  });

  it("says that line breaks do not separate a form's fields", async () => {
    expect((await refusalOf("status=FAILURE\nid=a")).detail).toContain("Only an & separates fields");
  });
});

describe("the exit code", () => {
  it.each([
    ["0", "SUCCESS"],
    ['" 000 "', "SUCCESS"],
    ["-0", "SUCCESS"],
    ["1", "FAILURE"],
    ["-1073741819", "FAILURE"],
    ["256", "FAILURE"],
    ["0.5", "invalid_exit_code"],
    ["1e-999", "invalid_exit_code"],
    ['""', "invalid_exit_code"],
    ["null", "invalid_exit_code"],
    ["false", "invalid_exit_code"],
    ['"True"', "invalid_exit_code"],
    ['"%ERRORLEVEL%"', "invalid_exit_code"],
  ])("%s reads as %s", async (json, verdict) => {
    expect(verdictOf(await read(`{"exit_code":${json}}`))).toBe(verdict);
  });
});

describe("a field that comes twice", () => {
  it.each([
    ['{"status":"SUCCESS","Status":"FAILURE"}', ""],
    ['{"status":"FAILURE","st\\u0061tus":"SUCCESS"}', ""],
    ["status=SUCCESS&exit_code=1", ""],
    ["status=FAILURE&exit_code=0", ""],
    ["status=PROGRESS&exit_code=0", ""],
    ["SUCCESS", "exit_code=1"],
    ['{"id":"a"}', "id=b"],
    ['{"data":1,"data":2}', ""],
    ["text", "status=SUCCESS&body=log&log=other"],
    ["text", "status=SUCCESS&body=log&body=data"],
  ])("is refused in %j with the query %j", async (body, query) => {
    expect(await refusalOf(body, { query })).toMatchObject({ code: "conflicting_fields" });
  });

  it("is taken when both mean the same", async () => {
    const signal = await signalOf('{"status":"SUCCESS","id":7,"exit_code":0}', { query: "id=7&exit_code=00" });
    expect(signal).toMatchObject({ status: "SUCCESS", id: "7", codes: [] });
  });
});

describe("field names", () => {
  it("are noted by their own spelling", async () => {
    const { id, notes } = await signalOf('{"Exit-Code":0,"unique_id":"a"}');
    expect(id).toBe("a");
    expect(notes).toEqual([
      { code: "field_spelling", detail: 'The signal has "Exit-Code" for exit_code, "unique_id" for id.' },
    ]);
  });

  it.each([
    ["stauts", "status"],
    ["staus", "status"],
    ["result", "status"],
    ["rc", "exit_code"],
    ["amp;exit_code", "exit_code"],
    ["message", "reason"],
  ])("that are unknown, like %s, come with a guess", async (name, meant) => {
    const { code, detail } = await refusalOf(JSON.stringify({ [name]: "FAILURE" }));
    expect([code, detail]).toEqual(["unknown_field", `A signal has no field named "${name}" (was ${meant} meant?).`]);
  });

  it.each(["ip", "__proto__", "body"])("include no %s", async (name) => {
    expect((await refusalOf(`{"${name}":"log"}`)).detail).toBe(`A signal has no field named "${name}".`);
  });

  it("are listed only up to a bound", async () => {
    const fields = Array.from({ length: 1000 }, (_, index) => [`status_${index}`.replace(/\d/g, "$&_"), 1]);
    const { detail } = await refusalOf(JSON.stringify(Object.fromEntries(fields)));
    expect(detail).toMatch(/and 995 more\.$/);
    expect(detail.length).toBeLessThan(450);
  });
});

describe("the id", () => {
  it.each([
    ["8234567890123456789", "8234567890123456789"],
    ["1.50", "1.50"],
    ['" web-1\\r\\n"', "web-1"],
    ['"null"', "null"],
    ['""', null],
    ["null", null],
  ])("%s is %j", async (json, id) => {
    expect((await signalOf(`{"id":${json}}`)).id).toBe(id);
  });

  it.each(["true", "[1]", '"a\\nb"', '"\\ud800"', `"${"x".repeat(256)}"`])("%.20s is refused", async (json) => {
    expect(await refusalOf(`{"id":${json}}`)).toMatchObject({ code: "invalid_id" });
  });

  it.each(["$NAME", "web-${N}", "$(hostname)", "%COMPUTERNAME%", "{{ name }}"])("%s gets a note", async (id) => {
    expect(await signalOf(JSON.stringify({ status: "SUCCESS", id }))).toMatchObject({ codes: ["unexpanded_variable"] });
  });

  it("comes with a refusal where it could be read", async () => {
    expect(await read("{broken", { query: "id=web-1" })).toMatchObject({
      refusal: { code: "invalid_json" },
      id: "web-1",
    });
  });
});

describe("reason, log and data", () => {
  const progress = (fields: object) => signalOf(JSON.stringify({ status: "PROGRESS", ...fields }));

  it("keeps data as it was written", async () => {
    const data = '{ "n": 12345678901234567890, "f": 1.50, "s": "}\\",\\\\" }';
    expect((await signalOf(`{"data": ${data} ,"id":"a"}`)).dataJson).toBe(data);
  });

  it("keeps a reason that is not a string as its JSON", async () => {
    expect((await progress({ reason: { Message: "no" } })).reason).toBe('{"Message":"no"}');
  });

  it("counts characters, not code units", async () => {
    const reason = "😀".repeat(4096);
    expect(await progress({ reason })).toMatchObject({ reason, codes: [] });
  });

  it("keeps a long reason's head and tail", async () => {
    const { reason, codes } = await progress({ reason: `head!${"😀".repeat(5000)}!tail` });
    expect(reason).toMatch(/^head!😀+ \[\.\.\.\] 😀+!tail$/u);
    expect([[...reason].length, codes]).toEqual([4096, ["truncated"]]);
  });

  it("keeps a long log's tail", async () => {
    const kept = "y".repeat(16_384);
    expect(await progress({ log: `x${kept}` })).toMatchObject({ log: kept, codes: ["truncated"] });
  });

  it("masks a token that the cut would behead", async () => {
    const { log } = await progress({ log: `${"a ".repeat(20)}${TOKEN} ${"y".repeat(16_350)}` });
    expect(log).toContain("[token] y");
  });

  it("masks tokens everywhere but in data", async () => {
    const { dataJson, ...rest } = await signalOf(
      JSON.stringify({ exit_code: 1, status: TOKEN, id: TOKEN, reason: TOKEN, log: TOKEN, data: TOKEN, [TOKEN]: 1 }),
    );
    expect(dataJson).toBe(`"${TOKEN}"`);
    expect(JSON.stringify(rest)).not.toContain("eyJ");
  });
});
