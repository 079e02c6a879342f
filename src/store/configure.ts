// Creating a handle, and changing its settings in place.
import { randomBytes } from "node:crypto";
import { NO_ID } from "../handles/admit.js";
import { create, requirePending, start, update, without } from "../handles/lifecycle.js";
import {
  applyChanges,
  toChoices,
  defaultChoices,
  differences,
  regroup,
  toSettings,
  buildSpelling,
  type Changes,
  type Choices,
  type Spelling,
} from "../handles/settings.js";
import { retally } from "../handles/tally.js";
import { problem, ProblemError } from "../problems/problem.js";
import type { Database, ProjectName } from "./database.js";
import { beginRound } from "./control.js";
import { readExpect, writeExpect } from "./expected.js";
import { writeLabels } from "./labels.js";
import { Ledger } from "./ledger.js";
import { noSuchHandle, ownedReport, type OwnedReport } from "./reports.js";
import { recordFromRow, type SignalRow, type StoredHandle } from "./rows.js";
import { addToken, boundTokensOf, UNBOUND } from "./tokens.js";

async function add(ledger: Ledger, named: ProjectName, choices: Choices): Promise<StoredHandle | undefined> {
  const id = randomBytes(16).toString("hex");
  const stored = await ledger.add(create({ id, ...named }, toSettings(choices), ledger.nowMs));
  if (stored === undefined) return undefined;
  await writeExpect(ledger.sql, stored.pk, choices.expect);
  await writeLabels(ledger.sql, stored.pk, choices.labels);
  await addToken(ledger.sql, stored, UNBOUND);
  return stored;
}

/** Moves records to their new spellings, and forgets the ids that are no longer expected. Gives those. */
async function regroupRecords({ sql, records }: Ledger, stored: StoredHandle, spell: Spelling): Promise<string[]> {
  const old = (await sql.query<SignalRow>("SELECT * FROM signals WHERE handle_pk = ? ORDER BY id", [stored.pk])).map(
    recordFromRow,
  );
  const kept = regroup(old, spell);
  const gone = old.filter((record) => kept.get(record.id) !== record);
  const unchanged = new Set(old);
  for (const record of gone) {
    stored.handle = without(stored.handle, record.id, record);
    records.set(stored.pk, record.id, undefined);
  }
  for (const record of kept.values()) {
    if (unchanged.has(record)) continue;
    stored.handle = { ...stored.handle, tally: retally(stored.handle.tally, undefined, record) };
    records.set(stored.pk, record.id, record);
  }
  await records.flush();
  return gone.map(({ id }) => id).filter((id) => id !== NO_ID && spell(id) === undefined);
}

/** The same for bound tokens. A token's text does not hold its id, so it outlives a change of spelling. */
async function regroupTokens({ sql }: Ledger, stored: StoredHandle, spell: Spelling): Promise<string[]> {
  const tokens = await boundTokensOf(sql, stored);
  const taken = new Set(tokens.map(({ bound_id }) => bound_id));
  const revoked = [];
  const respelled = [];
  for (const token of tokens) {
    const spelled = spell(token.bound_id);
    if (spelled === token.bound_id) continue;
    if (spelled === undefined || taken.has(spelled)) {
      revoked.push(token);
    } else {
      respelled.push({ id: token.id, bound_id: spelled });
      taken.add(spelled);
    }
  }
  await sql.remove(
    "tokens",
    revoked.map(({ id }) => ({ id })),
  );
  await sql.update("tokens", "id", respelled);
  stored.handle = { ...stored.handle, tally: { ...stored.handle.tally, boundTokens: tokens.length - revoked.length } };
  return revoked.map(({ bound_id }) => bound_id).filter((id) => spell(id) === undefined);
}

async function changeExpect(ledger: Ledger, stored: StoredHandle, expect: Choices["expect"]): Promise<void> {
  const spell = buildSpelling(expect);
  await ledger.keepForWaiters(stored, stored.handle.tally.lastSignalMs);
  await writeExpect(ledger.sql, stored.pk, expect);
  const forgotten = new Set([
    ...(await regroupRecords(ledger, stored, spell)),
    ...(await regroupTokens(ledger, stored, spell)),
  ]);
  for (const id of forgotten) ledger.addEvent(stored, "life", { type: "forgotten", id, reopened: false });
}

