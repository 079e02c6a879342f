// Judges what the server says of itself and its storage. It does no I/O.
import { ApiError, type Caller, type Probe, type ServerFacts, type WaitcondError } from "../../client/index.js";
import { formatDuration } from "../../text/time.js";
import { failed, formatBytes, passed, skipped, warning, type Finding } from "./check.js";

const MIB = 1024 * 1024;
/** SQLite's write-ahead log alone can take this much. */
const LEAST_FREE_BYTES = 64 * MIB;
const LOW_FREE_BYTES = 512 * MIB;
const SLOW_WRITE_SECONDS = 1;
const SKEW_LIMIT_MS = 10_000;
/** As many as one more node would open. */
const SPARE_CONNECTIONS = 12;

const STORAGE_HINT = "Until that is mended, no signal can be stored. The server's log has more.";

export function judgeReadiness({ not_ready }: ServerFacts): Finding {
  return not_ready === null ? passed("It is ready to store signals.") : failed(not_ready, STORAGE_HINT);
}

export function judgeKey({ name, role }: Caller): Finding {
  if (role !== "read") return passed(`The key "${name}" has the role ${role}.`);
  return failed(
    `The key "${name}" has the role read, which cannot test a signal's way.`,
    "Set WAITCOND_API_KEY to a write key, or to an admin key for every check.",
  );
}

export function judgeKeyRefusal({ code, message, problem }: ApiError): Finding {
  if (code !== "unauthorized") return failed(message, problem.hint);
  return failed("The server does not accept the API key.", "Set WAITCOND_API_KEY to a key of this server.");
}

export function judgeVersions(server: string, command: string): Finding {
  if (server === command) return passed(`The server and this command are both ${server}.`);
  return warning(`The server is ${server}, and this command is ${command}.`, "Upgrade the older of the two.");
}

export const tooOld = failed("The server is older than the doctor.", "Upgrade the server to this command's version.");

/** The server read its clock at some time between `sentMs` and `answeredMs`. */
export function judgeClock({ now }: ServerFacts, sentMs: number, answeredMs: number): Finding {
  const [aheadMs, behindMs] = [Date.parse(now) - answeredMs, sentMs - Date.parse(now)];
  const skewMs = Math.max(aheadMs, behindMs);
  if (skewMs <= SKEW_LIMIT_MS) return passed("The server's clock agrees with this machine's.");
  return warning(
    `The server's clock is ${formatDuration(skewMs / 1000)} ${aheadMs > 0 ? "ahead of" : "behind"} this machine's.`,
    "Run NTP on both. Deadlines go by the server's clock, which with PostgreSQL is the database's.",
  );
}

const skipUnseen = ({ role }: Caller) =>
  skipped(role === "admin" ? "the database cannot be read" : "only an admin key may see it");

export function judgeDatabase({ database }: ServerFacts, caller: Caller): Finding {
  if (database === null) return skipUnseen(caller);
  const size = `${database.version} holds ${formatBytes(database.bytes)}`;
  if (database.kind === "sqlite") return passed(`SQLite ${size}.`);
  if (!database.fsync) {
    return warning(
      "PostgreSQL runs with fsync off, so a power cut can lose signals that were answered.",
      "Set fsync = on in postgresql.conf.",
    );
  }
  const { connections, max_connections } = database;
  const detail = `PostgreSQL ${size}, with ${connections} of ${max_connections} connections in use.`;
  if (max_connections - connections >= SPARE_CONNECTIONS) return passed(detail);
  return warning(detail, "Raise max_connections. A busy node opens more than an idle one.");
}

export function judgeDisk({ database }: ServerFacts, caller: Caller): Finding {
  if (database === null) return skipUnseen(caller);
  if (database.kind === "postgres")
    return skipped("PostgreSQL does not tell its free space", "Watch the disk on the database's own host.");
  const { disk, file } = database;
  if (disk === null) return skipped("the server's system does not tell its free space");
  const room = `${formatBytes(disk.free_bytes)} of ${formatBytes(disk.total_bytes)}`;
  if (disk.free_bytes < LOW_FREE_BYTES) {
    return (disk.free_bytes < LEAST_FREE_BYTES ? failed : warning)(
      `Only ${room} is free for ${file}.`,
      "Make room there, or move WAITCOND_DATA_DIR. A full disk stores no signals.",
    );
  }
  if (disk.kind === "other") return passed(`${room} is free.`);
  const risk = {
    memory: "is in memory, so a reboot loses every handle",
    network: "is on a network file system, where SQLite's locks are not safe",
  };
  return warning(`${file} ${risk[disk.kind]}.`, "Move WAITCOND_DATA_DIR to a local disk.");
}

export function judgeWrite(made: Probe | WaitcondError): Finding {
  if (made instanceof Error) {
    const hint = made instanceof ApiError ? STORAGE_HINT : "Check that a proxy at WAITCOND_URL lets a POST through.";
    return failed(`A write did not commit. ${made.message.replace(/\.?$/, ".")}`, hint);
  }
  const detail = `A write committed in ${Math.round(made.write_seconds * 1000)} ms.`;
  if (made.write_seconds < SLOW_WRITE_SECONDS) return passed(detail);
  return warning(detail, "Every signal waits for such a commit. Look for a slow disk or an overloaded database.");
}
