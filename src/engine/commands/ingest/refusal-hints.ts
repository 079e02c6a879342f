// A request is parsed, and perhaps refused, before its handle is loaded. Once it is, the refusal's id and the example in
// its hint are fitted to the handle's `expect` or to the bound token.
import { fitLine } from "../../../signals/hints.js";
import type { Reading } from "../../../signals/signal.js";
import type { Sql } from "../../../store/database.js";
import { readExpect, readSpellings } from "../../../store/tables/expected.js";
import type { StoredHandle } from "../../../store/tables/handles.js";
import type { RefusedArrival, VerifiedArrival } from "./arrivals.js";

type RefusedReading = Extract<Reading, { refusal: unknown }>;
type RefusedWithIdRule = VerifiedArrival & { readonly arrival: { readonly reading: RefusedReading } };

function isRefusedWithIdRule(each: VerifiedArrival | RefusedArrival): each is RefusedWithIdRule {
  if ("refusal" in each || "signal" in each.arrival.reading) return false;
  return each.boundId !== null || each.stored.handle.settings.expected !== null;
}

const getGivenId = ({ id, likelyId }: RefusedReading) => id ?? likelyId ?? null;

/** Gives each refused reading its sender's id as the handle spells it, and a line to paste that the handle will count. */
export async function fitRefusedReadings(
  sql: Sql,
  batch: (VerifiedArrival | RefusedArrival)[],
): Promise<(VerifiedArrival | RefusedArrival)[]> {
  const ruled = batch.filter(isRefusedWithIdRule);
  if (ruled.length === 0) return batch;
  const unbound = ruled.filter(({ boundId }) => boundId === null);
  const spelling = await readSpellings(
    sql,
    unbound.flatMap(({ stored, arrival }) => {
      const id = getGivenId(arrival.reading);
      return id === null ? [] : { handlePk: stored.pk, ids: [id] };
    }),
  );
  const soleIds = new Map<StoredHandle, string | undefined>();
  for (const { stored, arrival } of unbound)
    if (arrival.reading.line && stored.handle.settings.expected === 1 && !soleIds.has(stored))
      soleIds.set(stored, (await readExpect(sql, stored))?.[0]);

  function fit({ stored, boundId, arrival: { reading } }: RefusedWithIdRule): RefusedReading {
    const given = getGivenId(reading);
    const spelled = given === null ? undefined : spelling(stored.pk)(given);
    const expectedId = (given === null ? soleIds.get(stored) : spelled) ?? null;
    const { refusal, line } = reading;
    const rule = boundId === null ? { expectedId } : "bound";
    return { ...reading, id: spelled ?? reading.id, refusal: line ? fitLine(refusal, line, rule) : refusal };
  }
  return batch.map((each) =>
    isRefusedWithIdRule(each) ? { ...each, arrival: { ...each.arrival, reading: fit(each) } } : each,
  );
}
