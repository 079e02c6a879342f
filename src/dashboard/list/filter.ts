// What the list's link asks for, and what is wrong with it.
import type { Caller, State } from "../../client/index.js";
import { oneLine } from "../../text/sanitize.js";
import { stateNames } from "../parts/state.js";
import { linkHere } from "../route.js";

export interface Filter {
  readonly state: State | null;
  /** The beginning of a handle's name, or a stack's whole name or id. */
  readonly search: string;
  readonly labels: string[];
  /** The name or id of a root stack in Heat. */
  readonly stack: string;
  /** The list takes in every project that the key reaches. */
  readonly isAllProjects: boolean;
  /** The parts of the link that make no sense and are ignored, each with a link that does without it. */
  readonly mistakes: { readonly text: string; readonly href: string }[];
}

export const states = Object.keys(stateNames) as State[];
/** A cursor belongs to the filter that it came from. */
export const FIRST_PAGES = { pending: null, settled: null, found: null };

export const mayBeginName = (text: string) => /^[\w.:-]{0,200}$/.test(text);
export const quoteText = (text: string) => `“${oneLine(text, 60)}”`;

/** Takes a state as people write it, such as "Timed out" or "canceled". */
function findState(text: string): State | undefined {
  const word = text.toLowerCase().replace(/[ -]/g, "_").replace("canceled", "cancelled");
  return states.find((state) => state === word);
}

export const linkWithLabel = (pair: string) =>
  linkHere((query) => ({ ...FIRST_PAGES, label: [...new Set([...query.getAll("label"), pair])] }));

export const linkWithoutLabel = (pair: string) =>
  linkHere((query) => ({ ...FIRST_PAGES, label: query.getAll("label").filter((other) => other !== pair) }));

export function readFilter(query: URLSearchParams, { subprojects }: Caller): Filter {
  const read = (name: string) => query.get(name)?.trim() ?? "";
  const [stack, givenState] = [read("stack"), read("state")];
  const state = findState(givenState) ?? null;
  const labels = [...new Set(query.getAll("label"))].filter((pair) => pair !== "");
  const mistakes = labels
    .filter((pair) => !pair.includes("="))
    .map((pair) => ({
      text: `The label ${quoteText(pair)} is left out. A label is written key=value, such as env=prod.`,
      href: linkWithoutLabel(pair),
    }));
  if (state === null && !/^(all)?$/i.test(givenState)) {
    const text = `There is no state ${quoteText(givenState)}, so all are shown. The states are ${states.join(", ")}.`;
    mistakes.unshift({ text, href: linkHere({ state: null }) });
  }
  return {
    state,
    search: read("name"),
    labels: labels.filter((pair) => pair.includes("=")),
    stack,
    isAllProjects: !query.has("project") && (stack !== "" || subprojects),
    mistakes,
  };
}
