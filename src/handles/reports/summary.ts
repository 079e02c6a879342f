import { formatTime } from "../../text/time.js";
import type { Handle } from "../handle.js";
import { countReceived, countStale } from "../replacement/checkpoint.js";
import { toApiSettings } from "../settings/changes.js";

/** A handle under the API's names, as lists and webhooks show it. It holds no credentials and no data. */
export function summarizeHandle({ handle, reason }: { readonly handle: Handle; readonly reason: string }) {
  const { name, id, project, generation, state, tally } = handle;
  const { count, ...settings } = toApiSettings(handle.settings);
  const { failures, late, rejections } = tally;
  const [received, stale] = [countReceived(tally), countStale(tally)];
  return {
    ...{ name, id, project, generation, state, reason, count, received, stale, failures, late, rejections },
    ...settings,
    created_at: formatTime(handle.createdMs),
    started_at: formatTime(handle.startedMs),
    deadline: formatTime(handle.deadlineMs),
    settled_at: formatTime(handle.settledMs),
  };
}
