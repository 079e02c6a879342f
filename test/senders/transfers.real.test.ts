// The other ways in which curl sends a body: chunked, after Expect: 100-continue, or too large to be read whole.
import { inShell, INSTALL_OUTPUT, useReceiver } from "./support.js";

const { create, outcomeOf, rejectionsOf } = useReceiver();
const HUGE_LOG = "yes 'a line of the log' | head -c 3000000";

it.each([
  ["an uploaded file", 'curl -fsS -T boot.log "$URL?exit_code=1&body=log"'],
  ["a chunked upload", 'cat boot.log | curl -fsS -T - "$URL?exit_code=1&body=log"'],
  ["multipart fields after curl_cli", "$WC_NOTIFY -F status=FAILURE -F log=@boot.log"],
])("takes a failure's log from %s", async (_, line) => {
  const handle = await create();
  expect(await inShell(line, handle)).toMatchObject({ code: 0 });
  expect(await outcomeOf(handle)).toMatchObject({ state: "failed", log: `${INSTALL_OUTPUT}\n`, notes: [] });
});

describe.each(["--data-binary @-", "-T -"])("a log of 3 MB, sent with %s", (option) => {
  const line = (exitCode: number) => `${HUGE_LOG} | curl -fisS ${option} "$URL?exit_code=${exitCode}&body=log"`;

  it("does not hide a failure", async () => {
    const handle = await create();
    expect(await inShell(line(1), handle)).toMatchObject({ code: 0 });
    const { state, notes } = await outcomeOf(handle);
    expect([state, notes.map(({ code }) => code)]).toEqual(["failed", expect.arrayContaining(["too_large"])]);
  });

  it("is refused with a success, and its sender sees why", async () => {
    const handle = await create();
    const stdout = expect.stringContaining("413 The body is too large");
    expect(await inShell(line(0), handle)).toMatchObject({ code: 22, stdout });
    expect(await rejectionsOf(handle)).toMatchObject([{ code: "too_large" }]);
  });
});
