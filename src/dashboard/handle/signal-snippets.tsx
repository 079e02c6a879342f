// The card with lines that signal a handle when they are pasted on a machine.
import { useState } from "preact/hooks";
import type { Credentials, Fleet, Signal } from "../../client/index.js";
import { NOT_KEPT, queryClient, useLoad } from "../cache.js";
import { Command, quoteUrl, RevealButton } from "../parts/command.js";
import { Loading } from "../parts/errors.js";
import { StatusOptions } from "../parts/inputs.js";
import { useSession } from "../session.js";

type Snippet = (credentials: Omit<Credentials, "curl_cli">, status: Signal["status"]) => string;

/** They send a form, which needs no quoting inside the body. */
const snippets: Record<"curl" | "PowerShell" | "URL", Snippet> = {
  // The id is what makes the retries safe.
  curl: ({ endpoint, token }, status) =>
    `curl -fsS --max-time 60 --retry 5 -H 'X-Auth-Token: ${token}' ` +
    `-d status=${status} --data-urlencode "id=$(uname -n)" ${quoteUrl(endpoint)}`,
  // Windows PowerShell 5.1 has no option to retry.
  PowerShell: ({ endpoint, token }, status) =>
    `Invoke-RestMethod -UseBasicParsing -Method Post -TimeoutSec 60 -Headers @{ 'X-Auth-Token' = '${token}' } ` +
    `-Body @{ status = '${status}'; id = [Net.Dns]::GetHostName() } -Uri ${quoteUrl(endpoint)}`,
  URL: ({ signal_url }) => signal_url,
};

const MASK = "••••••••";
const kinds = Object.keys(snippets) as (keyof typeof snippets)[];

/** Takes the lines away until the token has been loaded anew, so that a revoked one cannot be copied. */
export const dropTokens = () => void queryClient.resetQueries({ predicate: ({ queryKey }) => queryKey[1] === "token" });

export function SignalSnippets({ fleet: { handle, expected } }: { fleet: Fleet }) {
  const { client } = useSession();
  const { data, error } = useLoad(
    ["token", handle.id, handle.generation],
    (signal) => client.getToken(handle.name, undefined, { signal }),
    NOT_KEPT,
  );
  const [kind, setKind] = useState<keyof typeof snippets>("curl");
  const [status, setStatus] = useState<Signal["status"]>("SUCCESS");
  const [isShown, setShown] = useState(false);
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
      <Command text={text} shown={isShown ? text : text.replace(token, MASK)} />
      <p class="fine">
        {kind === "URL"
          ? "POST to it, with no header."
          : `It sends the host's name as the id${expected === null ? "" : ", which must be one of those expected"}.`}{" "}
        A copy holds the real token. <RevealButton noun="token" isShown={isShown} onChange={setShown} />
      </p>
    </section>
  );
}
