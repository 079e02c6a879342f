// The tabs and fields that narrow the list of handles.
import type { Summary } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";
import { handleSubmit, Search, type ReadField } from "../parts/inputs.js";
import { countAll, stateNames } from "../parts/state.js";
import { formatNumber } from "../parts/text.js";
import { linkHere, updateQuery } from "../route.js";
import { FIRST_PAGES, linkWithLabel, linkWithoutLabel, states, type Filter } from "./filter.js";

function addLabel(readField: ReadField, form: HTMLFormElement) {
  location.assign(linkWithLabel(readField("label").replace(/\s*=\s*/, "=")));
  form.reset();
}

function StateTabs({ filter, counts }: { filter: Filter; counts: Summary["handles"] }) {
  const total = countAll(counts);
  // The counts are of whole projects, and would mislead above one stack's handles.
  const hasCounts = total > 0 && filter.stack === "";
  return (
    <nav class="tabs" aria-label="States">
      {[null, ...states].map((state) => (
        <a key={state} href={linkHere({ ...FIRST_PAGES, state })} aria-current={state === filter.state}>
          {state === null ? "All" : stateNames[state]}{" "}
          {hasCounts && <b>{formatNumber(state === null ? total : counts[state])}</b>}
        </a>
      ))}
    </nav>
  );
}

export function FilterBar({ filter, counts }: { filter: Filter; counts: Summary["handles"] }) {
  const { search, labels, stack, mistakes } = filter;
  return (
    <div class="filters">
      <StateTabs filter={filter} counts={counts} />
      <div class="fields">
        <Search label="Name or Heat stack" value={search} onSearch={(name) => updateQuery({ ...FIRST_PAGES, name })} />
        <form onSubmit={handleSubmit(addLabel)}>
          <input
            name="label"
            aria-label="Label"
            placeholder="Label: key=value"
            title="Type key=value and press Enter"
            autocapitalize="off"
            spellcheck={false}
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
            <a key={pair} class="chip chosen" href={linkWithoutLabel(pair)} aria-label={`Remove the filter ${pair}`}>
              {printable(pair)} ×
            </a>
          ))}
        </p>
      )}
      {mistakes.map(({ text, href }) => (
        <p key={href} class="notice refused whole mistake" role="alert">
          {text} <a href={href}>Remove it</a>
        </p>
      ))}
    </div>
  );
}
