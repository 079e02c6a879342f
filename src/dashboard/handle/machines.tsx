// The card that lists a handle's machines, with its tabs and search.
import type { Fleet } from "../../client/index.js";
import { oneLine } from "../../text/sanitize.js";
import { machineStateNames, machineStates } from "../machine/state.js";
import { CopyButton } from "../parts/copy.js";
import { Search } from "../parts/inputs.js";
import { countAll } from "../parts/state.js";
import { formatNumber } from "../parts/text.js";
import { linkHere, updateQuery } from "../route.js";
import { useSession } from "../session.js";
import { linkToFilter, readMachineFilter } from "./machine-filter.js";
import { MachineTable } from "./machine-table.js";

const CHIP_CHARACTERS = 60;

export function Machines({ fleet: { handle, machines }, query }: { fleet: Fleet; query: URLSearchParams }) {
  const { client } = useSession();
  const filter = readMachineFilter(query);
  const total = countAll(machines);
  if (total === 0) return null;

  const chips = {
    cause: filter.cause && `Failed with ${oneLine(filter.cause, CHIP_CHARACTERS)}`,
    stage: filter.stage && `In ${oneLine(filter.stage, CHIP_CHARACTERS)}`,
    slow: filter.slow && "Far slower than the rest",
  };
  const listIds = async () => (await client.searchMachineIds(handle.name, filter)).ids.map((id) => `${id}\n`).join("");
  return (
    <section class="card stack machines" aria-label="Machines" tabIndex={-1}>
      <div class="line">
        <h2>Machines</h2>
        <nav class="tabs" aria-label="States of machines">
          {[undefined, ...machineStates].map((state) => (
            <a key={state} href={linkToFilter({ state, search: filter.search })} aria-current={state === filter.state}>
              {state === undefined ? "All" : machineStateNames[state]}{" "}
              <b>{formatNumber(state === undefined ? total : machines[state])}</b>
            </a>
          ))}
        </nav>
        <span class="line last">
          <Search label="Find a machine" value={filter.search ?? ""} onSearch={(search) => updateQuery({ search })} />
          <CopyButton text={listIds} label="Copy ids" />
        </span>
      </div>
      {query.has("state") && filter.state === undefined && (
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
      <MachineTable key={JSON.stringify(filter)} name={handle.name} filter={filter} />
    </section>
  );
}
