// Reads what a change of settings would touch, and changes nothing.
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { getRequiredCount, type Settings } from "../../handles/handle.js";
import { getSilenceRules } from "../../handles/machines.js";
import { countReceived } from "../../handles/replacement/checkpoint.js";
import { resolveChanges, type Changes } from "../../handles/settings/changes.js";
import { previewUpdate, RespellingPreview } from "../../handles/settings/preview.js";
import { buildSpelling } from "../../handles/settings/spelling.js";
import { retime } from "../../machines/silence.js";
import type { Sql } from "../../store/database.js";
import { readExpect } from "../../store/tables/expected.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { readMachinePage } from "../../store/tables/machines.js";
import { readSignalPage } from "../../store/tables/signals.js";
import { readBoundTokenPage } from "../../store/tables/tokens.js";
import { requireCurrent, type HandleRef } from "../loaders/current-handle.js";
import { readListeningGaps } from "../tasks/losses.js";

const MACHINES_AT_ONCE = 200;
const IDS_SHOWN = 100;

/** `readPage` gives where the next page begins, if there is one. */
async function readAllPages(readPage: (afterId: string | undefined) => Promise<string | undefined>): Promise<void> {
  for (let afterId = await readPage(undefined); afterId !== undefined; afterId = await readPage(afterId))
    await yieldToOthers();
}

async function addRecordsAndTokens(sql: Sql, stored: StoredHandle, preview: RespellingPreview): Promise<void> {
  await readAllPages(async (afterId) => {
    const { records, nextAfterId } = await readSignalPage(sql, stored.pk, { afterId, brief: true });
    preview.addRecords(records);
    return nextAfterId;
  });
  await readAllPages(async (afterId) => {
    const { tokens, nextAfterId } = await readBoundTokenPage(sql, stored, afterId);
    for (const { bound_id } of tokens) preview.addId(bound_id);
    return nextAfterId;
  });
}

/** Gives how many of the machines that stay would be lost under the new settings. */
async function addMachines(
  sql: Sql,
  stored: StoredHandle,
  preview: RespellingPreview,
  settings: Settings,
  nowMs: number,
): Promise<number> {
  const handle = { ...stored.handle, settings };
  const rules = getSilenceRules(handle);
  const isRetimed = settings.lostAfterSeconds !== stored.handle.settings.lostAfterSeconds;
  let lost = 0;
  await readAllPages(async (afterId = "") => {
    const page = (await readMachinePage(sql, stored.pk, afterId, MACHINES_AT_ONCE)).map(({ machine }) => machine);
    const staying = page.filter(({ id }) => preview.addId(id));
    const gaps = isRetimed ? await readListeningGaps({ sql, nowMs, run: undefined }, handle, staying) : [];
    const timed = isRetimed ? staying.map((machine) => retime(machine, rules, gaps, nowMs)) : staying;
    lost += timed.filter(({ state, dueMs }) => state === "lost" || (dueMs ?? Infinity) <= nowMs).length;
    return page[MACHINES_AT_ONCE - 1]?.id;
  });
  return lost;
}

export async function previewChange(sql: Sql, { ref, changes }: { ref: HandleRef; changes: Changes }) {
  const { stored, nowMs } = await requireCurrent(sql, ref);
  const { handle } = stored;
  const { after, settings, changed } = resolveChanges(handle.settings, await readExpect(sql, stored), changes);
  const changesExpect = changed.includes("expect");

  const preview = new RespellingPreview(handle, buildSpelling(changesExpect ? after.expect : null));
  const lost =
    changesExpect || changed.includes("lost_after")
      ? await addMachines(sql, stored, preview, settings, nowMs)
      : handle.machines.lost;
  if (changesExpect) await addRecordsAndTokens(sql, stored, preview);
  const foreseen = changed.length > 0 ? previewUpdate(preview.handle, settings, changed, lost, nowMs) : handle;
  return {
    settings: changed,
    previous_state: handle.state,
    state: foreseen.state,
    count: getRequiredCount(foreseen.settings),
    received: countReceived(foreseen.tally),
    forgotten: [...preview.forgottenIds].sort().slice(0, IDS_SHOWN),
    forgotten_count: preview.forgottenIds.size,
  };
}
