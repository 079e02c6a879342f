import type { HandleSummary } from "../../client/index.js";
import { Icon } from "../parts/icon.js";
import { Labels } from "../parts/labels.js";
import { ProgressBar, StateBadge } from "../parts/state.js";
import { formatNumber } from "../parts/text.js";
import { HandleClock } from "../parts/time.js";
import { linkToHandle } from "../route.js";
import { linkWithLabel } from "./filters.js";

export function Row({ handle }: { handle: HandleSummary }) {
  const { name, state, reason, labels, received, count, rejections } = handle;
  return (
    <li class="handle">
      <StateBadge state={state} />
      <div class="about">
        <p class="line">
          <a class="name" href={linkToHandle(name)}>
            {name}
          </a>
          {rejections > 0 && (
            <span class="badge refused">
              <Icon shape="refused" />
              {formatNumber(rejections)} refused
            </span>
          )}
          <Labels labels={labels} buildLink={linkWithLabel} />
        </p>
        <p class="reason muted">{reason}</p>
      </div>
      <div class="tally">
        <span>
          <b>{formatNumber(received)}</b> / {formatNumber(count)}
        </span>
        <ProgressBar handle={handle} />
      </div>
      <p class="when">
        <HandleClock handle={handle} />
      </p>
    </li>
  );
}
