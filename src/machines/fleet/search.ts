// Finds the machines of a roster that match a filter, and the ids that a search may have meant.
import { isOneTypoApart } from "../../signals/fields.js";
import { foldId } from "../../signals/id.js";
import type { MachineState } from "../vocabulary.js";
import type { Member, Roster, Steps } from "./roster.js";
import type { UsualTimes } from "./slowness.js";

const SIMILAR_SHOWN = 5;

export interface MachineFilter {
  /** With none, all. */
  readonly states: readonly MachineState[];
  readonly search?: string;
  readonly cause?: string;
  readonly stage?: string;
  readonly slow?: boolean;
}

/** An id that is the whole search comes first, since any number of longer ones may sort before it. */
export function* findMatchingIds(roster: Roster, usual: UsualTimes, filter: MachineFilter): Steps<string[]> {
  const { states, search = "", cause, stage, slow } = filter;
  const part = foldId(search);
  const matches = (member: Member) =>
    (states.length === 0 || states.includes(member.state)) &&
    member.foldedId.includes(part) &&
    (cause === undefined || member.cause === cause) &&
    (stage === undefined || (member.stage === stage && member.state !== "succeeded")) &&
    (!slow || usual.findSlowness(member) !== null);
  const whole: string[] = [];
  const others: string[] = [];
  yield* roster.forEach((member) => {
    if (!matches(member)) return;
    if (member.id === search) whole.unshift(member.id);
    else (member.foldedId === part ? whole : others).push(member.id);
  });
  return whole.concat(others);
}

/** Leaves out what people vary in a name: its punctuation, and the zeros before a number. */
const loosen = (foldedId: string) => foldedId.replace(/(?<!\d)0+(?=\d)|[\s._:-]/g, "");

/** Gives none if any id holds the search. Else those that differ in punctuation, by a domain, or by a typo. */
export function* findSimilarIds(roster: Roster, search: string): Steps<string[]> {
  const wanted = foldId(search);
  let holders = 0;
  yield* roster.forEach(({ foldedId }) => (holders += Number(foldedId.includes(wanted))));
  if (holders > 0) return [];
  const loose = loosen(wanted);
  const nearest: string[] = [];
  const mistyped: string[] = [];
  yield* roster.forEach(({ id, foldedId }) => {
    const own = loosen(foldedId);
    if (own === loose || wanted.startsWith(`${foldedId}.`)) nearest.push(id);
    else if (isOneTypoApart(own, loose)) mistyped.push(id);
  });
  return nearest.concat(mistyped).slice(0, SIMILAR_SHOWN);
}
