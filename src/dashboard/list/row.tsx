import type { HandleSummary } from "../../client/index.js";
import { findStackResource } from "../../text/heat-labels.js";
import { printable } from "../../text/sanitize.js";
import { Icon } from "../parts/icon.js";
import { Labels } from "../parts/labels.js";
import { KeptChip, StackLink, useProjectParameter } from "../parts/stack.js";
import { ProgressBar, StateBadge } from "../parts/state.js";
import { formatNumber } from "../parts/text.js";
import { HandleClock } from "../parts/time.js";
import { linkToHandle } from "../route.js";
import { useSession } from "../session.js";
import { linkWithLabel } from "./filters.js";

export function Row({ handle }: { handle: HandleSummary }) {
  const { name, project, state, reason, labels, received, count, rejections } = handle;
  const resource = findStackResource(labels);
  const isElsewhere = project !== useSession().project;
  return (
    <li class="handle">
      <StateBadge state={state} />
      <div class="about">
        <p class="line">
          {resource && (
            <span>
              <StackLink stack={resource.stack} project={project} /> /
            </span>
          )}
          <a class="name" href={linkToHandle(name, { project: useProjectParameter(project) })}>
            {resource ? printable(resource.path) : name}
          </a>
          <KeptChip kept={resource?.kept} />
          {rejections > 0 && (
            <span class="badge refused">
              <Icon shape="refused" />
              {formatNumber(rejections)} refused
            </span>
          )}
          <Labels labels={labels} buildLink={linkWithLabel} isBrief={resource !== undefined} />
          {isElsewhere && <span class="fine">in {project}</span>}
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
