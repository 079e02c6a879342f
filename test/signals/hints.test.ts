import {
  fitLine,
  addWgetLine,
  LINE_BEGINS,
  workingLines,
  addLine,
  buildFault,
  advise,
  type Example,
} from "../../src/signals/hints.js";
import { fitHttpHint } from "../../src/signals/client.js";
import { problem } from "../../src/problems/problem.js";
import { refusalOf, request } from "./support.js";

const POWERSHELL = "Mozilla/5.0 (Windows NT; Windows NT 10.0; en-US) WindowsPowerShell/5.1.20348.2031";

it.each([
  [POWERSHELL, "Invoke-RestMethod"],
  ["Wget/1.21.3", "wget"],
  ["Wget", "wget"],
  ["curl/7.88.1", "curl"],
  ["python-requests/2.31", "curl"],
  [undefined, "curl"],
])("offers %s a line of %s, with the credentials that it used", async (userAgent, program) => {
  const inHeader = await refusalOf("{status:SUCCESS}", { userAgent });
  expect(inHeader.hint).toContain(`Try this, with ENDPOINT and TOKEN set: ${program} `);
  expect(inHeader.hint).not.toMatch(/URL/);
  const inUrl = await refusalOf("{status:SUCCESS}", { userAgent, hasTokenInUrl: true });
  expect(inUrl.hint).toContain(`Try this, with the signal_url in URL: ${program} `);
  expect(inUrl.hint).not.toMatch(/ENDPOINT|TOKEN/);
});

it("keeps every line, with its lead-in, short enough for an event of Heat's", () => {
  const hints = [addWgetLine("Advice.")];
  for (const example of Object.keys(workingLines.curl.url) as Example[]) {
    const fault = buildFault("invalid_json", "Detail.", advise("Advice.", example));
    for (const userAgent of ["curl/8", "Wget", POWERSHELL])
      for (const hasTokenInUrl of [true, false]) {
        const { refusal, line } = addLine(fault, request("", { userAgent, hasTokenInUrl }));
        hints.push(refusal.hint, fitLine(refusal, line, "bound").hint);
        for (let length = 0; length < 70; length++)
          hints.push(fitLine(refusal, line, { expectedId: "x".repeat(length) || null }).hint);
      }
  }
  expect(hints.filter((text) => text.slice(text.indexOf(LINE_BEGINS)).length >= 240)).toEqual([]);
});

it.each(["{status:SUCCESS}", "id=a", "some text", "status=SUCCESS&exit_code=1", "id=a&id=b", "instance_id=i-1", "{}"])(
  "tells an operator who sent %s nothing of URLs",
  async (body) => {
    const { detail, hint } = await refusalOf(body, { isOperator: true });
    expect(`${detail} ${hint}`).not.toMatch(/URL|query|ENDPOINT|Try this/);
  },
);

describe("a refusal speaks of its sender's own program", () => {
  const OTHERS: [userAgent: string, foreign: RegExp][] = [
    ["curl/8.5.0", /wget|ConvertTo|-InFile|stringify|LASTEXITCODE/],
    ["Wget/1.21.3", /curl|PowerShell|cmd\.exe|ConvertTo|stringify/],
    [POWERSHELL, /curl|wget|\bsh\b|\bshell|cmd\.exe|stringify/],
    ["python-requests/2.31", /curl|wget|PowerShell|cmd\.exe|ConvertTo|stringify|\ba shell/i],
  ];
  const MISTAKES = [
    ...["exit_code=", "exit_code=x", "exit_code=$?", "status=$STATUS", "$BODY", "@boot.log", "{}", " ", '"{}"'],
    ...["{status:SUCCESS}", `'{"status":"SUCCESS"}'`, '{\\"id\\":1}', '{"status":', '{"exit_code":$?}'],
  ];

  it.each(OTHERS)("to %s", async (userAgent, foreign) => {
    const refusals = await Promise.all(MISTAKES.map((body) => refusalOf(body, { userAgent })));
    refusals.push(await refusalOf("id=a", { userAgent, contentEncoding: "gzip" }));
    for (const refusal of [
      problem("method_not_allowed", "A GET."),
      ...["upgrade", "extra_path"].map((cause) => problem("bad_http", "Odd.", { cause, hint: "curl wget" })),
    ])
      refusals.push(fitHttpHint({ refusal, id: null }, userAgent)["refusal"]);
    const told = refusals.map(({ detail, hint }) => `${detail} ${hint.split(LINE_BEGINS)[0]}`);
    expect(told.filter((text) => foreign.test(text))).toEqual([]);
  });

  it.each(["exit_code=%ERRORLEVEL%", '{"exit_code":%ERRORLEVEL%}', "status=%RESULT%", "%BODY%"])(
    "for %s, which is cmd.exe's",
    async (body) => {
      const { detail, hint } = await refusalOf(body, { userAgent: "curl/8.9.1" });
      expect(hint).toMatch(/cmd\.exe.*batch file/);
      expect(detail + hint).not.toMatch(/\$|single quotes|PowerShell/);
      expect((await refusalOf(body, { userAgent: POWERSHELL })).hint).toContain("@{exit_code=$LASTEXITCODE}");
    },
  );

  it.each(["exit_code=$LASTEXITCODE", "exit_code=False", "@{status=SUCCESS}", "status=ok&data=System.Object[]"])(
    "for %s, which shows that PowerShell called curl",
    async (body) => {
      const refusal = await refusalOf(body, { userAgent: "curl/8.9.1" });
      expect(refusal.hint).toMatch(/: (Invoke-RestMethod|irm) /);
      expect(refusal).not.toHaveProperty("isInPowerShell");
    },
  );

  it("for a template's variable", async () => {
    expect((await refusalOf("exit_code={{ rc }}")).hint).toBe("Render the template before the line runs.");
  });
});
