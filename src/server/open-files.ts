// Shares the system's limit on open files between the database, signals and the API.
import type { ConnectionLimits } from "../http/connections.js";

/** For the database, the threads and webhooks. */
const OTHER_FILES = { least: 100, share: 0.05 };
/** Signals keep a quarter of the connections, or enough for a storm. */
const SIGNAL_CONNECTIONS = { most: 10_000, share: 0.25 };
/** Waiters leave a tenth of the API's connections to its other requests. */
const OTHER_REQUESTS = { most: 10_000, share: 0.1 };

interface WaiterLimits {
  readonly maxWaiters: number;
  readonly maxDataWaiters: number;
}

/** Gives Infinity where the system has no such limit. Node has raised it as far as it may by now. */
export function readOpenFileLimit(): number {
  const { userLimits } = process.report.getReport() as { userLimits?: { open_files: { soft: number | "unlimited" } } };
  return Number(userLimits?.open_files.soft) || Infinity;
}

export function shareOpenFiles(limit: number, wanted: WaiterLimits): ConnectionLimits & WaiterLimits {
  const { maxWaiters, maxDataWaiters } = wanted;
  const wantedRequests = maxWaiters + OTHER_REQUESTS.most;
  if (limit === Infinity) return { maxConnections: limit, maxApiRequests: wantedRequests, maxWaiters, maxDataWaiters };
  const subtractReserve = (total: number, { most, share }: typeof OTHER_REQUESTS) =>
    total - Math.min(most, Math.ceil(total * share));
  const maxConnections = Math.max(limit - Math.max(OTHER_FILES.least, Math.ceil(limit * OTHER_FILES.share)), 8);
  const forApi = subtractReserve(maxConnections, SIGNAL_CONNECTIONS);
  const maxApiRequests = Math.min(forApi, wantedRequests);
  return {
    maxConnections,
    maxApiRequests,
    maxWaiters: Math.min(subtractReserve(forApi, OTHER_REQUESTS), maxWaiters),
    // Machines that wait for data take at most half of what the API leaves, so signals and beats still find room.
    maxDataWaiters: Math.min(Math.floor((maxConnections - maxApiRequests) / 2), maxDataWaiters),
  };
}
