// Loads the groups of handles that a filter gives, a page of each.
import type { HandleQuery, ListedHandle, Page } from "../../client/index.js";
import { buildStackLabel } from "../../text/heat-labels.js";
import type { Session } from "../session.js";
import { mayBeginName, type Filter } from "./filter.js";

const PAGE_HANDLES = 50;
const LONGEST_STACK_NAME = 255;

export interface Group extends Page<ListedHandle> {
  readonly title: string;
  readonly order: string;
  /** The URL parameter that holds its cursor. */
  readonly parameter: string;
  readonly cursor: string | null;
}

export interface Listing {
  /** The link's parameters, as they were when it was loaded. */
  readonly view: string;
  /** Those that have something to show. */
  readonly groups: Group[];
}

export async function loadListing(
  session: Session,
  { state, search, labels, stack, isAllProjects }: Filter,
  query: URLSearchParams,
  signal: AbortSignal,
): Promise<Listing> {
  const common = {
    prefix: search || undefined,
    label: stack === "" ? labels : [buildStackLabel(stack), ...labels],
    state: state ?? undefined,
    all_projects: isAllProjects || undefined,
    limit: PAGE_HANDLES,
    signal,
  };

  async function load(title: string, order: string, parameter: string, which: HandleQuery, client = session.client) {
    const cursor = query.get(parameter) || null;
    const page = await client.listHandles({ ...common, ...which, cursor: cursor ?? undefined });
    return { title, order, parameter, cursor, ...page };
  }

  const loads = [];
  if (search !== "" && search.length <= LONGEST_STACK_NAME && stack === "") {
    const inStack = { prefix: undefined, label: [buildStackLabel(search), ...labels], all_projects: true };
    loads.push(load("Heat stack", "newest first", "found", inStack, session.allProjectsClient));
  }
  if (mayBeginName(search) && (state === null || state === "pending"))
    loads.push(load("Pending", "nearest deadline first", "pending", { sort: "deadline" }));
  if (mayBeginName(search) && state !== "pending")
    loads.push(load("Settled", "last to settle first", "settled", { sort: "settled" }));
  const groups = (await Promise.all(loads)).filter(({ items, cursor }) => items.length > 0 || cursor !== null);
  return { view: query.toString(), groups };
}
