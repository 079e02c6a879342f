import { ApiError, ConnectionError } from "../../client/index.js";

/** What went wrong and what to do. `stale` says that older figures are still on the page. */
export function ErrorNotice({ error, stale = false }: { error: Error | undefined; stale?: boolean }) {
  if (error === undefined) return null;
  return (
    <p class="notice failed" role="alert">
      <strong>
        {error instanceof ConnectionError ? `The server cannot be reached (${error.message}).` : error.message}
      </strong>{" "}
      {error instanceof ApiError && `${error.problem.hint} `}
      {stale && "What you see is out of date. Trying again."}
    </p>
  );
}

export function Loading({ error }: { error: Error | undefined }) {
  return error === undefined ? <p class="empty loading">Loading…</p> : <ErrorNotice error={error} />;
}
