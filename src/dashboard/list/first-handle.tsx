import { Command } from "../parts/command.js";
import { quoteUrl } from "../parts/quote-url.js";
import { serverUrl, useMayWrite, useSession } from "../session.js";

export function FirstHandle() {
  const { caller, project } = useSession();
  const mayWrite = useMayWrite();
  const query = project === caller.project ? "" : `?project=${encodeURIComponent(project)}`;
  const url = quoteUrl(`${serverUrl}/v1/handles/first${query}`);
  return (
    <section class="card stack welcome">
      <h1>No handles yet</h1>
      <p>
        A handle waits for machines to report success or failure. Make one that waits ten minutes for one machine, with{" "}
        {mayWrite ? "your key" : "a write key"} in <code>WAITCOND_API_KEY</code>:
      </p>
      <Command
        text={`curl -fsS -X PUT -H "Authorization: Bearer $WAITCOND_API_KEY" -H 'Content-Type: application/json' -d '{"timeout": "10m"}' ${url}`}
      />
      {project === "default" && (
        <>
          <p>Or on the server's own machine, where the command finds the key by itself:</p>
          <Command text="waitcond create first --timeout 10m" />
        </>
      )}
      <p class="muted">It will appear here by itself. Open it to get the line that a machine signals with.</p>
    </section>
  );
}
