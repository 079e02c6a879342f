// What takes all of a handle's machines: the fleet at a glance, a search among them, and when their results came.
import { encodeCursor } from "../../api/paging.js";
import { hasRole } from "../../auth/roles.js";
import type { Input } from "../../engine/engine.js";
import { summarizeHandle } from "../../handles/reports/summary.js";
import { formatTime } from "../../text/time.js";
import type { Service } from "../service.js";
import type { Operations, RouteCall } from "./call.js";
import { requireOutputRole } from "./machines.js";

type Survey = "readFleet" | "searchMachines" | "searchMachineIds" | "readArrivals";

/** Equal requests share a read. Those for one handle take turns, so they share its roster and use one connection. */
function survey<Name extends Survey>({ client, reads }: Service, name: Name, input: Input<Name>) {
  const { ref } = input as Input<Survey>;
  return reads.readOnce(`${name} ${JSON.stringify(input)}`, () =>
    reads.readInTurn(`survey ${ref.project}/${ref.name}`, () => client.query(name, input)),
  );
}

function toSearch({ named, query: { state, search, cause, stage, slow } }: RouteCall<"searchMachineIds">) {
  return { ref: named, filter: { states: state, search, cause, stage, slow } };
}

export const fleetOperations = {
  async getFleet({ service, caller, named, query }) {
    if (query.logs) requireOutputRole(caller);
    const logs = query.logs ? "all" : hasRole(caller, "write") ? "atFault" : "none";
    const found = await survey(service, "readFleet", { ref: named, logs });
    const { handle, nowMs, lastSeq, glance } = found;
    const cursor = encodeCursor([handle.id, lastSeq, handle.machines.seq]);
    return { handle: summarizeHandle(found), now: formatTime(nowMs), ...glance, cursor };
  },

  searchMachines(call) {
    const { offset, limit } = call.query;
    return survey(call.service, "searchMachines", { ...toSearch(call), offset, limit });
  },

  async searchMachineIds(call) {
    return { ids: await survey(call.service, "searchMachineIds", toSearch(call)) };
  },

  async getArrivals({ service, named }) {
    return { points: await survey(service, "readArrivals", { ref: named }) };
  },
} satisfies Partial<Operations>;
