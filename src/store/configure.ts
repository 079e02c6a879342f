// Creating a handle, and changing its settings in place.
import { randomBytes } from "node:crypto";
import { NO_ID } from "../handles/admit.js";
import { create, start, update, without } from "../handles/lifecycle.js";
import {
  choicesOf,
  defaultChoices,
  differences,
  regroup,
  settingsOf,
  spellingOf,
  type Choices,
  type Spelling,
} from "../handles/settings.js";
import { retally } from "../handles/tally.js";
import { problem, ProblemError } from "../problems/problem.js";
import type { Database, ProjectName } from "./database.js";
import { withHandle } from "./control.js";
import { readExpect, writeExpect } from "./expected.js";
import { writeLabels } from "./labels.js";
import { Ledger } from "./ledger.js";
import { ownedReport, type OwnedReport } from "./reports.js";
import { recordFromRow, type SignalRow, type StoredHandle } from "./rows.js";
import { addToken, boundTokensOf, UNBOUND } from "./tokens.js";

async function add(ledger: Ledger, named: ProjectName, choices: Choices): Promise<StoredHandle | undefined> {
  const id = randomBytes(16).toString("hex");
  const stored = await ledger.add(create({ id, ...named }, settingsOf(choices), ledger.nowMs));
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
  const spell = spellingOf(expect);
  await ledger.keepForWaiters(stored, stored.handle.tally.lastSignalMs);
  await writeExpect(ledger.sql, stored.pk, expect);
  const forgotten = new Set([
    ...(await regroupRecords(ledger, stored, spell)),
    ...(await regroupTokens(ledger, stored, spell)),
  ]);
  for (const id of forgotten) ledger.addEvent(stored, "life", { type: "forgotten", id, reopened: false });
}

/** Says whether anything changed. */
async function change(ledger: Ledger, stored: StoredHandle, changes: Partial<Choices>): Promise<boolean> {
  const before = choicesOf(stored.handle.settings, await readExpect(ledger.sql, stored));
  const after = { ...before, ...changes };
  const settings = settingsOf(after);
  const changed = differences(before, after);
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

export function createHandle(database: Database, named: ProjectName, choices: Partial<Choices>): Promise<OwnedReport> {
  return Ledger.write(database, async (ledger) => {
    ledger.nowMs = await ledger.sql.now();
    const stored = await add(ledger, named, { ...defaultChoices, ...choices });
    if (stored === undefined)
      throw new ProblemError(problem("name_taken", `A handle named ${named.name} exists already.`));
    return ownedReport(ledger.sql, stored, ledger.nowMs);
  });
}

/** Creates the handle, or brings it to these settings. Those that are not given take their defaults. */
export function putHandle(
  database: Database,
  named: ProjectName,
  given: Partial<Choices>,
): Promise<OwnedReport & { changed: boolean }> {
  const choices = { ...defaultChoices, ...given };
  return Ledger.write(database, async (ledger) => {
    // Another node may create the name between the look and the insert. Then the next look finds it.
    for (;;) {
      const found = await ledger.lockByName(named.project, named.name);
      const stored = found ?? (await add(ledger, named, choices));
      if (stored === undefined) continue;
      const changed = found === undefined || (await change(ledger, stored, choices));
      return { ...(await ownedReport(ledger.sql, stored, ledger.nowMs)), changed };
    }
  });
}

export function patchHandle(database: Database, named: ProjectName, changes: Partial<Choices>): Promise<OwnedReport> {
  return withHandle(database, named, async (ledger, stored) => {
    await change(ledger, stored, changes);
    return ownedReport(ledger.sql, stored, ledger.nowMs);
  });
}
