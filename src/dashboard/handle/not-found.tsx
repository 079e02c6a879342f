import { printable } from "../../text/sanitize.js";
import { linkTo } from "../route.js";
import { useSession } from "../session.js";

export function NoSuchHandle({ name }: { name: string }) {
  const { project } = useSession();
  return (
    <div class="card stack empty" role="alert">
      <h1>No such handle</h1>
      <p>
        The project {project} has no handle named {printable(name)}. It may have been deleted. If one is made, it will
        appear here.
      </p>
      <a href={linkTo("/")}>Go to the handles</a>
    </div>
  );
}
