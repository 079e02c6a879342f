import type { Rejection } from "../../client/index.js";
import { oneLine } from "../../text/sanitize.js";
import { Refusal } from "../parts/refusal.js";
import { formatNumber } from "../parts/text.js";
import { Ago } from "../parts/time.js";
import { linkToHandle } from "../route.js";

const USER_AGENT_CHARACTERS = 80;

export function RejectionEntry({ rejection, named }: { rejection: Rejection; named: boolean }) {
  const { at, handle, times, source, user_agent, request_id, good_token } = rejection;
  return (
    <li>
      <Refusal refusal={rejection}>
        {named && handle !== null && (
          <a class="name" href={linkToHandle(handle)}>
            {handle}
          </a>
        )}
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
