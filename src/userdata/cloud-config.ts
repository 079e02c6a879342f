import { escapeUnit } from "../text/printable.js";

/** What YAML 1.1, which cloud-init reads, either forbids in a document or takes for a line break. */
const NEEDS_ESCAPE = /(?![\t\n])[\p{Cc}\u2028\u2029\ufeff\ufffe\uffff]/gu;

/**
 * cloud-init copies a `runcmd` entry that is a string into a root-only sh script as it stands. So the wrapper needs no
 * file of its own. A block is used where it can be, since people can read it.
 */
export function asCloudConfig(wrapper: string): string {
  const entry =
    wrapper.search(NEEDS_ESCAPE) === -1
      ? `|\n${wrapper.replace(/^(?=.)/gm, "  ")}`
      : `${JSON.stringify(wrapper).replace(NEEDS_ESCAPE, escapeUnit)}\n`;
  return `#cloud-config\nruncmd:\n- ${entry}`;
}
