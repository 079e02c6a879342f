// Puts into words what a change of settings would do beyond the settings, so that the user is asked first.
import type { ChangePreview } from "../../client/index.js";
import { formatNumber, shortenId } from "../parts/text.js";

const IDS_NAMED = 5;

function describeForgotten({ forgotten, forgotten_count: count }: ChangePreview): string | undefined {
  if (count === 0) return undefined;
  const ids = forgotten.slice(0, IDS_NAMED).map(shortenId).join(", ");
  const more = count > IDS_NAMED ? ` and ${formatNumber(count - IDS_NAMED)} more` : "";
  return `This forgets ${ids}${more}, with any result, output and bound token.`;
}

function describeState(name: string, { previous_state, state, received, count }: ChangePreview): string | undefined {
  if (state === previous_state) return undefined;
  const progress = `${formatNumber(received)} of the ${formatNumber(count)} that it needs`;
  switch (state) {
    case "pending":
      return `${name} has succeeded, but would have ${progress}. So it reopens and waits again.`;
    case "succeeded":
      return `${name} would have ${progress}, so the wait ends at once as a success.`;
    case "timed_out":
      return `${name} would have lost more machines than it tolerates, so the wait times out at once.`;
    default:
      return `${name} would have more failures than it can bear, so the wait fails at once.`;
  }
}

/** Gives a sentence for each. */
export const listConsequences = (name: string, preview: ChangePreview) =>
  [describeForgotten(preview), describeState(name, preview)].filter((sentence) => sentence !== undefined);
