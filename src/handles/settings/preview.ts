// What a change of settings would do to a handle, by the rules that would then carry it out.
import type { Handle, Settings, SignalRecord } from "../handle.js";
import { expireByLoss, judge } from "../judge.js";
import { startIfUnheld, update } from "../lifecycle.js";
import { respellRecords, type Spelling } from "./spelling.js";

/** Takes a handle's records page by page, and keeps the handle as a new `expect` would leave it. */
export class RespellingPreview {
  readonly forgottenIds = new Set<string>();
  readonly #kept = new Map<string, SignalRecord>();

  constructor(
    public handle: Handle,
    private readonly spell: Spelling,
  ) {}

  addRecords(page: readonly SignalRecord[]): void {
    // A record of an earlier page may stand where one of these is to go.
    const newIds = new Set(page.flatMap(({ id }) => this.spell(id) ?? []));
    const rivals = [...newIds].flatMap((id) => this.#kept.get(id) ?? []);
    // Reasons play no part, and those of a large fleet would take much memory.
    const records = [...rivals, ...page.map((record) => ({ ...record, reason: "" }))];
    const { handle, kept, forgottenIds } = respellRecords(this.handle, records, this.spell);
    this.handle = handle;
    for (const [id, record] of kept) this.#kept.set(id, record);
    for (const id of forgottenIds) this.forgottenIds.add(id);
  }

  /** For the id of a machine's record or of a bound token. Says whether it stays. */
  addId(id: string): boolean {
    const stays = this.spell(id) !== undefined;
    if (!stays) this.forgottenIds.add(id);
    return stays;
  }
}

/** `lost` is the number of machines that would be lost under the new settings, if the clock ran on. */
export function previewUpdate(before: Handle, settings: Settings, changed: string[], lost: number, nowMs: number) {
  const updated = judge(update(before, settings, changed, nowMs).handle, nowMs);
  const handle = judge(startIfUnheld(updated, nowMs)?.handle ?? updated, nowMs);
  // Silence runs anew from a start or a reopening.
  if (before.state !== "pending" || handle.startedMs !== before.startedMs) return handle;
  return expireByLoss({ ...handle, machines: { ...handle.machines, lost } }, nowMs);
}
