import { maskSecrets } from "./mask.js";
import { oneLine } from "./printable.js";

const QUOTE_LIMIT_CHARACTERS = 64;

/** The only way in which a sender's text gets into a detail: masked, printable and short. */
export function quote(text: string): string {
  return `"${oneLine(maskSecrets(text), QUOTE_LIMIT_CHARACTERS)}"`;
}
