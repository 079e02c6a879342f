// Shares the system's limit on open files between the database, signals and the API.
import type { ConnectionLimits } from "../http/connections.js";

/** For the database, the threads and webhooks. */
const OTHER_FILES = { least: 100, share: 0.05 };
/** Signals keep a quarter of the connections, or enough for a storm. */
const SIGNAL_CONNECTIONS = { most: 10_000, share: 0.25 };
/** Waiters leave a tenth of the API's connections to its other requests. */
const OTHER_REQUESTS = { most: 10_000, share: 0.1 };

/** Gives Infinity where the system has no such limit. Node has raised it as far as it may by now. */
export function readOpenFileLimit(): number {
  const { userLimits } = process.report.getReport() as { userLimits?: { open_files: { soft: number | "unlimited" } } };
  return Number(userLimits?.open_files.soft) || Infinity;
}

export function shareOpenFiles(limit: number, wantedWaiters: number): ConnectionLimits & { maxWaiters: number } {
  const wantedRequests = wantedWaiters + OTHER_REQUESTS.most;
  if (limit === Infinity) return { maxConnections: limit, maxApiRequests: wantedRequests, maxWaiters: wantedWaiters };
  const leave = (total: number, { most, share }: typeof OTHER_REQUESTS) =>
    total - Math.min(most, Math.ceil(total * share));
  const maxConnections = Math.max(limit - Math.max(OTHER_FILES.least, Math.ceil(limit * OTHER_FILES.share)), 8);
  const forApi = leave(maxConnections, SIGNAL_CONNECTIONS);
  return {
    maxConnections,
    maxApiRequests: Math.min(forApi, wantedRequests),
    maxWaiters: Math.min(leave(forApi, OTHER_REQUESTS), wantedWaiters),
  };
}
