import { ApiError, ConnectionError } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";
import { isLinkAtFault } from "../link-fault.js";
import { isOutage, outage } from "../outage.js";
import { formatLocalTime } from "./time.js";

const describe = (error: Error) =>
  printable(error instanceof ConnectionError ? `The server cannot be reached (${error.message}).` : error.message);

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
