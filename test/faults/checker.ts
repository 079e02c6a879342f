// Holds what clients saw against what the server says once the faults are over.
import { WAIT_SECONDS } from "./load.js";

const isFirst = ({ outcome }) => outcome === "counted" || outcome === "late";
const idsTwice = (results) => results.map(({ id }) => id).filter((id, index, ids) => ids.indexOf(id) !== index);

/** The state that the counted signals call for. No handle here tolerates a failure. */
function verdictOf(counted, count: number) {
  if (counted.some(({ status }) => status === "FAILURE")) return "failed";
  return counted.length === count ? "succeeded" : "timed_out";
}

/** Every broken promise in one handle's history, each beginning with its kind. */
export function violationsOf({ name, created, signals, waits, stored, webhooks }): string[] {
  const found: string[] = [];
  const broken = (kind: string, detail: string) => found.push(`${kind}: ${name}: ${detail}`);
  for (const { status, body } of [created, ...signals, ...waits])
    if (status !== 200) broken("refused", `${status} ${body?.code}`);
  if (created.status !== 200) return found;
  const acknowledged = signals.filter(({ status }) => status === 200);

  for (const { sent } of acknowledged) {
    const record = stored?.signals.find(({ id }) => id === sent.id);
    if (record?.status !== sent.status || record.data !== sent.data) broken("lost", sent.id);
  }
  if (stored === undefined) return [...found, `lost: ${name}: the handle`];
  const { handle, events } = stored;

  const firsts = events.filter(isFirst);
  const toldFirst = acknowledged.map(({ body }) => body).filter(isFirst);
  for (const id of [...idsTwice(firsts), ...idsTwice(toldFirst)]) broken("counted twice", id);
  const results = handle.received + handle.failures;
  if (results !== stored.signals.length) broken("counted twice", `${results} for ${stored.signals.length} ids`);

  const deadlineMs = Date.parse(created.body.deadline);
  const counted = firsts.filter(({ outcome }) => outcome === "counted");
  for (const { id, at } of counted)
    if (Date.parse(at) >= deadlineMs) broken("after the deadline", `${id}, stored then`);
  // The clients and the servers share one machine's clock.
  for (const { body, sentMs } of acknowledged)
    if (body.counted && sentMs >= deadlineMs) broken("after the deadline", `${body.id}, sent then`);

  const settlements = events.filter(({ type }) => type === "settled");
  const told = [...acknowledged, ...waits]
    .map(({ body }) => body.state)
    .filter((state) => state && state !== "pending");
  const states = new Set([
    verdictOf(counted, handle.count),
    ...told,
    ...[handle, ...settlements, ...webhooks].map(({ state }) => state),
  ]);
  if (states.size > 1 || settlements.length !== 1)
    broken("settled two ways", `${[...states]} in ${settlements.length} settlements`);

  for (const { body, sentMs, answeredMs } of waits)
    if (body.state === "pending" || answeredMs - sentMs >= WAIT_SECONDS * 1000)
      broken("not heard", `${body.state} after ${answeredMs - sentMs} ms`);

  if (webhooks.length === 0) broken("no webhook", handle.state);
  return found;
}
