import { eventually } from "../support/processes.js";
import type { Server } from "../support/server.js";

/** A machine that beats and signals. A beat resolves once the server shows it. */
export function machineOf(server: Pick<Server, "read" | "signal" | "beat">, handle, id: string) {
  const machine = `/machines?id=${encodeURIComponent(id)}`;
  const readLog = () => server.read(handle, `/machines/${encodeURIComponent(id)}/log`);
  let offset = 0;
  return {
    async beat(text = "", skippedBytes = 0) {
      const query = new URLSearchParams({ id, offset: String(offset + skippedBytes) });
      const answer = await server.beat(handle, String(query), text);
      expect(answer.status).toBe(200);
      offset = answer.body.next;
      await eventually(async () => (await server.read(handle, machine)).items[0].beats);
      if (text !== "") await eventually(async () => (await readLog()).text.endsWith(text.slice(-100)));
    },
    stage: (reason: string) => server.signal(handle, { id, status: "PROGRESS", reason }),
    succeed: () => server.signal(handle, { id, status: "SUCCESS" }),
    fail: (fields = {}) => server.signal(handle, { id, status: "FAILURE", ...fields }),
  };
}
