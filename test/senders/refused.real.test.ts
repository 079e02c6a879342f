// What each client shows its user of a refusal, as the table in docs/signalling.md has it.
import { problemTypes } from "../../src/problems/problem.js";
import { describeWith } from "../support/programs.js";
import { inPowerShell, inShell, pasted, useReceiver } from "./support.js";

const { create, rejectionsOf } = useReceiver();

/** Runs the lines for a handle that refuses them with this code. `shown` is all that their user sees. */
async function refused(code: "unexpected_id" | "token_invalid", lines: string, runner = inShell) {
  const handle = await create({ expect: ["another-machine"] });
  const spoil = (text: string) => (code === "token_invalid" ? text.replace(handle.token, "TOKEN") : text);
  const result = await runner(lines, { ...handle, signal_url: spoil(handle.signal_url) });
  const rejections = await rejectionsOf(handle);
  expect(rejections).toMatchObject([{ code, times: 1 }]);
  const shown = result.stdout + result.stderr;
  expect(shown).not.toContain(handle.token);
  return {
    exitCode: result.code,
    shown,
    rejection: rejections[0],
    title: shown.includes(problemTypes[code].title),
    hint: shown.includes(rejections[0].hint),
  };
}

describe("curl", () => {
  it.each([
    ["the line to paste", pasted.curl[0], { exitCode: 22, title: true, hint: false }],
    ["curl_cli", "$WC_NOTIFY", { exitCode: 22, title: true, hint: false }],
    ["--fail-with-body", 'curl -sS --fail-with-body -d SUCCESS "$URL"', { exitCode: 22, title: true, hint: true }],
    ["no -f", 'curl -sS -d SUCCESS "$URL"', { exitCode: 0, title: true, hint: true }],
  ])("with %s", async (_, lines, seen) => {
    expect(await refused("unexpected_id", lines)).toMatchObject(seen);
  });
});

describeWith("wget")("wget", () => {
  it("shows the whole refusal, and exits with 8", async () => {
    expect(await refused("unexpected_id", pasted.wget[0])).toMatchObject({ exitCode: 8, title: true, hint: true });
  });

  it("shows only the title of a 401, and exits with 6", async () => {
    expect(await refused("token_invalid", pasted.wget[0])).toMatchObject({ exitCode: 6, title: true, hint: false });
  });
});

describeWith("busybox")("busybox wget", () => {
  it.each(["unexpected_id", "token_invalid"] as const)("shows the title of %s, and exits with 1", async (code) => {
    expect(await refused(code, pasted["busybox wget"][0])).toMatchObject({ exitCode: 1, title: true, hint: false });
  });
});

describeWith("pwsh")("PowerShell", () => {
  it("ends the pasted script with an error", async () => {
    const { exitCode, shown } = await refused("unexpected_id", pasted.PowerShell[0], inPowerShell);
    expect([exitCode, shown]).toEqual([1, expect.stringContaining("unexpected_id")]);
  });

  it.each(["unexpected_id", "token_invalid"] as const)(
    "throws the title of %s, with the rest at hand",
    async (code) => {
      const lines = `try { ${pasted.PowerShell[1]} } catch { ConvertTo-Json $_.Exception.Message, $_.ErrorDetails.Message }`;
      const { shown, rejection } = await refused(code, lines, inPowerShell);
      const [message, details] = JSON.parse(shown);
      expect(message).toContain(problemTypes[code].title);
      expect(JSON.parse(details)).toMatchObject({ code, detail: rejection.detail, hint: rejection.hint });
    },
  );
});

it("a refusal's type is a link to its code's cause and fix", async () => {
  const { stdout } = await inShell('curl -sS "$URL"', await create());
  const { type, code } = JSON.parse(stdout);
  expect(new URL(type).hash).toBe(`#${code}`);
  expect(await (await fetch(type)).text()).toContain(`<h3 id="${code}">`);
});
