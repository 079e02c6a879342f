// How many rows retention keeps across all handles. Each kind has its own limit, so a flood of one pushes out no other.
import type { AgingRows } from "../store/statements.js";
import type { DeliveryKind } from "../store/tables/deliveries.js";
import { selectEvents } from "../store/tables/events.js";
import { outageRows, runRows } from "../store/tables/outages.js";
import { rejectionRows } from "../store/tables/rejections.js";
import { stoppedStreamRows } from "../store/tables/stopped-streams.js";

export const rowLimits = {
  rejectionsForNoHandle: { rows: rejectionRows.forNoHandle, kept: 10_000 },
  rejectionsWithoutToken: { rows: rejectionRows.withoutToken, kept: 50_000 },
  rejectionsWithToken: { rows: rejectionRows.withToken, kept: 100_000 },
  refusalEventsWithoutToken: { rows: selectEvents("stranger"), kept: 50_000 },
  refusalEventsWithToken: { rows: selectEvents("refusal"), kept: 100_000 },
  progressEvents: { rows: selectEvents("chatter"), kept: 200_000 },
  lossEvents: { rows: selectEvents("loss"), kept: 100_000 },
  readEvents: { rows: selectEvents("read"), kept: 100_000 },
  stoppedStreams: { rows: stoppedStreamRows, kept: 500_000 },
  outages: { rows: outageRows, kept: 10_000 },
  runs: { rows: runRows, kept: 1000 },
} satisfies Record<string, { rows: AgingRows; kept: number }>;

export type RowLimitName = keyof typeof rowLimits;

/** These hold for each webhook. */
export const deliveryLimits: readonly (readonly [DeliveryKind, number])[] = [
  ["delivered", 1000],
  ["abandoned", 1000],
  ["pendingRefusals", 10_000],
  ["pendingLosses", 20_000],
  ["pendingSettlements", 200_000],
];
