// Whether the server refused a load because of what the link says. It can also refuse one for a reason that no other
// link would mend, as when a proxy alters the request.
import { ApiError } from "../client/index.js";
import { readRoute, splitPath } from "./route.js";

/** By the API's name of a parameter, the parts of a link that its value can come from. A colon marks a part of the path. */
const SOURCES = new Map([
  ["project", ["project"]],
  ["name", [":name"]],
  ["id", [":id", "machine"]],
  ["search", [":id", "machine", "search"]],
  ["cursor", ["cursor", "events", "pending", "settled", "found"]],
  ["prefix", ["name"]],
  ["label", ["label", "stack", "name"]],
  ["cause", ["cause"]],
  ["stage", ["stage"]],
]);

function listGivenParts(): string[] {
  const { path, query } = readRoute();
  const [, name, , id] = splitPath(path);
  return [...query.keys(), ...(name === undefined ? [] : [":name"]), ...(id === undefined ? [] : [":id"])];
}

/** The API's message begins with the name of the parameter that it refuses. */
export function isLinkAtFault(error: Error | null): boolean {
  if (!(error instanceof ApiError) || error.code !== "invalid_request") return false;
  const sources = SOURCES.get(/^\w+/.exec(error.message)?.[0] ?? "") ?? [];
  return listGivenParts().some((part) => sources.includes(part));
}
