// Which page a link leads to, and which role it needs.
import type { ComponentChildren } from "preact";
import { hasRole } from "../auth/roles.js";
import { KeysPage } from "./admin/keys.js";
import { WebhooksPage } from "./admin/webhook-list.js";
import { WebhookPage } from "./admin/webhook-page.js";
import { useProjectFeed } from "./feed.js";
import { HandlePage } from "./handle/page.js";
import { ListPage } from "./list/page.js";
import { MachinePage } from "./machine/page.js";
import { useTitle } from "./navigation.js";
import { RejectionsPage } from "./rejections/page.js";
import { linkTo, splitPath, type Route } from "./route.js";
import { useSession } from "./session.js";
import { NewHandlePage } from "./settings/new-handle.js";
import { SettingsPage } from "./settings/page.js";
import { UserdataPage } from "./userdata/page.js";

type NeededRole = "write" | "admin";

function NotForThisKey({ needed }: { needed: NeededRole }) {
  const { caller } = useSession();
  useProjectFeed();
  useTitle("Not for this key");
  return (
    <div class="empty stack">
      <h1>Not for this key</h1>
      <p>
        This page needs {needed === "admin" ? "an admin key" : "a write or admin key"}, and yours is a {caller.role}{" "}
        key. <a href={linkTo("/")}>Go to the handles.</a>
      </p>
    </div>
  );
}

function RoleCheck({ needed, children }: { needed: NeededRole; children: ComponentChildren }) {
  return hasRole(useSession().caller, needed) ? <>{children}</> : <NotForThisKey needed={needed} />;
}

/** The server refuses such a key's requests in any case, so this only spares the user a page of errors. */
const requireRole = (needed: NeededRole, page: ComponentChildren) => <RoleCheck needed={needed}>{page}</RoleCheck>;

function NoSuchPage() {
  useProjectFeed();
  useTitle("No such page");
  return (
    <p class="empty">
      There is no such page. <a href={linkTo("/")}>Go to the handles.</a>
    </p>
  );
}

export function Page({ path, query }: Route) {
  const [section, name, part, ...rest] = splitPath(path);
  if (section === undefined) return <ListPage query={query} />;
  if (section === "rejections" && name === undefined) return <RejectionsPage query={query} />;
  if (section === "handles" && name !== undefined) {
    const id = part === "machines" ? rest.join("/") : part === undefined ? query.get("machine") : null;
    if (id) return <MachinePage key={`${name} ${id}`} name={name} id={id} query={query} />;
    if (part === undefined) return <HandlePage key={name} name={name} query={query} />;
    if (part === "settings" && rest.length === 0) return requireRole("write", <SettingsPage key={name} name={name} />);
    if (part === "userdata" && rest.length === 0) return requireRole("write", <UserdataPage key={name} name={name} />);
  }
  if (section === "new" && name === undefined) return requireRole("write", <NewHandlePage />);
  if (section === "keys" && name === undefined) return requireRole("admin", <KeysPage query={query} />);
  if (section === "webhooks" && part === undefined) {
    return requireRole(
      "admin",
      name === undefined ? <WebhooksPage /> : <WebhookPage key={name} name={name} query={query} />,
    );
  }
  return <NoSuchPage />;
}
