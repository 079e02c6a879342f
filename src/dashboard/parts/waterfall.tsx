// Rows of bars on one axis of time. Positions are percentages, so it fits any width.
import type { ComponentChildren } from "preact";
import { formatDuration } from "../../text/time.js";

export interface Bar {
  /** Its classes: a state for its colour, and "reach" for a thin line in place of a bar. */
  readonly kind: string;
  readonly fromSeconds: number;
  readonly seconds: number;
}

export interface WaterfallRow {
  readonly key: string;
  readonly label: ComponentChildren;
  /** What the bars show, in words. */
  readonly description: ComponentChildren;
  readonly bars: readonly Bar[];
}

export function Track({ bars, endSeconds }: { bars: readonly Bar[]; endSeconds: number }) {
  const share = (seconds: number) => `${(100 * seconds) / endSeconds}%`;
  return (
    <div class="track" aria-hidden="true">
      {bars.map(({ kind, fromSeconds, seconds }) => (
        <span class={kind} style={{ left: share(fromSeconds), width: share(seconds) }} />
      ))}
    </div>
  );
}

export const findEndSeconds = (bars: readonly Bar[]) =>
  bars.reduce((end, { fromSeconds, seconds }) => Math.max(end, fromSeconds + seconds), 1);

export function Waterfall({ rows }: { rows: readonly WaterfallRow[] }) {
  const endSeconds = findEndSeconds(rows.flatMap(({ bars }) => bars));
  return (
    <div class="waterfall">
      <ol>
        {rows.map(({ key, label, description, bars }) => (
          <li key={key}>
            <p>
              <b>{label}</b> <span class="fine">{description}</span>
            </p>
            <Track bars={bars} endSeconds={endSeconds} />
          </li>
        ))}
      </ol>
      <p class="times fine">
        <span>first contact</span>
        <span>{formatDuration(endSeconds)}</span>
      </p>
    </div>
  );
}
