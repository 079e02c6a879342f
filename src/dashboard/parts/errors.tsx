// What a page shows when a request has failed, or has not been answered yet.
import { ApiError, ConnectionError } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";
import { isOutage, listFieldsAtFault } from "../api-errors.js";
import { outage } from "../outage.js";
import { linkTo, readRoute, splitPath } from "../route.js";
import { useSession } from "../session.js";
import { formatLocalTime } from "./time.js";

const describe = (error: Error) =>
  printable(error instanceof ConnectionError ? `The server cannot be reached (${error.message}).` : error.message);

/** By the API's name of a parameter, the parts of a link that its value can come from. A colon marks a part of the path. */
const LINK_SOURCES = new Map([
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

/** Whether a load was refused for what the link says, and not because, say, a proxy has altered the request. */
export function isLinkAtFault(error: Error | null): boolean {
  const sources = listFieldsAtFault(error).flatMap((field) => LINK_SOURCES.get(field) ?? []);
  return listGivenParts().some((part) => sources.includes(part));
}

/** What went wrong and what to do. `about` names the action that failed. */
export function ErrorNotice({ error, about }: { error: Error | null | undefined; about?: string }) {
  if (!error) return null;
  return (
    <p class="notice failed" role="alert">
      <strong>
        {about !== undefined && `${about} failed. `}
        {describe(error)}
      </strong>{" "}
      {error instanceof ApiError && printable(error.problem.hint)}
    </p>
  );
}

/** The error of a load that has an older value on show. An outage is told once, by `OutageNotice`. */
export const LoadError = ({ error }: { error: Error | null }) => <ErrorNotice error={isOutage(error) ? null : error} />;

/** Stands in for a value that has not come. */
export function Loading({ error }: { error: Error | null }) {
  // The API's hint is for programs.
  if (isLinkAtFault(error)) return <ErrorNotice error={new Error(`This link is damaged. ${error?.message ?? ""}`)} />;
  if (error !== null && !isOutage(error)) return <ErrorNotice error={error} />;
  return <p class="empty loading">{error === null ? "Loading…" : "Waiting for the server…"}</p>;
}

/** It is fixed to the window, so it is seen wherever the page is scrolled to. */
export function OutageNotice() {
  const found = outage.use();
  if (found === undefined) return null;
  return (
    <p class="notice failed outage" role="alert">
      <strong>{describe(found.error)}</strong> What you see is out of date since {formatLocalTime(found.sinceMs)}.
      Trying again.
    </p>
  );
}

export function NoSuchHandle({ name }: { name: string }) {
  const { project } = useSession();
  return (
    <div class="card stack empty" role="alert">
      <h1>No such handle</h1>
      <p>
        The project {project} has no handle named {printable(name)}. It may have been deleted. If one is made, it will
        appear here.
      </p>
      <a href={linkTo("/")}>Go to the handles</a>
    </div>
  );
}
