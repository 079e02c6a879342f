import { printable } from "../../text/sanitize.js";

interface Props {
  labels: Record<string, string>;
  buildLink: (pair: string) => string;
  /** Leaves out the labels that Heat's plug-in gave, for a handle that is shown by its stack and resource. */
  isBrief?: boolean;
}

export function Labels({ labels, buildLink, isBrief = false }: Props) {
  return (
    <>
      {Object.entries(labels)
        .filter(([key]) => !isBrief || !key.startsWith("heat_"))
        .map(([key, value]) => `${key}=${value}`)
        .map((pair) => (
          <a key={pair} class="chip" href={buildLink(pair)} title="Show the handles with this label">
            {printable(pair)}
          </a>
        ))}
    </>
  );
}
