// Shows a line to paste into a shell, which may hold a secret.
import { CopyButton } from "./copy.js";

/** Keeps each option whole, where a browser would break the line after its hyphen. */
export function ShellText({ text }: { text: string }) {
  return (
    <>{text.split(/(?<=^| )(-\S+)/).map((part, at) => (at % 2 === 0 ? part : <span class="option">{part}</span>))}</>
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

/** A URL as one word that reads the same in sh and PowerShell. */
export const quoteUrl = (url: string) => `'${url.replaceAll("'", "%27")}'`;

/** Shows or hides the secret in a line. `noun` says what kind of secret it is. */
export function RevealButton(props: { noun: string; isShown: boolean; onChange: (isShown: boolean) => void }) {
  return (
    <button class="link" onClick={() => props.onChange(!props.isShown)}>
      {`${props.isShown ? "Hide" : "Show"} ${props.noun}`}
    </button>
  );
}
