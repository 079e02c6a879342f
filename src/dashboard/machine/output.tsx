// Loads a machine's output, a piece at a time.
import { useRef } from "preact/hooks";
import type { Client, Machine } from "../../client/index.js";
import { NOT_KEPT, useLoad } from "../cache.js";
import { LoadError, Loading } from "../parts/errors.js";
import { useMayWrite, useSession } from "../session.js";
import { LogView } from "./log-view.js";
import { appendOutput, emptyLog, type Log } from "./parse-log.js";

interface LogProgress {
  readonly logId: string;
  readonly next: number;
  readonly log: Log;
}

interface Props {
  name: string;
  machine: Machine;
}

/** Reads on from where it was, or from the start if the log has begun anew. */
async function readMore(
  client: Client,
  name: string,
  id: string,
  before: LogProgress | undefined,
  signal: AbortSignal,
): Promise<LogProgress> {
  const { log_id, text, next, dropped } = await client.getMachineLog(name, id, { after: before?.next, signal });
  if (before !== undefined && before.logId !== log_id) return readMore(client, name, id, undefined, signal);
  return { logId: log_id, next, log: appendOutput(before?.log ?? emptyLog, text, dropped) };
}

function explainEmpty({ state, beats }: Machine): string {
  if (state === "missing") return "Its output will appear here once it has reached the server.";
  if (!beats) return "It has sent no output. A machine sends its output as it boots if its userdata is wrapped.";
  if (state === "succeeded")
    return "No output is kept. It is deleted ten minutes after a success, unless the userdata was wrapped with logs=keep.";
  return "It has sent no output. It has printed nothing, or live logs are turned off in its userdata or on the server.";
}

function Lines({ name, machine }: Props) {
  const { client } = useSession();
  const last = useRef<LogProgress>();
  const { data, error } = useLoad(
    ["log", name, machine.id],
    (signal) => readMore(client, name, machine.id, last.current, signal),
    { ...NOT_KEPT, structuralSharing: false },
  );
  last.current = data;
  if (data === undefined) return <Loading error={error} />;
  const { lines } = data.log;
  return (
    <>
      <LoadError error={error} />
      {lines.some(({ raw }) => raw !== "") ? (
        <LogView key={data.logId} lines={lines} fileName={`${name}-${machine.id}.log`} />
      ) : (
        <p class="muted">{explainEmpty(machine)}</p>
      )}
    </>
  );
}

export function Output(props: Props) {
  return (
    <section class="card stack" aria-label="Output">
      <h2>Output</h2>
      {useMayWrite() ? (
        <Lines {...props} />
      ) : (
        <p class="muted">Output can hold secrets, so it takes a write key to see it.</p>
      )}
    </section>
  );
}
