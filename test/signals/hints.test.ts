import {
  fitLine,
  hint,
  LINE_BEGINS,
  workingLines,
  addLine,
  buildFault,
  advise,
  type Example,
} from "../../src/signals/hints.js";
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
  const hints = [hint("Advice.", "wget")];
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
