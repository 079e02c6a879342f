import { readdirSync } from "node:fs";
import { join } from "node:path";
import { jest } from "@jest/globals";
import { scratchFolder } from "../support/processes.js";

// SQLite reports a file system that has no locks, such as NFS without its lock manager, as a lock that another holds.
let tries = 0;
jest.unstable_mockModule("../../src/store/drivers/sqlite/lock.js", () => ({
  tryLock() {
    if (++tries > 1000) throw new Error("It tries without end.");
  },
}));

it("a backup gives up on a folder in which no file can be locked", async () => {
  const { withPartialFile } = await import("../../src/server/backup-partial.js");
  const folder = scratchFolder();
  expect(() => withPartialFile(join(folder, "a.db"), () => undefined)).toThrow(`No file can be locked in ${folder}`);
  expect(readdirSync(folder)).toEqual([]);
});
