import type { Fleet } from "../../client/index.js";
import { oneLine } from "../../text/sanitize.js";
import { machineStateNames, machineStates } from "../machine/state.js";
import { CopyButton } from "../parts/command.js";
import { Search } from "../parts/search.js";
import { countAll } from "../parts/state.js";
import { formatNumber } from "../parts/text.js";
import { linkHere, updateQuery } from "../route.js";
import { useSession } from "../session.js";
import { linkToChoice, readMachineFilter } from "./machine-filter.js";
import { MachineTable } from "./machine-table.js";

const CHIP_CHARACTERS = 60;

export function Machines({ fleet: { handle, machines }, query }: { fleet: Fleet; query: URLSearchParams }) {
  const { client } = useSession();
  const chosen = readMachineFilter(query);
  const total = countAll(machines);
  if (total === 0) return null;

  const chips = {
    cause: chosen.cause && `Failed with ${oneLine(chosen.cause, CHIP_CHARACTERS)}`,
    stage: chosen.stage && `In ${oneLine(chosen.stage, CHIP_CHARACTERS)}`,
    slow: chosen.slow && "Far slower than the rest",
  };
  const listIds = async () => (await client.searchMachineIds(handle.name, chosen)).ids.map((id) => `${id}\n`).join("");
  return (
    <section class="card stack machines" aria-label="Machines" tabIndex={-1}>
      <div class="line">
        <h2>Machines</h2>
        <nav class="tabs" aria-label="States of machines">
          {[undefined, ...machineStates].map((state) => (
            <a key={state} href={linkToChoice({ state, search: chosen.search })} aria-current={state === chosen.state}>
              {state === undefined ? "All" : machineStateNames[state]}{" "}
              <b>{formatNumber(state === undefined ? total : machines[state])}</b>
            </a>
          ))}
        </nav>
        <span class="line last">
          <Search label="Find a machine" value={chosen.search ?? ""} onSearch={(search) => updateQuery({ search })} />
          <CopyButton text={listIds} label="Copy ids" />
        </span>
      </div>
      {query.has("state") && chosen.state === undefined && (
        <p class="notice refused" role="alert">
          The link asks for a state that machines do not have, so all are shown.
        </p>
      )}
      <p class="line chips">
        {Object.entries(chips).map(
          ([parameter, text]) =>
            text && (
              <a key={parameter} class="chip chosen" href={linkHere({ [parameter]: null })} title="Remove this filter">
                {text} ×
              </a>
            ),
        )}
      </p>
      <MachineTable key={JSON.stringify(chosen)} name={handle.name} chosen={chosen} />
    </section>
  );
}
