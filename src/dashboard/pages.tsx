// Which page a link leads to.
import { useProjectFeed } from "./feed.js";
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
  }
  return <NoSuchPage />;
}
