// A request is read before its handle is. So what a refusal says of ids is brought in line with that handle here.
import { fitLine } from "../../../signals/hints.js";
import type { Reading } from "../../../signals/signal.js";
import type { Sql } from "../../../store/database.js";
import { readExpect, readSpellings } from "../../../store/tables/expected.js";
import type { StoredHandle } from "../../../store/tables/handles.js";
import type { Failing, Passing } from "./arrivals.js";

type Refused = Extract<Reading, { refusal: unknown }>;
type Ruled = Passing & { readonly arrival: { readonly reading: Refused } };

function isRuled(each: Passing | Failing): each is Ruled {
  if ("refusal" in each || "signal" in each.arrival.reading) return false;
  return each.boundId !== null || each.stored.handle.settings.expected !== null;
}

const getGivenId = ({ id, likelyId }: Refused) => id ?? likelyId ?? null;

/** Gives each refused reading its sender's id as the handle spells it, and a line to paste that the handle will count. */
export async function fitRefusedReadings(sql: Sql, batch: (Passing | Failing)[]): Promise<(Passing | Failing)[]> {
  const ruled = batch.filter(isRuled);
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

  function fit({ stored, boundId, arrival: { reading } }: Ruled): Refused {
    const given = getGivenId(reading);
    const spelled = given === null ? undefined : spelling(stored.pk)(given);
    const expectedId = (given === null ? soleIds.get(stored) : spelled) ?? null;
    const { refusal, line } = reading;
    const rule = boundId === null ? { expectedId } : "bound";
    return { ...reading, id: spelled ?? reading.id, refusal: line ? fitLine(refusal, line, rule) : refusal };
  }
  return batch.map((each) => (isRuled(each) ? { ...each, arrival: { ...each.arrival, reading: fit(each) } } : each));
}
