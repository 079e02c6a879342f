// A roster holds a few facts of each of a handle's machines in memory, in the order of their ids. Nothing in it depends
// on the present time, so it stays true until a machine changes.
import { foldId } from "../../signals/id.js";
import type { Machine } from "../machine.js";
import type { MachineResult } from "../view.js";
import { machineStates, type MachineState } from "../vocabulary.js";
import { findCause } from "./causes.js";

/** A script may put a counter into its stages, so that hardly two are alike. */
const STAGES_TRACKED = 2000;
const MEMBERS_TO_A_STEP = 2000;
const NUMBERS_TO_A_VISIT = 3;
const BYTES_OF = { member: 200, number: 8, character: 2 };

/** Work that yields wherever its caller may pause it, so that a large fleet holds up nothing else. */
export type Steps<Result = void> = Generator<undefined, Result>;

/** As much of a machine's record as a roster needs. */
export type Outline = Pick<Machine, "id" | "state" | "firstSeenMs" | "lastSeenMs" | "stages">;

export interface Member {
  readonly id: string;
  readonly foldedId: string;
  readonly sortKey: string;
  state: MachineState;
  hasRecord: boolean;
  /** Null unless it has failed. */
  cause: string | null;
  /** The stage that it is in or ended in, and that stage's number in the roster, or -1. */
  stage: string | null;
  stageNumber: number;
  /** Since when it has been in that stage, and until when, or null while it is booting. */
  sinceMs: number;
  untilMs: number | null;
  /** Read these with `forEachVisit`. They are flat, since objects would take three times the memory. */
  visits: readonly number[];
}

const NO_VISITS: readonly number[] = [];

/** A number in an id sorts by its value, since its count of digits comes first. */
const toSortKey = (foldedId: string) =>
  foldedId.replace(/0*(\d+)/g, (_, digits: string) => `0${String.fromCharCode(digits.length)}${digits}`);

function compareMembers(a: Member, b: Member): number {
  if (a.sortKey !== b.sortKey) return a.sortKey < b.sortKey ? -1 : 1;
  return a.id < b.id ? -1 : 1;
}

/** For how long a machine has been in its last stage, this time. The clock may have been set back. */
export const getStageAgeMs = ({ sinceMs, untilMs }: Member, nowMs: number) => Math.max(0, (untilMs ?? nowMs) - sinceMs);

/** A machine's time in one stage. `startMs` is from its first contact, and `position` among its stages. */
type OnVisit = (stageNumber: number, ms: number, isPast: boolean, startMs: number, position: number) => void;

/** A stage that a machine goes through twice, as around a reboot, is one visit with both times. */
export function forEachVisit(member: Member, nowMs: number, onVisit: OnVisit): void {
  const { visits, stageNumber: last, state } = member;
  for (let at = 0; at < visits.length; at += NUMBERS_TO_A_VISIT) {
    const stageNumber = visits[at] ?? 0;
    const ms = (visits[at + 1] ?? 0) + (stageNumber === last ? getStageAgeMs(member, nowMs) : 0);
    onVisit(
      stageNumber,
      ms,
      stageNumber !== last || state === "succeeded",
      visits[at + 2] ?? 0,
      at / NUMBERS_TO_A_VISIT,
    );
  }
}

export class Roster {
  /** By their numbers. */
  readonly stageNames: string[] = [];
  hasUntrackedStages = false;
  readonly counts = Object.fromEntries(machineStates.map((state) => [state, 0])) as Record<MachineState, number>;
  records = 0;
  /** Rises with each change. */
  revision = 0;
  /** About how much memory it takes. */
  bytes = 0;
  readonly #members = new Map<string, Member>();
  readonly #stageNumbers = new Map<string, number>();
  readonly #unsorted: Member[] = [];
  #sorted: Member[] = [];

  get(id: string): Member | undefined {
    return this.#members.get(id);
  }

  /** Gives the member with this id. A new one is missing. */
  add(id: string): Member {
    const known = this.#members.get(id);
    if (known !== undefined) return known;
    const foldedId = foldId(id);
    const member: Member = {
      id,
      foldedId: foldedId === id ? id : foldedId,
      sortKey: toSortKey(foldedId),
      state: "missing",
      hasRecord: false,
      cause: null,
      stage: null,
      stageNumber: -1,
      sinceMs: 0,
      untilMs: null,
      visits: NO_VISITS,
    };
    this.#members.set(id, member);
    this.#unsorted.push(member);
    this.counts.missing++;
    this.bytes += BYTES_OF.member + BYTES_OF.character * (id.length + foldedId.length + member.sortKey.length);
    return member;
  }

  setRecord({ id, state, firstSeenMs, lastSeenMs, stages }: Outline): void {
    const member = this.add(id);
    const last = stages.at(-1);
    const visits: number[] = [];
    let stageNumber = -1;
    for (const stage of stages) {
      const [name, atMs, endMs = atMs] = stage;
      stageNumber = this.#track(name);
      if (stageNumber === -1) continue;
      let at = 0;
      while (at < visits.length && visits[at] !== stageNumber) at += NUMBERS_TO_A_VISIT;
      if (at === visits.length) visits.push(stageNumber, 0, Math.max(0, atMs - firstSeenMs));
      if (stage !== last) visits[at + 1] = (visits[at + 1] ?? 0) + Math.max(0, endMs - atMs);
    }
    this.bytes += BYTES_OF.number * (visits.length - member.visits.length);
    this.records += Number(!member.hasRecord);
    member.hasRecord = true;
    member.stage = this.stageNames[stageNumber] ?? last?.[0] ?? null;
    member.stageNumber = stageNumber;
    member.sinceMs = last?.[1] ?? firstSeenMs;
    // Nothing is known of a lost machine after its last contact.
    member.untilMs = last?.[2] ?? (state === "booting" ? null : lastSeenMs);
    // An array that has grown keeps spare room, and its copy has none.
    member.visits = visits.slice();
    this.#setState(member, state);
  }

  setResult({ id, status, reason }: Pick<MachineResult, "id" | "status" | "reason">): void {
    const member = this.add(id);
    const cause = status === "FAILURE" ? findCause(id, reason) : null;
    this.bytes += BYTES_OF.character * ((cause?.length ?? 0) - (member.cause?.length ?? 0));
    member.cause = cause;
    this.#setState(member, status === "FAILURE" ? "failed" : "succeeded");
  }

  /** Goes through the members in the order of their ids. */
  *forEach(onMember: (member: Member) => void): Steps {
    while (this.#unsorted.length > 0) {
      // Two sorted runs are merged in one pass.
      const added = this.#unsorted.splice(-2 * MEMBERS_TO_A_STEP).sort(compareMembers);
      this.#sorted = this.#sorted.concat(added).sort(compareMembers);
      yield;
    }
    for (let at = 0; at < this.#sorted.length; at += MEMBERS_TO_A_STEP) {
      for (const member of this.#sorted.slice(at, at + MEMBERS_TO_A_STEP)) onMember(member);
      yield;
    }
  }

  #setState(member: Member, state: MachineState): void {
    this.counts[member.state]--;
    this.counts[state]++;
    member.state = state;
    this.revision++;
  }

  #track(name: string): number {
    const known = this.#stageNumbers.get(name);
    if (known !== undefined) return known;
    this.hasUntrackedStages ||= this.stageNames.length === STAGES_TRACKED;
    if (this.hasUntrackedStages) return -1;
    this.#stageNumbers.set(name, this.stageNames.length);
    this.bytes += BYTES_OF.character * name.length;
    return this.stageNames.push(name) - 1;
  }
}
