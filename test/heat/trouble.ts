// These disturb the server or the key, so they run one at a time.
import { writeFileSync } from "node:fs";
import { handlePath } from "../support/api.js";
import type { Heat } from "./heat.js";
import { attributes, ends, handle, plain, reasonShown } from "./templates.js";

export function testTrouble(getHeat: () => Heat) {
  let heat: Heat;
  beforeAll(() => void (heat = getHeat()));
  const signal = (to, body?) => heat.waitcond.signal(to, body);
  const isGone = async (handle) => (await heat.waitcond.api("GET", handlePath(handle))).status === 404;

  it("rides out a kill while it creates, waits and deletes", async () => {
    const waiting = await heat.create(plain());
    const leaving = await heat.create({ handle });
    const [awaited, left] = [await waiting.handle(), await leaving.handle()];
    await reasonShown(waiting, /^0 of 1 received/);
    await leaving.outcome();

    await heat.waitcond.stop("SIGKILL");
    const arriving = await heat.create(plain());
    await arriving.reached("handle", "CREATE_IN_PROGRESS");
    await leaving.delete();
    expect((await attributes(waiting, "handle")).token).toBe(awaited.token);

    await heat.waitcond.launch();

    await signal(awaited);
    await signal(await arriving.handle());
    await ends(waiting, "CREATE_COMPLETE");
    await ends(arriving, "CREATE_COMPLETE");
    await ends(leaving, "DELETE_COMPLETE");
    expect(await isGone(left)).toBe(true);
  });

  it("says that its key is wrong or missing, lets the stack be deleted, and replaces no handle over it", async () => {
    const checked = await heat.create({ handle });
    const { id } = await checked.handle();
    await checked.outcome();
    try {
      writeFileSync(heat.keyFile, `${heat.key}x`);
      await checked.check();
      expect(await checked.outcome()).toEqual({
        status: "CHECK_FAILED",
        reason: expect.stringContaining("not be checked"),
      });
      const stack = await heat.create(plain());
      const { reason } = await stack.outcome();
      expect(reason).toMatch(/waitcond answered \w+: .*key/);
      expect(reason).not.toContain(heat.key);
      await stack.delete();
      await ends(stack, "DELETE_COMPLETE");
      writeFileSync(heat.keyFile, "");
      await expect(heat.create(plain())).rejects.toThrow("In the [waitcond] section of heat.conf");
    } finally {
      writeFileSync(heat.keyFile, heat.key);
    }
    await checked.updateExisting();
    await ends(checked, "UPDATE_COMPLETE");
    expect((await checked.handle()).id).toBe(id);
  });

  it("keeps the key and every token out of Heat's logs", async () => {
    const stack = await heat.create(plain());
    const { token } = await stack.handle();
    await signal(await stack.handle(), { status: "FAILURE", reason: `sent with ${token}` });
    await ends(stack, "CREATE_FAILED");
    const log = heat.log();
    expect(log).toContain("sent with");
    expect(log).not.toContain(heat.key);
    expect(log).not.toMatch(/eyJ[\w-]+\.[\w-]+\.[\w-]+/);
  });
}
