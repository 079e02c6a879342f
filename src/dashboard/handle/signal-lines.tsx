import { useState } from "preact/hooks";
import type { Fleet, Signal } from "../../client/index.js";
import { NOT_KEPT, queryClient, useLoad } from "../cache.js";
import { Command } from "../parts/command.js";
import { Loading } from "../parts/error-notice.js";
import { StatusOptions } from "../parts/status-options.js";
import { useSession } from "../session.js";
import { snippets } from "./snippets.js";

const MASK = "••••••••";
const kinds = Object.keys(snippets) as (keyof typeof snippets)[];

/** Takes the lines away until the token has been loaded anew, so that a revoked one cannot be copied. */
export const dropTokens = () => void queryClient.resetQueries({ predicate: ({ queryKey }) => queryKey[1] === "token" });

export function SignalLines({ fleet: { handle, expected } }: { fleet: Fleet }) {
  const { client } = useSession();
  const { data, error } = useLoad(
    ["token", handle.id, handle.generation],
    (signal) => client.getToken(handle.name, undefined, { signal }),
    NOT_KEPT,
  );
  const [kind, setKind] = useState<keyof typeof snippets>("curl");
  const [status, setStatus] = useState<Signal["status"]>("SUCCESS");
  const [revealed, setRevealed] = useState(false);
  const { token, endpoint, signal_url } = data ?? {};
  if (!token || !endpoint || !signal_url) return <Loading error={error} />;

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
          : `It sends the host's name as the id${expected === null ? "" : ", which must be one of those expected"}.`}{" "}
        A copy holds the real token.{" "}
        <button class="link" onClick={() => setRevealed(!revealed)}>
          {revealed ? "Hide token" : "Show token"}
        </button>
      </p>
    </section>
  );
}
