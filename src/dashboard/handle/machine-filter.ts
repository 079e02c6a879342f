// Which machines the list shows. It is in the link, so that other parts of the page can lead to a choice of them.
import type { MachineFilter } from "../../client/index.js";
import { machineStates } from "../machine/state.js";
import { linkHere } from "../route.js";

const NONE = { state: null, search: null, cause: null, stage: null, slow: null };

export function readMachineFilter(query: URLSearchParams) {
  return {
    state: machineStates.find((state) => state === query.get("state")),
    search: query.get("search") ?? undefined,
    cause: query.get("cause") ?? undefined,
    stage: query.get("stage") ?? undefined,
    slow: query.has("slow") || undefined,
  } satisfies MachineFilter;
}

export type Chosen = ReturnType<typeof readMachineFilter>;
export type Choice = Partial<Record<keyof typeof NONE, string | null>>;

export const linkToChoice = (choice: Choice) => linkHere({ ...NONE, ...choice });

/** The properties of a link that lists these machines, and takes the user to the list. */
export const leadToMachines = (choice: Choice) => ({
  href: linkToChoice(choice),
  onClick: () => setTimeout(() => document.querySelector<HTMLElement>(".machines")?.focus()),
});
