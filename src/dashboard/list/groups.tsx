// The groups of the list, such as pending and settled, each with its own pager.
import { useRef } from "preact/hooks";
import { Pager, SkipToPager } from "../parts/pager.js";
import { PausedNote, type useIsInUse } from "../parts/stable-list.js";
import type { Group, Listing } from "./load.js";
import { Row } from "./row.js";

type Use = ReturnType<typeof useIsInUse<HTMLDivElement>>;

const listIds = ({ groups }: Listing) => groups.map(({ title, items }) => [title, items.map(({ id }) => id)]).join();

/** Keeps every row where it is, in whichever group, and brings it up to date there. */
function updateInPlace(shown: Listing, fresh: Listing): Listing {
  const handles = new Map(fresh.groups.flatMap(({ items }) => items).map((handle) => [handle.id, handle]));
  const update = (group: Group) => ({ ...group, items: group.items.map((old) => handles.get(old.id) ?? old) });
  return { ...shown, groups: shown.groups.map(update) };
}

/** The groups are held as one, since a row that joins the first would push down all of the second. */
function useStableListing(fresh: Listing, { isInUse, isSelecting }: Use) {
  const shown = useRef(fresh);
  if (!isInUse || shown.current.view !== fresh.view) shown.current = fresh;
  else if (!isSelecting) shown.current = updateInPlace(shown.current, fresh);
  const [groups, isReordered] = [shown.current.groups, listIds(shown.current) !== listIds(fresh)];
  const hasOldRows = groups.some(({ items }, at) => items.some((row, index) => row !== fresh.groups[at]?.items[index]));
  return { groups, isBehind: isReordered || (isSelecting && hasOldRows) };
}

function Section({ group: { title, order, items, ...paging } }: { group: Group }) {
  return (
    <section class="stack" aria-label={title}>
      <h2>
        {title} <small>{order}</small>
      </h2>
      <SkipToPager {...paging} />
      <ul class="card rows">
        {items.map((handle) => (
          <Row key={handle.id} handle={handle} />
        ))}
        {items.length === 0 && <li class="empty">Nothing is left on this page.</li>}
      </ul>
      <Pager {...paging} />
    </section>
  );
}

export function Groups({ listing, use }: { listing: Listing; use: Use }) {
  const { groups, isBehind } = useStableListing(listing, use);
  return (
    <div ref={use.ref} class="groups">
      {groups.map((group) => (
        <Section key={group.title} group={group} />
      ))}
      <PausedNote isBehind={isBehind} />
    </div>
  );
}
