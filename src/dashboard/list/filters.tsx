import type { Caller, State, Summary } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";
import { submitTo, type Fields } from "../parts/form.js";
import { Search } from "../parts/search.js";
import { stateNames } from "../parts/state.js";
import { formatNumber } from "../parts/text.js";
import { updateQuery, linkHere } from "../route.js";

export interface Filter {
  readonly state: State | null;
  readonly prefix: string;
  readonly labels: string[];
  /** The name or id of a root stack in Heat. */
  readonly stack: string;
  /** The list takes in every project that the key reaches. */
  readonly isAcross: boolean;
}

const states = Object.keys(stateNames) as State[];
/** A cursor belongs to the filter that it came from. */
const FIRST_PAGES = { pending: null, settled: null, found: null };

export function readFilter(query: URLSearchParams, { subprojects }: Caller): Filter {
  const stack = query.get("stack") ?? "";
  return {
    state: states.find((state) => state === query.get("state")) ?? null,
    prefix: query.get("name") ?? "",
    labels: query.getAll("label"),
    stack,
    isAcross: !query.has("project") && (stack !== "" || subprojects),
  };
}

export const linkWithLabel = (pair: string) =>
  linkHere((query) => ({ ...FIRST_PAGES, label: [...new Set([...query.getAll("label"), pair])] }));

function addLabel(fields: Fields, form: HTMLFormElement) {
  location.assign(linkWithLabel(fields("label").replace(/\s*=\s*/, "=")));
  form.reset();
}

export function Filters({
  filter: { state: chosen, prefix, labels, stack, isAcross },
  summary: { handles },
}: {
  filter: Filter;
  summary: Summary;
}) {
  const total = Object.values(handles).reduce((sum, amount) => sum + amount);
  // The counts are one project's, and would mislead above handles from others.
  const hasCounts = total > 0 && !isAcross && stack === "";
  return (
    <div class="filters">
      <nav class="tabs" aria-label="States">
        {[null, ...states].map((state) => (
          <a key={state} href={linkHere({ ...FIRST_PAGES, state })} aria-current={state === chosen}>
            {state === null ? "All" : stateNames[state]}{" "}
            {hasCounts && <b>{formatNumber(state === null ? total : handles[state])}</b>}
          </a>
        ))}
      </nav>
      <div class="fields">
        <Search label="Name or Heat stack" value={prefix} onSearch={(name) => updateQuery({ ...FIRST_PAGES, name })} />
        <form onSubmit={submitTo(addLabel)}>
          <input
            name="label"
            aria-label="Label"
            placeholder="Label: key=value"
            title="Type key=value and press Enter"
            pattern=".*=.*"
            autocapitalize="off"
            required
          />
        </form>
      </div>
      {(labels.length > 0 || stack !== "") && (
        <p class="line whole">
          {stack !== "" && (
            <a
              class="chip chosen"
              href={linkHere({ ...FIRST_PAGES, stack: null })}
              aria-label="Remove the stack filter"
            >
              Stack {printable(stack)} ×
            </a>
          )}
          {labels.map((pair) => (
            <a
              key={pair}
              class="chip chosen"
              href={linkHere({ ...FIRST_PAGES, label: labels.filter((other) => other !== pair) })}
              aria-label={`Remove the filter ${pair}`}
            >
              {pair} ×
            </a>
          ))}
        </p>
      )}
    </div>
  );
}
