// What a change of settings would do beyond the settings, so that the user is asked first.
import type { Client, Handle, HandleChanges } from "../../client/index.js";
import { foldId } from "../../signals/id.js";
import { formatNumber, shortenId } from "../parts/text.js";

const IDS_NAMED = 5;

function nameSome(ids: readonly string[]): string {
  const more = ids.length > IDS_NAMED ? ` and ${formatNumber(ids.length - IDS_NAMED)} more` : "";
  return ids.slice(0, IDS_NAMED).map(shortenId).join(", ") + more;
}

async function findDropped(client: Client, handle: Handle, { expect }: HandleChanges): Promise<string[]> {
  if (!expect) return [];
  const staying = new Set(expect.map(foldId));
  const known = handle.expect ?? (await client.searchMachineIds(handle.name)).ids;
  return known.filter((id) => !staying.has(foldId(id)));
}

/** No answer says whether a count was given or follows the expected ids, so it may become either. */
function listPossibleCounts(handle: Handle, { count, expect = handle.expect }: HandleChanges): number[] {
  const following = expect?.length ?? 1;
  if (count === undefined)
    return handle.count === (handle.expect?.length ?? 1) ? [handle.count, following] : [handle.count];
  return [count ?? following];
}

/** Gives a sentence for each. */
export async function listConsequences(client: Client, name: string, changes: HandleChanges): Promise<string[]> {
  const handle = await client.getHandle(name);
  const dropped = await findDropped(client, handle, changes);
  const counts = listPossibleCounts(handle, changes);
  const resizes = changes.count !== undefined || changes.expect !== undefined;
  const isRunning = handle.state === "pending" && handle.started_at !== null;
  const sentences: string[] = [];
  if (dropped.length > 0) sentences.push(`This forgets ${nameSome(dropped)}, with any result, output and bound token.`);
  if (resizes && handle.state === "succeeded" && Math.max(...counts) > handle.received - dropped.length)
    sentences.push(`${name} has succeeded. If this leaves it short of its count, it reopens and waits again.`);
  if (resizes && isRunning && Math.min(...counts) <= handle.received)
    sentences.push("The successes so far may be enough, and then the wait ends at once.");
  if (isRunning && (changes.max_failures ?? Infinity) < handle.failures)
    sentences.push("More machines than that have failed already, so the wait fails at once.");
  return sentences;
}