/** The choices before and after these changes, and the API's names of the settings that then differ. */
async function planChange({ sql }: Ledger, stored: StoredHandle, changes: Changes) {
  const before = toChoices(stored.handle.settings, await readExpect(sql, stored));
  const after = applyChanges(before, changes);
  return { before, after, settings: toSettings(after), changed: differences(before, after) };
}

/** Says whether anything changed. */
async function change(ledger: Ledger, stored: StoredHandle, changes: Changes): Promise<boolean> {
  const { before, after, settings, changed } = await planChange(ledger, stored, changes);
  if (changed.length === 0) {
    // A count that was given may now follow `expect`, or the other way round, with the same value for the present.
    if (before.count !== after.count) await ledger.change(stored, { ...stored.handle, settings });
    return false;
  }
  if (changed.includes("expect")) await changeExpect(ledger, stored, after.expect);
  if (changed.includes("labels")) await writeLabels(ledger.sql, stored.pk, after.labels);
  await ledger.apply(stored, update(stored.handle, settings, changed, ledger.nowMs));
  const started =
    stored.handle.state === "pending" && settings.start === "now" ? start(stored.handle, ledger.nowMs) : null;
  if (started !== null) await ledger.apply(stored, started);
  return true;
}

/** Changes the settings and resets in one step, so that the old round's signals are never judged by the new settings. */
async function changeForNewRound(ledger: Ledger, stored: StoredHandle, changes: Changes): Promise<void> {
  const { after, settings, changed } = await planChange(ledger, stored, changes);
  await ledger.keepForWaiters(stored, stored.handle.tally.lastSignalMs);
  if (changed.includes("expect")) await writeExpect(ledger.sql, stored.pk, after.expect);
  if (changed.includes("labels")) await writeLabels(ledger.sql, stored.pk, after.labels);
  if (changed.length > 0) ledger.addEvent(stored, "life", { type: "updated", settings: changed, reopened: false });
  stored.handle = { ...stored.handle, settings };
  await beginRound(ledger, stored);
}

export function createHandle(database: Database, named: ProjectName, choices: Partial<Choices>): Promise<OwnedReport> {
  return Ledger.write(database, async (ledger) => {
    ledger.nowMs = await ledger.sql.now();
    const stored = await add(ledger, named, { ...defaultChoices, ...choices });
    if (stored === undefined)
      throw new ProblemError(problem("name_taken", `A handle named ${named.name} exists already.`));
    return ownedReport(ledger.sql, stored, ledger.nowMs);
  });
}

export interface RoundOptions {
  /** Change nothing if the handle had settled before this call. */
  readonly refuseSettled?: boolean;
  /** Begin the next generation, whatever the handle's state. */
  readonly reset?: boolean;
}

export type ChangedReport = OwnedReport & { changed: boolean };

async function changeExisting(ledger: Ledger, stored: StoredHandle, changes: Changes, round: RoundOptions) {
  if (round.reset) {
    await changeForNewRound(ledger, stored, changes);
    return true;
  }
  if (round.refuseSettled) requirePending(stored.handle, "Give reset=true to begin a new round.");
  return change(ledger, stored, changes);
}

/** Changes just the settings given. */
export function patchHandle(
  database: Database,
  named: ProjectName,
  changes: Changes,
  options: RoundOptions & { readonly create?: boolean } = {},
): Promise<ChangedReport> {
  return Ledger.write(database, async (ledger) => {
    // Another node may create the name between the look and the insert. Then the next look finds it.
    for (;;) {
      const found = await ledger.lockByName(named.project, named.name);
      if (found === undefined && !options.create) throw noSuchHandle(named);
      const stored = found ?? (await add(ledger, named, applyChanges(defaultChoices, changes)));
      if (stored === undefined) continue;
      const changed = found === undefined || (await changeExisting(ledger, stored, changes, options));
      return { ...(await ownedReport(ledger.sql, stored, ledger.nowMs)), changed };
    }
  });
}

/** Creates the handle, or brings it to these settings. Those that are not given take their defaults. */
export function putHandle(
  database: Database,
  named: ProjectName,
  given: Partial<Choices>,
  options: RoundOptions = {},
): Promise<ChangedReport> {
  return patchHandle(database, named, { ...defaultChoices, ...given }, { ...options, create: true });
}
