// Carries out a handle's tasks. A small handle's are all done in the transaction that adds them. A large handle's take
// many, a page of rows in each, and until the last one nothing else reads or changes that handle. Whoever finds it in
// that state does the next step, on any node and after a crash too, so the change is all or nothing to every caller.
import type { Task } from "../../handles/tasks.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { clearSomeLateFlags, copySomeSignals, deleteSomeSignals } from "../../store/tables/signals.js";
import { lockSnapshot } from "../../store/tables/snapshots.js";
import { deleteTokens, readBoundTokenPage, renewTokens } from "../../store/tables/tokens.js";
import { deleteSomeMachines } from "../transaction/machine-records.js";
import type { Transaction } from "../transaction/transaction.js";
import { forgetSignal, retireEarlier } from "./forget.js";
import { findLosses, retimeMachines } from "./losses.js";
import { judgeReplaced, replaceSomeMachines, replaceSomeMembers } from "./replacement.js";
import { applySettings, respellMachines, respellSignals, respellTokens } from "./settings.js";

/** Does one step of a task. Gives the last id that it dealt with, or undefined when the task is done. */
async function runStep(transaction: Transaction, stored: StoredHandle, task: Task): Promise<string | undefined> {
  const { sql } = transaction;
  switch (task.kind) {
    case "copySignals":
      // After a long outage, retention may have deleted the snapshot before it was whole.
      if (!(await lockSnapshot(sql, task.snapshotPk))) return undefined;
      return copySomeSignals(sql, stored.pk, task.snapshotPk, task.afterId);
    case "deleteSignals":
      return (await deleteSomeSignals(sql, stored.pk, task.afterId)).nextAfterId;
    case "deleteMachines":
      return deleteSomeMachines(transaction, stored, task.afterId);
    case "retimeMachines":
      return retimeMachines(transaction, stored, task.afterId);
    case "findLosses":
      return (await findLosses(transaction, stored)) ? undefined : "";
    case "respellMachines":
      return respellMachines(transaction, stored, task);
    case "deleteBoundTokens": {
      const { tokens, nextAfterId } = await readBoundTokenPage(sql, stored, task.afterId);
      await deleteTokens(sql, tokens);
      return nextAfterId;
    }
    case "renewBoundTokens": {
      const { tokens, nextAfterId } = await readBoundTokenPage(sql, stored, task.afterId);
      await renewTokens(sql, tokens);
      return nextAfterId;
    }
    case "clearLateFlags":
      return clearSomeLateFlags(sql, stored.pk, task.afterId);
    case "respellSignals":
      return respellSignals(transaction, stored, task);
    case "respellTokens":
      return respellTokens(transaction, stored, task);
    case "forget":
      await forgetSignal(transaction, stored, task);
      return undefined;
    case "retire":
      await retireEarlier(transaction, stored, task);
      return undefined;
    case "replaceMachines":
      return replaceSomeMachines(transaction, stored, task);
    case "replaceMembers":
      return replaceSomeMembers(transaction, stored, task);
    case "judgeReplaced":
      await judgeReplaced(transaction, stored);
      return undefined;
    case "applySettings":
      await applySettings(transaction, stored, task);
      return undefined;
  }
}

/** Runs tasks until one needs another step. Says whether all are done. */
export async function runTasks(transaction: Transaction, stored: StoredHandle): Promise<boolean> {
  const { nowMs } = transaction;
  // The whole change happens at the moment when it began, however long its steps take.
  transaction.nowMs = stored.tasksAtMs ?? nowMs;
  for (let task = stored.tasks[0]; task !== undefined; task = stored.tasks[0]) {
    transaction.touch(stored);
    const afterId = await runStep(transaction, stored, task);
    if (afterId !== undefined) {
      Object.assign(task, { afterId });
      break;
    }
    stored.tasks.shift();
  }
  stored.tasksAtMs = stored.tasks.length === 0 ? undefined : transaction.nowMs;
  transaction.nowMs = nowMs;
  return stored.tasks.length === 0;
}
