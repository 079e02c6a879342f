import { useRef, useState } from "preact/hooks";

const COPIED_SHOWN_MS = 2000;

/** The older clipboard call, because `navigator.clipboard` is absent on a server that is reached over plain HTTP. */
function copy(text: string, element: HTMLElement): boolean {
  const supply = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  getSelection()?.selectAllChildren(element);
  document.addEventListener("copy", supply);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- see above
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  if (copied) getSelection()?.removeAllRanges();
  return copied;
}

/** Keeps each option whole, where a browser would break the line after its hyphen. */
export function ShellText({ text }: { text: string }) {
  return (
    <>{text.split(/(?<=^| )(-\S+)/).map((part, at) => (at % 2 === 0 ? part : <span class="option">{part}</span>))}</>
  );
}

/** A line to paste into a shell. What is `shown` may hide a secret that the copy holds. */
export function Command({ text, shown = text }: { text: string; shown?: string }) {
  const block = useRef<HTMLPreElement>(null);
  const [label, setLabel] = useState("Copy");

  function onClick() {
    setLabel(block.current !== null && copy(text, block.current) ? "Copied" : "Not copied");
    setTimeout(() => setLabel("Copy"), COPIED_SHOWN_MS);
  }

  return (
    <div class="command">
      <button onClick={onClick} aria-live="polite">
        {label}
      </button>
      <pre ref={block}>
        <ShellText text={shown} />
      </pre>
    </div>
  );
}
