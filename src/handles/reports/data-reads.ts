// What another handle's machines are told when they ask for this one's data. They get that data, and nothing else.
import type { DataRead } from "../../machines/calls.js";
import { problem, type Problem } from "../../problems/problem.js";
import { findMember } from "../../signals/json.js";
import { quote } from "../../text/sanitize.js";
import type { Handle, SignalRecord } from "../handle.js";
import { mayBeStale } from "../replacement/checkpoint.js";

type Result = Pick<SignalRecord, "status" | "late" | "atMs">;

const HINT = "Its owner can see why with waitcond show.";

export function describePending({ name, id }: DataRead): Problem {
  return problem(
    "pending",
    `${id === null ? "The" : `The machine ${quote(id)} of the`} handle ${name} has not succeeded yet.`,
  );
}

export function describeHeld({ name }: DataRead): Problem {
  return problem(
    "pending",
    `A plan replaces machines of the handle ${name}, so its data may be that of the old ones.`,
    {
      hint: "If that plan was dropped, make one that replaces none of them, or have the engine wait for this handle again.",
    },
  );
}

/**
 * Says whether the data can be given, or why it never will be. `result` is that of the machine that was asked for. A
 * handle that has timed out may yet be rescued.
 */
export function judgeRead({ id }: DataRead, handle: Handle, result?: Result): "ready" | "pending" | Problem {
  const { name, state } = handle;
  if (id !== null && result?.status === "FAILURE")
    return problem("failed", `The machine ${quote(id)} of the handle ${name} failed.`, { hint: HINT });
  const hasSucceeded =
    id === null ? state === "succeeded" : result?.status === "SUCCESS" && !mayBeStale(handle, result);
  if (state !== "failed" && state !== "cancelled") return hasSucceeded ? "ready" : "pending";
  if (hasSucceeded && !result?.late) return "ready";
  return problem(state, `The handle ${name} ${state === "failed" ? "failed" : "was cancelled"}.`, { hint: HINT });
}

export function describeMissingField({ name, field }: DataRead): Problem {
  return problem("field_not_found", `The data of the handle ${name} has no key ${quote(field ?? "")}.`);
}

/** Gives the JSON of one key of some data, as it was sent, or undefined if that is no object with such a key. */
export const pickField = (dataJson: string, field: string) =>
  dataJson.startsWith("{") ? findMember(dataJson, field) : undefined;
