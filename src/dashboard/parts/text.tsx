// Formats numbers, and shows senders' text safely.
import { useLayoutEffect, useRef } from "preact/hooks";
import { printable, shortenId as shortenTo } from "../../text/sanitize.js";

const ID_CHARACTERS = 80;

export const shortenId = (id: string) => shortenTo(id, ID_CHARACTERS);

export const formatNumber = (amount: number) => amount.toLocaleString("en");

/** Counts a noun, as in "1 handle" or "1,200 handles". */
export const formatCount = (amount: number, noun: string) =>
  `${formatNumber(amount)} ${noun}${amount === 1 ? "" : "s"}`;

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
