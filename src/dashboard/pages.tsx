// Which page a link leads to.
import { KeysPage } from "./admin/keys.js";
import { WebhookPage } from "./admin/webhook.js";
import { WebhooksPage } from "./admin/webhooks.js";
import { useProjectFeed } from "./feed.js";
import { NewHandlePage } from "./forms/new-handle.js";
import { requireRole } from "./forms/role.js";
import { SettingsPage } from "./forms/settings-page.js";
import { UserdataPage } from "./forms/userdata/page.js";
import { HandlePage } from "./handle/page.js";
import { ListPage } from "./list/page.js";
import { MachinePage } from "./machine/page.js";
import { useTitle } from "./parts/title.js";
import { RejectionsPage } from "./rejections/page.js";
import { linkTo, splitPath, type Route } from "./route.js";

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
