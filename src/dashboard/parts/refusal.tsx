import type { ComponentChildren } from "preact";
import type { Rejection } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";
import { linkTo } from "../route.js";
import { ShellText } from "./command.js";
import { Verbatim } from "./text.js";

interface Props {
  refusal: Pick<Rejection, "code" | "cause" | "detail" | "hint" | "excerpt">;
  /** Who sent it and when, for the first line. */
  children: ComponentChildren;
}

/** A hint may end in a line to paste. Those that release 0.1.0 stored have the second lead-in. */
function Hint({ text }: { text: string }) {
  const [advice, line] = text.split(/(?<=Try this, with [^:]+: |this works: )/);
  return (
    <p class="hint">
      {advice}
      {line !== undefined && (
        <code>
          <ShellText text={line} />
        </code>
      )}
    </p>
  );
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
      <Hint text={printable(hint)} />
      {excerpt !== undefined && excerpt !== "" && <Verbatim label="Body sent" text={excerpt} />}
    </div>
  );
}
