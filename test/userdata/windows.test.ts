// What the answers for Windows hold, and what is refused. Nothing is run here.
import fc from "fast-check";
import { createHash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { parse, stringify } from "yaml";
import { toBatchFile } from "../../src/userdata/formats/batch.js";
import { refusalOf, scripts, wrap, wrapFully } from "./wrapping.js";

/** The files that an answer would write, by name. */
function unpack(answer: string): Record<string, string> {
  const [, base64] = /\$packed = '([^']*)'/.exec(answer);
  const installer = gunzipSync(Buffer.from(base64, "base64")).toString();
  const files = [...installer.matchAll(/^'([\w.]+)' = @'\n([^]*?)\n['‘-‛]@/gm)];
  return Object.fromEntries(files.map(([, name, text]) => [name, decodeURIComponent(text)]));
}

const withInput = (lines: string) => `version: 1.0\ntasks:\n- task: executeScript\n  inputs:\n  - ${lines}\n`;
const asTask = (script: string) => withInput(`type: powershell\n    content: |\n${script.replace(/^/gm, "      ")}`);

describe("the answer", () => {
  it("is ASCII with no tag of EC2's, and carries any text unchanged", async () => {
    const script = `#ps1\n${scripts.join("")}\n’@\n<powershell></script>\n`;
    const answer = await wrap(undefined, script);
    expect(answer).not.toMatch(/[^\n -~]|<\/?(powershell|script)/);
    expect(unpack(answer)["script1.ps1"]).toBe(script);
    expect(await wrap(undefined, script)).toBe(answer);
  });

  // 12 KB that pack no better than real scripts: that much of two PowerShellGet modules gzips to 2,384 and 3,137 bytes.
  const noise = (seed: number, bytes: number) =>
    createHash("shake256", { outputLength: bytes }).update(String(seed)).digest("base64url");
  const lines = Array.from(
    { length: 200 },
    (_, n) => `Set-ItemProperty HKLM:/Software/${noise(n, 7)} -Name ${noise(-n, 6)} -Value 1\n`,
  );
  const script = lines.join("").slice(0, 12_288);

  it.each([
    ["cloudbase-init", (text: string) => `#ps1\n${text}`],
    ["tags", (text: string) => `<powershell>\n${text}</powershell>`],
    ["YAML", asTask],
  ])("for %s fits EC2 with a script of 12 KB, with 1,000 packed bytes to spare", async (_, makeBody) => {
    expect(script).toHaveLength(12_288);
    expect(gzipSync(script).length).toBeGreaterThan(3137);
    const { userdata } = await wrapFully(makeBody(script));
    expect(userdata.length + (1000 * 4) / 3).toBeLessThanOrEqual(16_384);
  });

  it("warns when a script does not fit", async () => {
    expect((await wrapFully(`#ps1\n'${noise(0, 9000)}'`)).codes).toEqual(["large"]);
  });

  it.each([
    ["Write-Output a", "powershell"],
    ["#ps1_sysnative\n'</powershell>'", "powershell"],
    ["rem cmd\necho a", "script"],
  ])("puts %j in EC2's tags when asked", async (body, tag) => {
    expect(await wrapFully(body, { format: "ec2-windows" })).toMatchObject({
      kind: "powershell",
      format: "ec2-windows",
      text: expect.stringMatching(new RegExp(`^<${tag}>\n[^<]*</${tag}>\n$`)),
    });
  });
});

describe("a batch file", () => {
  const call = (name: string) => `call "%WAITCOND_HELPERS%\\waitcond-${name}.cmd"`;

  it.each([
    ["@WAITCOND-done", `@${call("done")}`],
    ["call waitcond-stage.cmd waitcond-done", `${call("stage")} waitcond-done`],
    [
      'if exist "a & b" (waitcond-done) else waitcond-exit 1',
      `if exist "a & b" (${call("done")}) else ${call("exit")} 1`,
    ],
    ["echo a| waitcond-data && waitcond-done>nul", `echo a| ${call("data")} && ${call("done")}>nul`],
    ["for /f %%v in ('waitcond-get a') do set b=%%v", `for /f %%v in ('${call("get")} a') do set b=%%v`],
    ["if %a%==set waitcond-done\n:end", `if %a%==set ${call("done")}\r\n:end`],
  ])("calls the helpers in %j", (line, expected) => {
    expect(toBatchFile(line)).toBe(expected);
  });

  it.each([
    "echo run waitcond-done ^& waitcond-exit",
    "rem a & waitcond-done",
    'cmd /c "a & waitcond-done"',
    "c:\\waitcond-done",
  ])("keeps the text of %j", (line) => expect(toBatchFile(line)).toBe(line));

  it.each([
    ["WAITCOND-EXIT 1", true],
    ["rem\nwaitcond-exit 1", true],
    ["@REM waitcond-exit 1", false],
    ["  :: waitcond-done", false],
  ])("with %j reports for itself: %s", async (lines, reportsItself) => {
    const settings = unpack(await wrap(undefined, `rem cmd\n${lines}\n`))["settings.json"];
    expect(JSON.parse(settings)).toMatchObject({ reportsItself });
  });
});

