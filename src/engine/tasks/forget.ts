// The tasks that forget ids by name: one, or those that have said nothing since the checkpoint.
import { forget } from "../../handles/lifecycle.js";
import { countStale, isEarlier } from "../../handles/replacement/checkpoint.js";
import { retire } from "../../handles/replacement/retire.js";
import type { TaskOf } from "../../handles/tasks.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { forgetMachines, forgetRefusals } from "../transaction/machine-records.js";
import type { Transaction } from "../transaction/transaction.js";

export function addForgottenEvents(transaction: Transaction, stored: StoredHandle, ids: readonly string[]): void {
  for (const id of ids) transaction.addEvent(stored, "life", { type: "forgotten", id, reopened: false });
}

export async function forgetSignal(
  transaction: Transaction,
  stored: StoredHandle,
  { id, isReplaced }: TaskOf<"forget">,
) {
  const { signals } = transaction;
  await signals.load([{ handle_pk: stored.pk, id }]);
  const record = signals.get(stored.pk, id);
  signals.set(stored.pk, id, undefined);
  await signals.flush();
  await forgetMachines(transaction, stored, [id]);
  await transaction.apply(stored, forget(stored.handle, id, record, transaction.nowMs, isReplaced));
}

/** The handle is judged once, when all of the ids are gone. */
export async function retireEarlier(
  transaction: Transaction,
  stored: StoredHandle,
  { ids, keep, more }: TaskOf<"retire">,
) {
  const { signals } = transaction;
  await signals.load(ids.map((id) => ({ handle_pk: stored.pk, id })));
  const found = ids.flatMap((id) => signals.get(stored.pk, id) ?? []);
  const records = found.filter((record) => isEarlier(stored.handle.tally, record));
  for (const { id, status } of records) {
    signals.set(stored.pk, id, undefined);
    // A machine beats no more after its result, so a stream that goes on is that of its replacement.
    await forgetMachines(transaction, stored, [id], status === "PROGRESS");
  }
  await signals.flush();
  addForgottenEvents(
    transaction,
    stored,
    records.map(({ id }) => id),
  );
  const untilMs = stored.handle.tally.checkpoint?.atMs;
  await forgetRefusals(
    transaction,
    stored,
    ids.map((id) => ({ id, untilMs })),
  );

  const before = stored.handle;
  const handle = retire(before, records, keep, more, transaction.nowMs);
  const [stale, reopened] = [countStale(handle.tally), handle.state !== before.state];
  if (reopened || stale > countStale(before.tally))
    transaction.addEvent(stored, "life", { type: "retired", stale, reopened });
  await transaction.change(stored, handle);
}
