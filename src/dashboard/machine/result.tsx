import { formatValue } from "../../text/json.js";
import { NOT_KEPT, ONCE, useLoad } from "../cache.js";
import { CopyButton } from "../parts/copy.js";
import { LoadError } from "../parts/errors.js";
import { Notes } from "../parts/signal-feedback.js";
import { formatNumber, toPrintableLines, Verbatim } from "../parts/text.js";
import { Ago } from "../parts/time.js";
import { useSession } from "../session.js";
import { LastLines } from "./log-line.js";
import type { FoundMachine } from "./state.js";

const DATA_CHARACTERS = 20_000;

function Data({ text }: { text: string }) {
  const label = text.length > DATA_CHARACTERS ? `Data, cut after ${formatNumber(DATA_CHARACTERS)} characters` : "Data";
  return (
    <>
      <Verbatim label={label} text={text.slice(0, DATA_CHARACTERS).toWellFormed()} />
      <p>
        <CopyButton text={text} label="Copy the data" />
      </p>
    </>
  );
}

/** A machine's latest signal in full. */
export function LatestSignal({ name, machine: { id, beats } }: { name: string; machine: FoundMachine }) {
  const { client } = useSession();
  const load = (brief: boolean) => (signal: AbortSignal) => client.listSignals(name, { id, brief, signal });
  const brief = useLoad(["brief signal", name, id], load(true), NOT_KEPT);
  const [latest] = brief.data?.items ?? [];
  // A signal can hold a megabyte of data, so that is loaded again only for another signal.
  const full = useLoad(["signal", name, latest], load(false), { ...ONCE, ...NOT_KEPT, enabled: latest !== undefined });
  if (latest === undefined) return <LoadError error={brief.error} />;

  const { status, reason, notes, source, at, late } = latest;
  const { log = null, data = null } = full.data?.items[0] ?? {};
  const title = status === "PROGRESS" ? "Latest progress" : "Result";
  return (
    <section class="card stack" aria-label={title}>
      <h2>
        {title}
        <small>
          from {source}, <Ago at={at} />
          {late && ", after the handle had settled"}
        </small>
      </h2>
      <p class="said">{toPrintableLines(reason)}</p>
      <Notes notes={notes} />
      <LoadError error={full.error} />
      {/* With no live output, a result's log is the output. */}
      {log !== null && (beats || status === "PROGRESS") && (
        <figure class="verbatim">
          <figcaption>The log that came with it</figcaption>
          <div class="scrolls" tabIndex={0} role="group" aria-label="The log that came with it">
            <LastLines log={log} count={Infinity} />
          </div>
        </figure>
      )}
      {data !== null && <Data text={formatValue(data, 2)} />}
    </section>
  );
}
