import { useState } from "preact/hooks";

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
  getSelection()?.removeAllRanges();
  return copied;
}

/** Keeps each option whole, where a browser would break the line after its hyphen. */
export function ShellText({ text }: { text: string }) {
  return (
    <>{text.split(/(?<=^| )(-\S+)/).map((part, at) => (at % 2 === 0 ? part : <span class="option">{part}</span>))}</>
  );
}

/** `text` may be a function that loads it. */
export function CopyButton({ text, label = "Copy" }: { text: string | (() => Promise<string>); label?: string }) {
  const [outcome, setOutcome] = useState<string>();

  async function onClick({ currentTarget }: { currentTarget: HTMLElement }) {
    const whole = typeof text === "string" ? text : await text().catch(() => undefined);
    setOutcome(whole !== undefined && copy(whole, currentTarget) ? "Copied" : "Not copied");
    setTimeout(() => setOutcome(undefined), COPIED_SHOWN_MS);
  }

  return (
    <button type="button" onClick={(event) => void onClick(event)} aria-live="polite">
      {outcome ?? label}
    </button>
  );
}

/** A line to paste into a shell. What is `shown` may hide a secret that the copy holds. */
export function Command({ text, shown = text }: { text: string; shown?: string }) {
  return (
    <div class="command">
      <CopyButton text={text} />
      <pre>
        <ShellText text={shown} />
      </pre>
    </div>
  );
}
