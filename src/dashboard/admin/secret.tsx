import { useState } from "preact/hooks";
import { Command } from "../parts/command.js";

/** A secret that is masked until it is asked for. Copy always gives the real one. */
export function Secret({ text }: { text: string }) {
  const [isShown, setShown] = useState(false);
  return (
    <>
      <Command text={text} shown={isShown ? text : text.replace(/(?<=_).*/, "•".repeat(24))} />
      <p class="fine">
        <button class="link" onClick={() => setShown(!isShown)}>
          {isShown ? "Hide secret" : "Show secret"}
        </button>
      </p>
    </>
  );
}
