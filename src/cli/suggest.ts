// Writes the command lines that the output suggests, so that they work as pasted.
import { shellQuote } from "../text/sanitize.js";
import { dim } from "./terminal/text.js";

/** A process runs one command, and so has one project. It is null for the key's own. */
let askedProject: string | null = null;

export function suggestInProject(project: string | undefined): void {
  askedProject = project ?? null;
}

/** Quotes an id for a command line that is suggested, if it needs that. */
export const quoteForShell = (word: string) => (/^[\w.:/-]+$/.test(word) ? word : shellQuote(word));

/** `words` follow "waitcond", and are quoted already. */
export function suggest(words: string, project = askedProject): string {
  return `waitcond ${words}${project === null ? "" : ` --project ${quoteForShell(project)}`}`;
}

/** Gives the line that follows something that was cut short. */
export const suggestRest = (words: string) => dim(`For the rest: ${suggest(words)}`);
