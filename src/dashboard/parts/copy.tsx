// Hands text to the user, by the clipboard or as a file.
import { useRef, useState } from "preact/hooks";

const COPIED_SHOWN_MS = 2000;
const DOWNLOAD_KEPT_MS = 60_000;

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

/** `text` may be a function that loads it. */
export function CopyButton({ text, label = "Copy" }: { text: string | (() => Promise<string>); label?: string }) {
  const [outcome, setOutcome] = useState<string>();
  const timer = useRef<number>();

  async function onClick({ currentTarget }: { currentTarget: HTMLElement }) {
    const whole = typeof text === "string" ? text : await text().catch(() => undefined);
    setOutcome(whole !== undefined && copy(whole, currentTarget) ? "Copied" : "Not copied");
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => setOutcome(undefined), COPIED_SHOWN_MS);
  }

  return (
    <button type="button" onClick={(event) => void onClick(event)} aria-live="polite">
      {outcome ?? label}
    </button>
  );
}

/** Has the browser save this as a file. */
export function download(fileName: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_KEPT_MS);
}
