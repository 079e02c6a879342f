import { hasRole } from "../../auth/roles.js";
import { readCensus } from "../../store/census.js";
import { Unavailable, type Database } from "../../store/database.js";
import { backlogs } from "../../store/deliveries.js";
import type { Stored } from "../metrics.js";
import type { Operations } from "./operation.js";

const readStored = (database: Database, project?: string): Promise<Stored> =>
  database.read(async (sql) => ({
    census: await readCensus(sql, project),
    backlogs: (await backlogs(sql)).filter((backlog) => project === undefined || backlog.project === project),
  }));

export const metricOperations = {
  async getMetrics({ service: { database, metrics, waiters, intake, settings }, caller, named, query }) {
    if (!hasRole(caller, "admin") || query.project !== undefined)
      return metrics.ofProject(named.project, await readStored(database, named.project));
    const stored = await readStored(database).catch((error: unknown) => {
      if (error instanceof Unavailable) return undefined;
      throw error;
    });
    return metrics.ofAll(stored, { waiters: waiters.count, maxWaiters: settings.maxWaiters, queued: intake.queued });
  },
} satisfies Partial<Operations>;
