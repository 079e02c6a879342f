// The driver's own errors never travel on: they can hold the connection's settings, or the text of a row.
import pg from "pg";
import { NoRoom, Unavailable } from "../../database.js";

/** By SQLSTATE: the connection, resources, an operator's doing, the disk, a standby, or a time limit. */
const TRANSIENT = /^(08|53|57|58|25006|40001|25P03|25P04)/;
/** These name the user, the database or the node's address. */
const LOGIN = /^(28|3D|53300)/;
const DEADLOCK = "40P01";
const LOCK_TIMEOUT = "55P03";
const NO_ROOM = /^(53100|58030)/;
/** A quota or a limit on a file's size has no SQLSTATE of its own, and is known by the function that met it. */
const EXTENDS_A_FILE = /^md(zero)?extend$/;

/** The transaction did not get a lock, and stored nothing, so it is safe to run again. */
export class LockConflict extends Unavailable {}

/** Anything but an answer from the server is a fault of the connection. Senders read the detail, so it names no address. */
export function toFault(error: unknown): Error {
  if (!(error instanceof pg.DatabaseError)) {
    const { code, message } = error as NodeJS.ErrnoException;
    return new Unavailable(`PostgreSQL cannot be reached: ${code ?? message}.`);
  }
  const { code = "", message, routine = "" } = error;
  const detail = `PostgreSQL says: ${message}.`;
  if (code === DEADLOCK || code === LOCK_TIMEOUT) return new LockConflict(detail, undefined, { cause: "locked" });
  if (NO_ROOM.test(code) || EXTENDS_A_FILE.test(routine)) return new NoRoom(detail);
  // The problem's detail is for senders, and the message for the log.
  if (LOGIN.test(code)) return Object.assign(new Unavailable("PostgreSQL refuses the login."), { message: detail });
  return TRANSIENT.test(code) ? new Unavailable(detail) : new Error(`${detail} (SQLSTATE ${code})`);
}

/** Whatever its code, it is no proof of a rollback: a server can panic with the commit already in its log. */
export function toCommitFault(error: unknown): Error {
  const fault = toFault(error);
  return fault instanceof Unavailable ? fault : new Unavailable(fault.message);
}

export function throwFault(error: unknown): never {
  throw toFault(error);
}
