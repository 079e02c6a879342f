// What the pages that change a handle share: the handle, kept up to date, and the way back to its own page.
import type { ComponentChildren } from "preact";
import type { ShownHandle } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";
import { NOT_KEPT, useLoad } from "../cache.js";
import { useHandleFeed } from "../feed.js";
import { useTitle } from "../navigation.js";
import { LoadError, Loading } from "../parts/errors.js";
import { StateBadge } from "../parts/state.js";
import { linkToHandle } from "../route.js";
import { useSession } from "../session.js";

interface Props {
  name: string;
  title: string;
  children: (handle: ShownHandle) => ComponentChildren;
}

export function HandleFrame({ name, title, children }: Props) {
  const { client } = useSession();
  // A form must not begin with the settings of an earlier visit.
  const { data: handle, error } = useLoad(
    ["handle to change", name],
    (signal) => client.getHandle(name, { signal }),
    NOT_KEPT,
  );
  useHandleFeed(name);
  useTitle(`${title} · ${name}`);
  return (
    <>
      <div class="line">
        <h1 class="trail">
          <a href={linkToHandle(name)}>{printable(name)}</a> <span aria-hidden="true">/</span> {title}
        </h1>
        {handle !== undefined && <StateBadge state={handle.state} />}
      </div>
      {handle === undefined ? <Loading error={error} /> : <LoadError error={error} />}
      {handle !== undefined && children(handle)}
    </>
  );
}