describe("refusals", () => {
  it.each([
    ["#ps1\n# Not [Environment]::Exit(1)\n$Host.SetShouldExit(1)", "hidden_exit", "Line 3 calls"],
    ["<script>a</script><powershell>\n[Environment]::Exit(1)</powershell>", "hidden_exit", "Line 1 of script 2"],
    ["<powershell> </powershell><persist>true</persist>", "empty_script", "no script"],
    ["<powershell>a", "unsupported_kind", "not closed"],
    ["<PowerShell>a</PowerShell>", "unsupported_kind", "capitals"],
    ["<script>a</script>\n<script>b</script>", "unsupported_kind", "line 2 is the second"],
    ["<powershell>a\n<persist>true</persist></powershell>", "unsupported_kind", "another of EC2's tags"],
    ["<script>a</script><powershell>b</powershell><detach>true</detach>", "unsupported_kind", "detached"],
    ["version: 1.0\ntasks:\n- task: startSsm", "unsupported_kind", "no script"],
    [`${asTask("a")}- task: executeProgram`, "unsupported_kind", "Line 8 has an executeProgram"],
    [withInput("&a { type: batch, content: a }\n  - *a"), "unsupported_kind", "alias"],
    [withInput("type: batch\n    content: 'a"), "invalid_yaml", "line 6, column 14"],
    [withInput("type: batch\n    content: a\n    content: b"), "invalid_yaml", "line 7, column 5"],
    [withInput("type: python\n    content: a"), "invalid_yaml", "powershell or batch"],
    [withInput("type: batch"), "invalid_yaml", "no text"],
    [asTask("a").replace("version: ", "version:\u00a0"), "invalid_yaml", "line 1"],
    [withInput("a"), "invalid_yaml", "inputs should be a list of maps"],
  ])("of %j", async (body, cause, detail) => {
    expect(await refusalOf(wrap(undefined, body))).toMatchObject({ cause, detail: expect.stringContaining(detail) });
  });

  it("of 32-bit PowerShell for EC2", async () => {
    expect(await refusalOf(wrap("ec2-windows", "#ps1_x86\na"))).toMatchObject({ cause: "wrong_kind" });
  });

  it.each([
    "rem cmd\na",
    "<script>a</script>",
    "<persist>true</persist>\n\n<powershell>a</powershell>",
    asTask("a"),
    withInput("{ type: batch, content: a }"),
  ])("of the answer for %j", async (body) => {
    expect(await refusalOf(wrap(undefined, await wrap(undefined, body)))).toMatchObject({ cause: "already_wrapped" });
  });
});

describe("wrapping EC2's forms", () => {
  const seeded = { seed: 11, numRuns: 60 };
  const script = fc.constantFrom(...scripts.slice(0, 60), "a: b # c\n\n  d\n\n", "  indented\nless", "plain");
  const readScripts = (answer: string) =>
    Object.entries(unpack(answer)).flatMap(([name, text]) => (name.startsWith("script") ? [text] : []));

  it("changes nothing outside the script tags", async () => {
    const other = fc.constantFrom(
      ...["<persist>true</persist>", "<detach>false</detach>", "<runAsLocalSystem>true</runAsLocalSystem>"],
      ...["<powershellArguments>-NoProfile $&</powershellArguments>", "\n", "\n# a comment é\n", "<later>1</later>"],
    );
    const others = fc.array(other, { maxLength: 3 }).map((pieces) => pieces.join(""));
    const tags = fc.shuffledSubarray(["powershell", "script"], { minLength: 1 });
    const hollow = (text: string) => text.replace(/<(powershell|script)>[^]*?<\/\1>/g, "<$1/>");
    await fc.assert(
      fc.asyncProperty(tags, script, others, async (names, text, between) => {
        const body = `${names.map((name) => `<${name}>${text}</${name}>${between}`).join("")}\n`;
        const answer = await wrap(undefined, body);
        expect(hollow(answer)).toBe(hollow(body));
        expect(readScripts(answer).map((each) => each.replaceAll("\r\n", "\n"))).toEqual(names.map(() => text));
      }),
      seeded,
    );
  });

  it("changes nothing in YAML but each script's content", async () => {
    const input = fc.record({
      frequency: fc.constantFrom("once", "always"),
      content: script,
      type: fc.constant("powershell"),
      arguments: fc.array(fc.constantFrom("-NoProfile", "a: b", "$&", "")),
    });
    const scriptTask = fc.record({
      task: fc.constant("executeScript"),
      inputs: fc.array(input, { minLength: 1, maxLength: 2 }),
    });
    const otherTask = fc.oneof(
      fc.record({ task: fc.constant("writeFile"), inputs: fc.array(input, { maxLength: 1 }) }),
      fc.record({
        task: fc.constant("setHostName"),
        inputs: fc.dictionary(fc.stringMatching(/^[a-z]+$/), fc.integer()),
      }),
    );
    const tasks = fc.tuple(otherTask, scriptTask, fc.array(fc.oneof(otherTask, scriptTask), { maxLength: 2 }));
    const style = fc.record({
      indentSeq: fc.boolean(),
      indent: fc.constantFrom(2, 4),
      blockQuote: fc.constantFrom(true, false, "folded" as const),
    });
    const findInputs = (document) =>
      document.tasks.flatMap((each) => (each.task === "executeScript" ? each.inputs : []));
    const hollow = (document) => (findInputs(document).forEach((each) => (each.content = "")), document);
    // The YAML library writes these as they are, though YAML 1.1 forbids them or takes them for line breaks.
    const isPrintable = (text: string) => !/[\x7f-\x9f\u2028\u2029\ufffe\uffff]/.test(text);
    await fc.assert(
      fc.asyncProperty(tasks, style, async (list, options) => {
        const body = `# Above\n${stringify({ version: 1.1, tasks: list.flat() }, { ...options, aliasDuplicateObjects: false })}# Below\n`;
        fc.pre(isPrintable(body));
        const answer = await wrap(undefined, body);
        expect(answer).toMatch(/^# Above\nversion: 1.1\n[^]*\n# Below\n$/);
        expect(hollow(parse(answer))).toEqual(hollow(parse(body)));
        expect(readScripts(findInputs(parse(answer))[0].content)).toEqual(
          findInputs(parse(body)).map(({ content }) => content),
        );
      }),
      seeded,
    );
  });
});
