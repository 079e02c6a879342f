import { backends } from "./backends.js";
import { startServer, type Server } from "./server.js";

/** Runs a suite once for each database, against one server that its tests share. `server` is ready inside tests. */
export function onEachDatabase(suite: (server: Server) => void, settings: Record<string, string> = {}) {
  for (const backend of backends) {
    backend.describe(`on ${backend.name}`, () => {
      const server = {} as Server;
      beforeAll(async () => {
        Object.assign(server, await startServer({ ...(await backend.settings()), ...settings }));
      }, 120_000);
      afterAll(async () => {
        await server.stop();
        expect(server.logged("fault")).toEqual([]);
      });
      suite(server);
    });
  }
}
