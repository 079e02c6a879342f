// Writes the command lines that the output suggests, so that they work as pasted.
import { quoteForShell } from "./views/common.js";

/** A process runs one command, and so has one project. It is null for the key's own. */
let askedProject: string | null = null;

export function suggestInProject(project: string | undefined): void {
  askedProject = project ?? null;
}

/** `words` follow "waitcond", and are quoted already. */
export function suggest(words: string, project = askedProject): string {
  return `waitcond ${words}${project === null ? "" : ` --project ${quoteForShell(project)}`}`;
}
