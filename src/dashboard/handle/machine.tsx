// One machine in full: its reason, notes, log and data.
import { useEffect, useRef } from "preact/hooks";
import type { Handle, Signal } from "../../client/index.js";
import { clip, printable } from "../../text/sanitize.js";
import { formatValue } from "../../text/json.js";
import { useLive } from "../live.js";
import { Loading } from "../parts/error-notice.js";
import { Notes } from "../parts/notes.js";
import { toPrintableLines, Verbatim } from "../parts/text.js";
import { Ago } from "../parts/time.js";
import { updateQuery } from "../route.js";
import { useMayWrite, useSession } from "../session.js";
import { forget, signalByHand, type OpenAction } from "./actions.js";
import { loadSignal, type View } from "./load.js";
import { standingNames, getStanding } from "./machines.js";

const DATA_CHARACTERS = 20_000;

interface Props {
  handle: Handle;
  id: string;
  signal: Signal | undefined;
  open: OpenAction;
  onClose?: () => void;
}

function Heard({ signal: { reason, notes, source, at, late, log, data } }: { signal: Signal }) {
  return (
    <>
      <p class="said">{toPrintableLines(reason)}</p>
      <p class="fine">
        From {source}, <Ago at={at} />
        {late && ", after the handle had settled"}
      </p>
      <Notes notes={notes} />
      {typeof log === "string" && <Verbatim label="Log" text={log} tail />}
      {(data ?? null) !== null && <Verbatim label="Data" text={clip(formatValue(data, 2), DATA_CHARACTERS)} />}
    </>
  );
}

export function MachineReport({ handle, id, signal, open, onClose }: Props) {
  const standing = getStanding(signal);
  const mayWrite = useMayWrite();
  return (
    <article class="machine stack" aria-label={`Machine ${printable(id)}`}>
      <div class="line">
        <h3>{printable(id)}</h3>
        <span class={`badge ${standing}`}>{standingNames[standing]}</span>
        <span class="line last">
          {mayWrite && standing !== "failed" && standing !== "succeeded" && (
            <button onClick={() => open(signalByHand(handle, id))}>Signal for it</button>
          )}
          {mayWrite && <button onClick={() => open(forget(handle, id))}>Forget</button>}
          {onClose && <button onClick={onClose}>Close</button>}
        </span>
      </div>
      {signal === undefined ? <p>No signal is stored for this id.</p> : <Heard signal={signal} />}
    </article>
  );
}

export function ChosenMachine({ view: { handle, details }, id, open }: { view: View; id: string; open: OpenAction }) {
  const { client } = useSession();
  // A signal can hold a megabyte of data, so it is loaded again only when the handle has changed.
  const { value, error } = useLive<{ signal?: Signal }>(
    async (previous) => previous ?? { signal: await loadSignal(client, handle.name, id) },
    [details],
  );
  const box = useRef<HTMLDivElement>(null);
  const loaded = value !== undefined;
  useEffect(() => box.current?.scrollIntoView({ block: "nearest" }), [loaded]);

  if (!loaded) return <Loading error={error} />;
  const { signal } = value;
  const onClose = () => updateQuery({ machine: null });
  return (
    <div ref={box}>
      <MachineReport handle={handle} id={signal?.id ?? id} signal={signal} open={open} onClose={onClose} />
    </div>
  );
}
