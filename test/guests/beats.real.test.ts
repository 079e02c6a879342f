// One boot that shows a machine from outside: its output as it comes, a hang, and its death.
import { jest } from "@jest/globals";
import { eventually } from "../support/processes.js";
import { BOOT_LIMIT_MS, describeWithGuest, prepareGuest } from "./guest.js";

jest.setTimeout(BOOT_LIMIT_MS);

/** Lines come out of step with the beats, so that some have just missed one. */
const HANGS = `#!/bin/bash -e
set -x
token=$(waitcond-get leader a)
set +x
waitcond-stage installing the widget
for n in $(seq 12); do echo "line $n of $token"; echo "PRINTED $n" >/dev/console; sleep 1; done
printf 'Waiting for the package lock'
echo PRINTED 13 >/dev/console
sleep 3600
`;

describeWithGuest("a script on a real guest", () => {
  it("is followed live, times out as alive when it hangs, and is lost when its plug is pulled", async () => {
    const guest = await prepareGuest();
    await guest.waitcond(["create", "leader"]);
    await guest.waitcond(["update", "web", "--reads", "leader"]);
    await guest.boot(await guest.wrap(HANGS));
    const machine = async () => (await guest.read("/machines")).items[0];
    await guest.until(async () => (await machine())?.stage === "waiting for leader");
    const follower = guest.startWaitcond(["logs", "web", "--follow"]);
    await guest.signal("leader", { status: "SUCCESS", id: "a", data: "hunter2" });

    const [printedMs, shownMs]: number[][] = [[], []];
    await eventually(() => {
      const printed = guest.consoleText().match(/^PRINTED \d+\r/gm)?.length ?? 0;
      const shown = follower.output.stdout.match(/line \d+ of \*{7}$|package lock/gm)?.length ?? 0;
      while (printedMs.length < printed) printedMs.push(Date.now());
      while (shownMs.length < shown) shownMs.push(Date.now());
      return shown === 13;
    }, 120_000);
    const delays = shownMs.map((ms, line) => (ms - printedMs[line]) / 1000);
    process.stderr.write(`Lines were shown after ${Math.min(...delays)} to ${Math.max(...delays)} s\n`);
    expect(follower.output.stdout).toContain("+ token=*******\n");

    await guest.waitcond(["update", "web", "--timeout", "1s"]);
    await guest.until(async () => (await guest.read()).state !== "pending");
    expect(await guest.read()).toMatchObject({
      state: "timed_out",
      reason: expect.stringMatching(/alive.*guest.*installing the widget|guest.*alive.*installing the widget/),
    });
    expect(await guest.waitcond(["logs", "web"])).toMatch(/line 12 of \*{7}\n.*Waiting for the package lock/);

    await guest.waitcond(["update", "web", "--timeout", "1h", "--lost-after", "20s"]);
    await guest.waitcond(["start", "web"]);
    const { last_seen_at: before } = await machine();
    await guest.until(async () => (await machine()).last_seen_at !== before);
    expect((await guest.read()).state).toBe("pending");
    await guest.pullPlug();
    await guest.until(async () => (await guest.read()).state !== "pending");
    expect(await guest.read()).toMatchObject({
      state: "timed_out",
      reason: expect.stringMatching(/guest.*lost|lost.*guest/),
    });
    const { state, lost_at: lostAt, last_seen_at: lastSeenAt } = await machine();
    expect(state).toBe("lost");
    expect((Date.parse(lostAt) - Date.parse(lastSeenAt)) / 1000).toBeCloseTo(20, -1);
  });
});
