// What the rejection log is narrowed to, as the link says it.
import type { RejectionQuery } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";
import { listFieldsAtFault } from "../api-errors.js";
import { Search } from "../parts/inputs.js";
import { shortenId } from "../parts/text.js";
import { linkHere, updateQuery } from "../route.js";

const PERIODS = [
  [undefined, "Any time"],
  ["15m", "15 min"],
  ["1h", "Hour"],
  ["1d", "Day"],
  ["7d", "Week"],
] as const;

/** `handle` is a whole name, as in a link from a handle's page. `name` and `code` are beginnings, as they are typed. */
export function readFilter(query: URLSearchParams) {
  const [handle, id, name, code, since, cursor] = ["handle", "id", "name", "code", "since", "cursor"].map(
    (parameter) => query.get(parameter)?.trim() || undefined,
  );
  return { handle, id, name, code, since, cursor };
}

export type Filter = ReturnType<typeof readFilter>;

export function toRejectionQuery({ name, code, ...rest }: Filter): RejectionQuery {
  return { ...rest, handle_prefix: name, code_prefix: code?.replace(/[\s-]+/g, "_") };
}

const NAME_MESSAGE = "A handle's name has only letters, digits and . _ : -";

/** By the API's name of the parameter. */
const MESSAGES = new Map([
  ["handle", NAME_MESSAGE],
  ["handle_prefix", NAME_MESSAGE],
  ["id", "This link names a machine, but not one of a handle."],
  ["code_prefix", "A code or a cause has only letters, digits and underscores, as in invalid_json."],
  ["since", "This link's period is not a span such as 15m, or a time such as 2030-01-31T12:00:00Z."],
  ["cursor", "This link to a later page is damaged."],
]);

/** Says in plain words what is wrong with a filter that the server has refused. */
export function explainFilter(error: Error | null): string | undefined {
  return MESSAGES.get(listFieldsAtFault(error)[0] ?? "");
}

function FilterChip({ text, clears }: { text: string; clears: Record<string, null> }) {
  return (
    <a class="chip chosen" href={linkHere({ ...clears, cursor: null })} aria-label={`Remove the filter: ${text}`}>
      {text} ×
    </a>
  );
}

/** `words` are the codes and causes to suggest. */
export function FilterBar({ filter: { handle, id, name, code, since }, words }: { filter: Filter; words: string[] }) {
  const isOtherPeriod = since !== undefined && !PERIODS.some(([period]) => period === since);
  return (
    <>
      <div class="filters">
        <nav class="tabs" aria-label="Period">
          {PERIODS.map(([period, label]) => (
            <a key={label} href={linkHere({ since: period ?? null, cursor: null })} aria-current={period === since}>
              {label}
            </a>
          ))}
        </nav>
        <div class="fields">
          <Search
            label="Handle"
            value={name ?? ""}
            onSearch={(typed) => updateQuery({ name: typed, handle: null, id: null, cursor: null })}
          />
          <Search
            label="Code or cause"
            list="codes"
            value={code ?? ""}
            onSearch={(typed) => updateQuery({ code: typed, cursor: null })}
          />
          <datalist id="codes">
            {[...new Set(words)].sort().map((word) => (
              <option key={word} value={word} />
            ))}
          </datalist>
        </div>
      </div>
      {(handle !== undefined || id !== undefined || isOtherPeriod) && (
        <p class="line">
          {handle !== undefined && (
            <FilterChip text={`handle ${printable(handle)}`} clears={{ handle: null, id: null }} />
          )}
          {id !== undefined && <FilterChip text={`machine ${shortenId(id)}`} clears={{ id: null }} />}
          {isOtherPeriod && <FilterChip text={`since ${shortenId(since)}`} clears={{ since: null }} />}
        </p>
      )}
    </>
  );
}
