import { printable } from "../../text/sanitize.js";
import { useHandleFeed } from "../feed.js";

export function MachinePage({ name, id }: { name: string; id: string; query: URLSearchParams }) {
  useHandleFeed(name);
  return <h1>{printable(id)}</h1>;
}
