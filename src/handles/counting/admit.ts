// Whether a handle takes a signal that was read, and under which id. A failure is always taken.
import { problem, type Refusal } from "../../problems/problem.js";
import { addWgetLine } from "../../signals/hints.js";
import { foldId } from "../../signals/id.js";
import type { Note, Signal } from "../../signals/signal.js";
import { quote } from "../../text/sanitize.js";
import { getRequiredCount, type Settings } from "../handle.js";
import type { Spelling } from "../settings/spelling.js";

const STRICT_CODES = ["field_spelling", "status_spelling", "status_defaulted", "invalid_bytes"] as const;

/** Progress without an id shares one record, so that it takes no number and no more room however often it comes. */
export const NO_ID = "";

export interface Admission {
  readonly signal: Signal;
  /** Null when the server is to choose one. */
  readonly id: string | null;
  /** The id is not in the handle's `expect`. Only a failure is admitted so. */
  readonly stray: boolean;
}

function findStrictRefusal(notes: readonly Note[]): Refusal | undefined {
  for (const code of STRICT_CODES) {
    const note = notes.find((candidate) => candidate.code === code);
    if (note !== undefined) return problem(code, note.detail);
  }
  return undefined;
}

/** The ids that the sender may go by, best first. */
export function listCandidateIds(signal: Signal, boundId: string | null): readonly string[] {
  const id = boundId ?? signal.id;
  return id === null ? signal.fallbackIds : [id];
}

function findIdFault(
  given: string | null,
  boundId: string | null,
  id: string | null,
  stray: boolean,
): Refusal | undefined {
  if (boundId !== null && given !== null && foldId(given) !== foldId(boundId)) {
    const detail = `The token is bound to the id ${quote(boundId)}, but the signal gave ${quote(given)}.`;
    return problem("unexpected_id", detail, {
      cause: "bound_to_another",
      hint: "Leave the id out: the token names it.",
    });
  }
  if (!stray) return undefined;
  return id === null
    ? problem("unexpected_id", "The signal has no id, and this handle expects certain ids.", { cause: "no_id" })
    : problem("unexpected_id", `The id ${quote(id)} is not one that this handle expects.`, {
        cause: "not_in_expect",
      });
}

const needsId = problem(
  "invalid_id",
  "The success has no id. GNU wget sends a request again when the answer is lost, so one machine could count twice.",
  { cause: "may_come_twice", hint: addWgetLine("Give each machine an id, such as its host name.") },
);

export function admit(
  settings: Settings,
  signal: Signal,
  boundId: string | null,
  spell: Spelling,
): Admission | Refusal {
  const candidates = listCandidateIds(signal, boundId);
  const spelled = candidates.map(spell).find((id) => id !== undefined);
  const id = spelled ?? candidates[0] ?? null;
  const stray = settings.expected !== null && spelled === undefined;
  const fault = findIdFault(signal.id, boundId, id, stray);

  if (signal.status === "FAILURE") {
    if (fault === undefined) return { signal, id, stray };
    return { signal: { ...signal, notes: [...signal.notes, { code: fault.code, detail: fault.detail }] }, id, stray };
  }
  const refusal = (settings.strict ? findStrictRefusal(signal.notes) : undefined) ?? fault;
  if (refusal !== undefined) return refusal;
  if (id === null && signal.mayComeTwice && getRequiredCount(settings) > 1) return needsId;
  return { signal, id: id ?? (signal.status === "PROGRESS" ? NO_ID : null), stray };
}

/** Gives the id of the machine that a beat is from. A beat gets no automatic one, which its result could never match. */
export function admitBeat(
  settings: Settings,
  given: string | null,
  boundId: string | null,
  spell: Spelling,
): string | Refusal {
  const id = boundId ?? given;
  const spelled = id === null || settings.expected === null ? id : spell(id);
  const fault = findIdFault(given, boundId, id, settings.expected !== null && typeof spelled !== "string");
  const noId = () =>
    problem("invalid_id", "The beat has no id.", {
      cause: "no_id",
      hint: "Give the id that the machine's result will have.",
    });
  return fault ?? spelled ?? noId();
}
