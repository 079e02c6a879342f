import { printable } from "../../text/sanitize.js";

export function Labels({ labels, linkOf }: { labels: Record<string, string>; linkOf: (pair: string) => string }) {
  return (
    <>
      {Object.entries(labels)
        .map(([key, value]) => `${key}=${value}`)
        .map((pair) => (
          <a key={pair} class="chip" href={linkOf(pair)} title="Show the handles with this label">
            {printable(pair)}
          </a>
        ))}
    </>
  );
}
