import { useState } from "preact/hooks";
import type { ShownHandle, Signal } from "../../client/index.js";
import { Command } from "../parts/command.js";
import { StatusOptions } from "../parts/status-options.js";
import { snippets } from "./snippets.js";

const MASK = "••••••••";
const kinds = Object.keys(snippets) as (keyof typeof snippets)[];

export function SignalLines({ handle: { token, endpoint, signal_url, expect } }: { handle: ShownHandle }) {
  const [kind, setKind] = useState<keyof typeof snippets>("curl");
  const [status, setStatus] = useState<Signal["status"]>("SUCCESS");
  const [revealed, setRevealed] = useState(false);
  if (token === undefined || endpoint === undefined || signal_url === undefined) return null;

  const text = snippets[kind]({ token, endpoint, signal_url }, status);
  return (
    <section class="card stack lines" aria-label="Signal from a machine">
      <h2>Signal from a machine</h2>
      <div class="line">
        <div class="tabs">
          {kinds.map((each) => (
            <button key={each} aria-pressed={each === kind} onClick={() => setKind(each)}>
              {each}
            </button>
          ))}
        </div>
        {kind !== "URL" && (
          <select
            aria-label="Status to send"
            value={status}
            onChange={({ currentTarget }) => setStatus(currentTarget.value as Signal["status"])}
          >
            <StatusOptions />
          </select>
        )}
      </div>
      <Command text={text} shown={revealed ? text : text.replace(token, MASK)} />
      <p class="fine">
        {kind === "URL"
          ? "POST to it, with no header."
          : `It sends the host's name as the id${expect === null ? "" : ", which must be one of those expected"}.`}{" "}
        A copy holds the real token.{" "}
        <button class="link" onClick={() => setRevealed(!revealed)}>
          {revealed ? "Hide token" : "Show token"}
        </button>
      </p>
    </section>
  );
}
