import type { ComponentChildren } from "preact";
import type { Rejection } from "../../client/index.js";
import { printable } from "../../text/printable.js";
import { linkTo } from "../route.js";
import { Verbatim } from "./text.js";

interface Props {
  refusal: Pick<Rejection, "code" | "cause" | "detail" | "hint" | "excerpt">;
  /** Who sent it and when, for the first line. */
  children: ComponentChildren;
}

/** Why a signal did not count, what to do about it, and what was sent. */
export function Refusal({ refusal: { code, cause, detail, hint, excerpt }, children }: Props) {
  return (
    <div class="refusal">
      <p class="line">
        <a class="badge refused" href={linkTo("/rejections", { code })} title="Show all refusals with this code">
          {code}
        </a>
        {cause !== null && <code>{cause}</code>}
        {children}
      </p>
      <p>{printable(detail)}</p>
      <p class="hint">{printable(hint)}</p>
      {excerpt !== undefined && excerpt !== "" && <Verbatim label="Body sent" text={excerpt} />}
    </div>
  );
}
