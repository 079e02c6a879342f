import { existsSync } from "node:fs";
import { join } from "node:path";
import { scratchFile } from "../support/processes.js";
import { startServer } from "../support/server.js";

/** As Notepad saves it. */
const saved = (text: string) => scratchFile("secret", `\uFEFF${text}\r\n`);

it("takes a secret's file to mean the same as its variable", async () => {
  const [adminKey, secret] = ["the-admin-key-of-this-test", "the secret of this test"];
  const server = await startServer({ WAITCOND_ADMIN_KEY: adminKey, WAITCOND_SECRET: secret });
  const handle = await server.create();
  await server.stop();
  await server.launch({
    WAITCOND_ADMIN_KEY: undefined,
    WAITCOND_ADMIN_KEY_FILE: saved(adminKey),
    WAITCOND_SECRET: undefined,
    WAITCOND_SECRET_FILE: saved(secret),
    WAITCOND_DATABASE_URL: undefined,
    WAITCOND_DATABASE_URL_FILE: server.databaseUrl && saved(server.databaseUrl),
  });
  expect((await server.signal(handle)).body.counted).toBe(true);
  expect((await server.read(handle)).token).toBe(handle.token);
  expect(existsSync(join(server.dataFolder, "admin-key"))).toBe(false);
});
