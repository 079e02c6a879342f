import type { Rejection } from "../../client/index.js";
import { findStackResource } from "../../text/heat-labels.js";
import { oneLine } from "../../text/sanitize.js";
import { spokenId } from "../../text/wording.js";
import { MachineLink } from "../machine/state.js";
import { Refusal } from "../parts/signal-feedback.js";
import { formatNumber, shortenId } from "../parts/text.js";
import { Ago } from "../parts/time.js";
import { linkToHandle } from "../route.js";

const USER_AGENT_CHARACTERS = 80;

function HandleName({ rejection: { handle, labels } }: { rejection: Rejection }) {
  if (handle === null) return <span class="muted">no handle</span>;
  if (labels === null) {
    return (
      <>
        <span class="name">{handle}</span>
        <span class="chip">deleted</span>
      </>
    );
  }
  return (
    <a class="name" href={linkToHandle(handle)}>
      {findStackResource(labels)?.title ?? handle}
    </a>
  );
}

/** An id that the handle does not expect has no page, and nor has one of a deleted handle. */
function Sender({ rejection: { handle, labels, id, cause } }: { rejection: Rejection }) {
  if (id === null) return null;
  const hasPage = handle !== null && labels !== null && cause !== "not_in_expect";
  return <span>from {hasPage ? <MachineLink handle={handle} id={id} /> : spokenId(shortenId(id))}</span>;
}

/** `showsHandle` adds which handle it was sent to. */
export function RejectionEntry({ rejection, showsHandle }: { rejection: Rejection; showsHandle: boolean }) {
  const { at, times, source, user_agent, request_id, good_token } = rejection;
  return (
    <li>
      <Refusal refusal={rejection}>
        {showsHandle && <HandleName rejection={rejection} />}
        <Sender rejection={rejection} />
        {times > 1 && <span class="chip">{formatNumber(times)} times</span>}
        {!good_token && <span class="chip">no good token</span>}
        <span class="muted last">
          <Ago at={at} />
        </span>
      </Refusal>
      <p class="fine">
        From {source}
        {user_agent !== null && ` with ${oneLine(user_agent, USER_AGENT_CHARACTERS)}`}, request {request_id}
      </p>
    </li>
  );
}
