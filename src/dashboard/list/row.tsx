// One handle in the list.
import type { ListedHandle } from "../../client/index.js";
import { findStackResource } from "../../text/heat-labels.js";
import { printable } from "../../text/sanitize.js";
import { KeptChip, Labels, StackLink, useProjectParameter } from "../parts/labels.js";
import { Badge, ProgressBar, StateBadge, type Shape } from "../parts/state.js";
import { formatNumber } from "../parts/text.js";
import { HandleClock } from "../parts/time.js";
import { linkToHandle } from "../route.js";
import { useSession } from "../session.js";
import { linkWithLabel } from "./filter.js";

/** A settled handle's badge and reason tell of its failures and losses already. */
function listTroubles({ state, failures, lost, rejections }: ListedHandle) {
  const troubles: { amount: number; word: string; shape: Shape }[] = [
    { amount: state === "pending" ? failures : 0, word: "failed", shape: "failed" },
    { amount: state === "pending" ? lost : 0, word: "lost", shape: "lost" },
    { amount: rejections, word: "refused", shape: "refused" },
  ];
  return troubles.filter(({ amount }) => amount > 0);
}

export function Row({ handle }: { handle: ListedHandle }) {
  const { name, project, state, labels, received, count } = handle;
  const resource = findStackResource(labels);
  const isElsewhere = project !== useSession().project;
  const elsewhere = { project: useProjectParameter(project) };
  const troubles = listTroubles(handle);
  // The badge beside it has that word.
  const reason = state === "cancelled" ? handle.reason.replace(/^Cancelled(: | with )/, "") : handle.reason;
  return (
    <li class={state === "pending" && troubles[0] ? `handle troubled ${troubles[0].shape}` : "handle"}>
      <StateBadge state={state} />
      <div class="about">
        <p class="line">
          {resource && (
            <span>
              <StackLink stack={resource.stack} project={project} /> /
            </span>
          )}
          <a class="name" href={linkToHandle(name, isElsewhere ? elsewhere : {})} title={reason}>
            {resource ? printable(resource.path) : name}
          </a>
          <KeptChip kept={resource?.kept} />
          <Labels labels={labels} buildLink={linkWithLabel} isBrief={resource !== undefined} />
          {isElsewhere && <span class="fine">in {project}</span>}
        </p>
        <p class="why">
          {troubles.map(({ amount, word, shape }) => (
            <Badge key={word} shape={shape}>
              {formatNumber(amount)} {word}
            </Badge>
          ))}
          <span class="reason muted">{reason}</span>
        </p>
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
