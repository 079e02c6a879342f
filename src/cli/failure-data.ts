import type { Client, HandleSummary } from "../client/index.js";
import type { Line } from "./screen/text.js";
import { failureDataLines } from "./views/signals.js";

/** As many as a handle's reason names. Each can hold a megabyte. */
const SHOWN_FAILURES = 3;

/** What the first machines that failed sent as data, for `show` and `wait`. */
export async function readFailureData(client: Client, { name, failures }: HandleSummary): Promise<Line[]> {
  if (failures === 0) return [];
  const { items } = await client.listSignals(name, { status: "FAILURE", limit: SHOWN_FAILURES });
  return items.flatMap((signal) => failureDataLines(name, signal));
}
