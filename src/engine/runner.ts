// The engine as it runs beside its database connections: in the server's thread for PostgreSQL, and in worker threads
// for SQLite.
import type { ChangeListener, Database, ReadOnlyDatabase, Sql } from "../store/database.js";
import { toFailure, type Outcome } from "../threads/rpc.js";
import { commands, queries, scheduleCommand } from "./catalog.js";
import type { CommandName, Engine, Input, Output, QueryName, Reply, UptimeRecord } from "./engine.js";
import { Blocked, Transaction } from "./transaction/transaction.js";

/** The catalog's types hold that a name comes with its own input and output. */
type Operation<Context, Name extends CommandName | QueryName> = (
  context: Context,
  input: Input<Name>,
) => Promise<Output<Name>>;

function replyIfBlocked(error: unknown): Reply<never> {
  if (error instanceof Blocked) return { blockedBy: error.handleIds };
  throw error;
}

export function runCommand<Name extends CommandName>(
  database: Database,
  getUptime: () => UptimeRecord | undefined,
  name: Name,
  input: Input<Name>,
): Promise<Reply<Output<Name>>> {
  const command = commands[name] as unknown as Operation<Transaction, Name>;
  async function work(sql: Sql) {
    const transaction = new Transaction(sql, getUptime);
    const output = await command(transaction, input);
    return { output, effects: await transaction.save() };
  }
  return database.write(work, scheduleCommand(name, input)).catch(replyIfBlocked);
}

export function runQuery<Name extends QueryName>(
  database: ReadOnlyDatabase,
  name: Name,
  input: Input<Name>,
): Promise<Reply<Output<Name>>> {
  const query = queries[name] as unknown as Operation<Sql, Name>;
  return database.read(async (sql) => ({ output: await query(sql, input) })).catch(replyIfBlocked);
}

function toOutcome<Value>(work: Promise<Value>): Promise<Outcome<Value>> {
  return work.then(
    (value) => ({ value }),
    (error: unknown) => ({ failure: toFailure(error) }),
  );
}

/** For a database that waits on the network, and so holds up nothing else in its thread. */
export class InProcessEngine implements Engine {
  /** On PostgreSQL each batch costs several round trips and plans, so the larger the better. */
  readonly worthwhileBatch = Infinity;
  readonly hasOtherNodes = true;
  readonly died = new Promise<Error>(() => undefined);
  #uptime: UptimeRecord | undefined;

  constructor(private readonly database: Database) {}

  run<Name extends CommandName>(name: Name, input: Input<Name>) {
    return toOutcome(runCommand(this.database, () => this.#uptime, name, input));
  }

  query<Name extends QueryName>(name: Name, input: Input<Name>) {
    return toOutcome(runQuery(this.database, name, input));
  }

  check() {
    return toOutcome(this.database.check());
  }

  reclaimSpace() {
    return toOutcome(this.database.reclaimSpace());
  }

  setUptime(record: UptimeRecord): void {
    this.#uptime = record;
  }

  onRemoteChange(listener: ChangeListener): void {
    this.database.onRemoteChange(listener);
  }

  close(): Promise<void> {
    return this.database.close();
  }
}
