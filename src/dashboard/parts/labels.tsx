import { printable } from "../../text/sanitize.js";

export function Labels({ labels, buildLink }: { labels: Record<string, string>; buildLink: (pair: string) => string }) {
  return (
    <>
      {Object.entries(labels)
        .map(([key, value]) => `${key}=${value}`)
        .map((pair) => (
          <a key={pair} class="chip" href={buildLink(pair)} title="Show the handles with this label">
            {printable(pair)}
          </a>
        ))}
    </>
  );
}
