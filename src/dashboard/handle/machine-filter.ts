// Which machines the list shows. The filter is in the URL, so that other parts of the page can link to one.
import type { MachineFilter } from "../../client/index.js";
import { machineStates } from "../machine/state.js";
import { linkHere } from "../route.js";

const NO_FILTER = { state: null, search: null, cause: null, stage: null, slow: null };

export function readMachineFilter(query: URLSearchParams) {
  return {
    state: machineStates.find((state) => state === query.get("state")),
    search: query.get("search") ?? undefined,
    cause: query.get("cause") ?? undefined,
    stage: query.get("stage") ?? undefined,
    slow: query.has("slow") || undefined,
  } satisfies MachineFilter;
}

export type ShownFilter = ReturnType<typeof readMachineFilter>;
export type FilterChanges = Partial<Record<keyof typeof NO_FILTER, string | null>>;

export const linkToFilter = (changes: FilterChanges) => linkHere({ ...NO_FILTER, ...changes });

/** The properties of a link that lists these machines, and takes the user to the list. */
export const buildMachineListLink = (changes: FilterChanges) => ({
  href: linkToFilter(changes),
  onClick: () => setTimeout(() => document.querySelector<HTMLElement>(".machines")?.focus()),
});
