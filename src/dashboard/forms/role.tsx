// Keeps a page from a key that may not use it. The server refuses such a key's requests in any case.
import type { ComponentChildren } from "preact";
import { hasRole } from "../../auth/roles.js";
import { useProjectFeed } from "../feed.js";
import { useTitle } from "../parts/title.js";
import { linkTo } from "../route.js";
import { useSession } from "../session.js";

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

export const requireRole = (needed: NeededRole, page: ComponentChildren) => (
  <RoleCheck needed={needed}>{page}</RoleCheck>
);
