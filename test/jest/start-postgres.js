// Starts the PostgreSQL server that all files of a run share.
import { initdb, startPostgres } from "../support/postgres.js";

export default async function startSharedPostgres() {
  if (initdb !== undefined) process.env.TEST_POSTGRES_URL = (await startPostgres()).url;
}
