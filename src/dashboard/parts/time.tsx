// Shows times, ages and countdowns by the server's clock.
import type { HandleSummary } from "../../client/index.js";
import { formatDuration } from "../../text/time.js";
import { nowMs, useTicks } from "../clock.js";
import { outage } from "../outage.js";

const URGENT_SECONDS = 60;

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const dayAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

/** The time, each second. It stands still while the server does not answer, since nothing is known of what came after. */
export function useNowMs(): number {
  useTicks();
  return outage.get()?.sinceMs ?? nowMs();
}

/** Local time, with the day unless it is today. */
export function formatLocalTime(ms: number): string {
  const today = new Date(ms).toDateString() === new Date(nowMs()).toDateString();
  return (today ? timeOfDay : dayAndTime).format(ms);
}

export function Moment({ at }: { at: string }) {
  return (
    <time dateTime={at} title={at}>
      {formatLocalTime(Date.parse(at))}
    </time>
  );
}

export function Ago({ at }: { at: string }) {
  const seconds = (useNowMs() - Date.parse(at)) / 1000;
  return (
    <time dateTime={at} title={dayAndTime.format(Date.parse(at))}>
      {seconds < 1 ? "just now" : `${formatDuration(seconds)} ago`}
    </time>
  );
}

function Countdown({ deadline }: { deadline: string }) {
  const seconds = Math.ceil((Date.parse(deadline) - useNowMs()) / 1000);
  return (
    <time role="timer" class={seconds <= URGENT_SECONDS ? "countdown urgent" : "countdown"} dateTime={deadline}>
      {seconds > 0 ? `${formatDuration(seconds)} left` : "due now"}
    </time>
  );
}

/** How long a handle has left, or how long ago it settled. */
export function HandleClock({ handle: { deadline, settled_at } }: { handle: HandleSummary }) {
  if (settled_at !== null) return <Ago at={settled_at} />;
  return deadline === null ? <span>not started</span> : <Countdown deadline={deadline} />;
}
