import { useLayoutEffect, useRef } from "preact/hooks";
import { printable } from "../../text/sanitize.js";

const ID_END_CHARACTERS = 40;

/** Keeps both ends of a long id, since those of one fleet mostly differ at the end. */
export function shortenId(id: string): string {
  const shown = printable(id);
  if (shown.length <= 2 * ID_END_CHARACTERS) return shown;
  return `${shown.slice(0, ID_END_CHARACTERS)}…${shown.slice(-ID_END_CHARACTERS)}`.toWellFormed();
}

export const formatNumber = (amount: number) => amount.toLocaleString("en");

/** Keeps the lines and tabs of senders' text, but no terminal sequence and no mark that reorders text on screen. */
export const toPrintableLines = (text: string) => text.replace(/\r\n?/g, "\n").replace(/[^\n\t]+/g, printable);

/** A block of senders' text. A `tail` opens at its end, where a log says what went wrong. */
export function Verbatim({ label, text, tail = false }: { label: string; text: string; tail?: boolean }) {
  const block = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    if (tail) block.current?.scrollTo(0, block.current.scrollHeight);
  }, [text, tail]);
  return (
    <figure class="verbatim">
      <figcaption>{label}</figcaption>
      <pre ref={block} tabIndex={0}>
        {toPrintableLines(text)}
      </pre>
    </figure>
  );
}
