// The operations that look over whole projects.
import { buildPage, encodeCursor } from "../../api/paging.js";
import { hasRole, isWithin } from "../../auth/roles.js";
import { formatTime } from "../../text/time.js";
import { findReach } from "../auth/api-keys.js";
import { toWatchedKey } from "../waiting/list-watchers.js";
import type { Operations } from "./call.js";

export const projectOperations = {
  async getSummary({ service, named: { project } }) {
    const { nowMs, counts } = await service.client.query("countHandles", { project });
    return { now: formatTime(nowMs), handles: counts };
  },

  /** A cursor is never taken apart. It is either the one that would be given now, or it stands for a change. */
  async getChanges({ service, caller, named: { project }, query, watchCaller }) {
    const reach = query.all_projects ? findReach(caller, query.project) : { project };
    const watched = { ...reach, unnamed: hasRole(caller, "admin") };
    const key = toWatchedKey(watched);
    const untilMs = performance.now() + query.timeout * 1000;
    for (let isLast = query.timeout === 0; ;) {
      const { nowMs, counts, version } = await service.reads.readOnce(`lists ${key}`, () =>
        service.client.query("readListState", watched),
      );
      const next = encodeCursor([key, version]);
      const changed = next !== query.cursor;
      if (changed || isLast) return { now: formatTime(nowMs), handles: counts, changed, next };
      isLast = (await service.listWatchers.park(watched, version, { untilMs, left: watchCaller() })) === "over";
    }
  },

  async listProjects({ service, caller, query: { project, cursor, limit } }) {
    const reach = findReach(caller, project);
    const own = project === undefined || isWithin(caller.project, project) ? caller.project : undefined;
    const found = await service.client.query("listProjects", { reach, own, afterName: cursor, limit: limit + 1 });
    return buildPage(
      found,
      limit,
      ({ name }) => name,
      (each) => each,
    );
  },
} satisfies Partial<Operations>;
