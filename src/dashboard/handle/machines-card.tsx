import { useMemo, useState } from "preact/hooks";
import { foldId } from "../../signals/id.js";
import { Search } from "../parts/search.js";
import { formatNumber } from "../parts/text.js";
import { updateQuery } from "../route.js";
import type { OpenAction } from "./actions.js";
import { Grid } from "./grid.js";
import { PAGE_SIGNALS, type View } from "./load.js";
import { ChosenMachine, MachineReport } from "./machine.js";
import { pickMostTelling, standingNames, standings, countStandings, type Standing } from "./machines.js";
import { Roll } from "./roll.js";

const GRID_CELLS = 400;
/** How many cells the missing may take from other machines, when all that is known of them is their number. */
const NAMELESS_SHARE = 50;
/** Up to this many, each cell has room for its id. */
const NAMED_CELLS = 24;
const NAMED_CELLS_WHEN_NARROWED = 200;

export function MachinesCard({ view, chosenId, open }: { view: View; chosenId: string | null; open: OpenAction }) {
  const { handle, details } = view;
  const [only, setOnly] = useState<Standing | null>(null);
  const [sought, setSought] = useState("");
  const totals = countStandings(handle, details.machines);
  const total = standings.reduce((sum, standing) => sum + totals[standing], 0);

  const showsNameless = handle.expect === null && sought === "" && (only ?? "missing") === "missing";
  const allNameless = showsNameless ? totals.missing : 0;
  const room = GRID_CELLS - Math.min(allNameless, NAMELESS_SHARE);
  const cells = useMemo(() => {
    const matching = details.machines.filter(
      ({ id, standing }) => standing === (only ?? standing) && foldId(id).includes(foldId(sought)),
    );
    return pickMostTelling(matching, room);
  }, [details, only, sought, room]);
  const nameless = Math.min(allNameless, GRID_CELLS - cells.length);
  const named = cells.length + nameless <= (only === null && sought === "" ? NAMED_CELLS : NAMED_CELLS_WHEN_NARROWED);

  return (
    <section class="card stack machines" aria-label="Machines">
      <h2>
        Machines
        {total > NAMED_CELLS && <Search label="Find a machine" value={sought} onSearch={setSought} />}
      </h2>
      <div class="legend">
        {standings.map((standing) => (
          <button
            key={standing}
            aria-pressed={standing === only}
            onClick={() => setOnly(standing === only ? null : standing)}
          >
            <span class={`cell ${standing}`} />
            <b>{formatNumber(totals[standing])}</b> {standingNames[standing].toLowerCase()}
          </button>
        ))}
      </div>
      <Grid machines={cells} nameless={nameless} named={named} chosenId={chosenId} events={details.events.items} />
      {cells.length + nameless === 0 && <p class="muted">None{total > GRID_CELLS && " among those loaded"}.</p>}
      {total > GRID_CELLS && (
        <p class="fine">
          Showing {formatNumber(cells.length + nameless)} of {formatNumber(total)}.{" "}
          {!details.allTrouble &&
            `Only the first ${formatNumber(PAGE_SIGNALS)} failed and in progress are loaded, so some of the missing may be in progress. `}
          {sought !== "" && (
            <button class="quiet" onClick={() => updateQuery({ machine: sought })}>
              Look up the id {sought}
            </button>
          )}
        </p>
      )}
      {!named && <Roll machines={details.machines} totals={totals} onMore={setOnly} />}
      {chosenId === null ? (
        details.failures.map((signal) => (
          <MachineReport key={signal.id} handle={handle} id={signal.id} signal={signal} open={open} />
        ))
      ) : (
        <ChosenMachine key={chosenId} view={view} id={chosenId} open={open} />
      )}
    </section>
  );
}
