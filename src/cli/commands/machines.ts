// The command that shows a handle's machines, and where their boot's time went.
import type { Command } from "commander";
import type { Client, Fleet, Machine } from "../../client/index.js";
import { machineStates } from "../../machines/vocabulary.js";
import { spokenId } from "../../text/wording.js";
import { commaList, oneOf, parseNonEmpty } from "../arguments.js";
import { addClientCommand, setAction } from "../command.js";
import { CommandError } from "../errors.js";
import { isForPrograms, printAnswer, printPage } from "../output.js";
import { addPageOptions, readPages } from "../paging.js";
import { suggestRest } from "../suggest.js";
import { print, printRemark, type Line } from "../terminal/text.js";
import { renderHeadline } from "../views/handle.js";
import {
  countMachines,
  renderCounts,
  renderFleet,
  renderMachineDetails,
  renderMachineTable,
  TROUBLE_FIRST,
} from "../views/machines.js";

/** So many rows leave room on a screen for what follows them. */
const OVERVIEW_MACHINES = 20;

export function addMachinesCommand(program: Command): void {
  const command = addPageOptions(
    addClientCommand(program, "machines <name>", {
      summary: "Show each machine's stage, and where the time went",
      details:
        `It shows up to ${OVERVIEW_MACHINES} machines, failed and lost ones first. Then come the time that each ` +
        "stage took, the machines that are far behind, and the failures by cause. With --state, --limit or --all " +
        "it prints only the list.",
      examples: [
        "waitcond machines web",
        "waitcond machines web --id web-2",
        "waitcond machines web --state lost,failed --all --field id",
      ],
    })
      .option(
        "-s, --state <states>",
        `only machines in these states, with commas between: ${machineStates.join(", ")}`,
        commaList(oneOf(machineStates)),
      )
      .option("--id <id>", "only this machine, with the time of each of its stages", parseNonEmpty),
  );
  setAction(command, async ({ client, nowMs }, name, flags) => {
    const { id, state } = flags;
    const asksForList =
      (state ?? flags.all ?? flags.cursor) !== undefined || command.getOptionValueSource("limit") === "cli";
    if (id === undefined && !asksForList && !isForPrograms(flags)) return printOverview(client, name);
    const page = await readPages(flags, (query) => client.listMachines(name, { id, state, ...query }));
    const [machine] = page.items;
    if (id !== undefined && state === undefined && machine === undefined)
      throw new CommandError(`${name} has not heard from ${spokenId(id)}, and does not list it as expected.`);
    if (flags.json) printAnswer(flags, { ...page, fleet: await client.getFleet(name) }, () => []);
    else if (id !== undefined && machine !== undefined && flags.field === undefined)
      print(renderMachineDetails(machine, await client.getFleet(name)));
    else
      printPage(flags, page, {
        lines: (items) => renderMachineTable(items, nowMs()),
        whenEmpty: state === undefined ? `${name} has not heard from any machine.` : `No machine of ${name} matches.`,
      });
  });
}

async function printOverview(client: Client, name: string): Promise<void> {
  const fleet = await client.getFleet(name);
  const machines = await readTroubleFirst(client, fleet);
  print([renderHeadline(fleet.handle, Date.parse(fleet.now)), ...renderOverview(fleet, machines)]);
  if (machines.length === 0) printRemark(`${name} has not heard from any machine.`);
}

function renderOverview(fleet: Fleet, machines: readonly Machine[]): Line[] {
  const [first] = machines;
  if (first === undefined) return [];
  if (countMachines(fleet) === 1) return ["", ...renderMachineDetails(first, fleet)];
  const more = countMachines(fleet) > machines.length ? [suggestRest(`machines ${fleet.handle.name} --all`)] : [];
  return [
    "",
    renderCounts(fleet),
    ...renderMachineTable(machines, Date.parse(fleet.now)),
    ...more,
    ...renderFleet(fleet),
  ];
}

async function readTroubleFirst(client: Client, fleet: Fleet): Promise<Machine[]> {
  const read = (state?: Machine["state"]) =>
    client.listMachines(fleet.handle.name, { state, limit: OVERVIEW_MACHINES });
  const states = TROUBLE_FIRST.filter((state) => fleet.machines[state] > 0);
  const pages = await Promise.all(countMachines(fleet) <= OVERVIEW_MACHINES ? [read()] : states.map(read));
  // A machine whose state changes between two requests can be in both answers.
  const byId = new Map(pages.flatMap(({ items }) => items).map((machine) => [machine.id, machine]));
  const rank = ({ state }: Machine) => TROUBLE_FIRST.indexOf(state);
  // Each state has its turn, so that a thousand failures do not hide the one machine that is lost.
  const turns = TROUBLE_FIRST.flatMap((state) =>
    [...byId.values()].filter((machine) => machine.state === state).map((machine, turn) => ({ machine, turn })),
  );
  const isFine = ({ machine }: { machine: Machine }) => Number(machine.state === "succeeded");
  return turns
    .sort((a, b) => isFine(a) - isFine(b) || a.turn - b.turn)
    .slice(0, OVERVIEW_MACHINES)
    .map(({ machine }) => machine)
    .sort((a, b) => rank(a) - rank(b));
}
