// Shows what the server said of a signal: why it was refused, or the notes on one that was accepted.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Rejection, Signal } from "../../client/index.js";
import { escapeControls, printable } from "../../text/sanitize.js";
import { linkTo } from "../route.js";
import { ShellText } from "./command.js";

interface Props {
  refusal: Pick<Rejection, "code" | "cause" | "detail" | "hint" | "excerpt" | "excerpt_marks">;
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

/** Control codes are spelled out and not dropped, since they may be what is wrong with a body. */
const spellControls = (text: string) => text.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, escapeControls);

const Cut = ({ children }: { children: string }) => <span class="cut">{children}</span>;

/** It opens at the error's place. */
function Excerpt({ text, marks }: { text: string; marks: Rejection["excerpt_marks"] }) {
  const { cut_before: isCutBefore = false, cut_after: isCutAfter = false, error = null } = marks ?? {};
  const block = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    const [pre, mark] = [block.current, block.current?.querySelector("mark")];
    if (!pre || !mark) return undefined;
    // Lines break anew at another width, and a block that is folded away has no size until it is opened.
    const observer = new ResizeObserver(() =>
      pre.scrollTo(0, mark.offsetTop + (mark.offsetHeight - pre.clientHeight) / 2),
    );
    observer.observe(pre);
    return () => observer.disconnect();
  }, [text, error]);

  const characters = Array.from(text);
  const at = error ?? characters.length;
  const wrong = characters[at];
  const part = isCutBefore ? "The part of the body around the error" : "The beginning of the body";
  return (
    <figure class="verbatim excerpt">
      <figcaption>{isCutBefore || isCutAfter ? part : "Body sent"}</figcaption>
      <pre ref={block} tabIndex={0}>
        {isCutBefore && <Cut>cut before here</Cut>}
        {spellControls(characters.slice(0, at).join(""))}
        {error !== null && (
          <mark title="The error is here">{wrong === undefined ? "it ends here" : escapeControls(wrong)}</mark>
        )}
        {spellControls(characters.slice(at + 1).join(""))}
        {isCutAfter && <Cut>cut after here</Cut>}
      </pre>
    </figure>
  );
}

/** Why a signal did not count, what to do about it, and what was sent. */
export function Refusal({ refusal: { code, cause, detail, hint, excerpt, excerpt_marks }, children }: Props) {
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
      {excerpt !== undefined && excerpt !== "" && <Excerpt text={excerpt} marks={excerpt_marks} />}
    </div>
  );
}

export function Notes({ notes }: { notes: Signal["notes"] }) {
  return (
    <>
      {notes.map(({ code, detail }) => (
        <p class="fine">
          <code>{code}</code> {printable(detail)}
        </p>
      ))}
    </>
  );
}
