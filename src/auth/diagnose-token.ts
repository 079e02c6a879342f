// Explains why a token was refused, in fixed words: what a sender without a good token sent is never repeated.
import { problem, type Refusal } from "../problems/problem.js";

const SIGNATURE_CHARACTERS = 43;
const PLACEHOLDER = /^(\$|%\w+%$|\{\{|<.*>$|(?=\w+$)\w*token|(none|null|undefined)$)/i;

const invalid = (cause: string, detail: string, hint?: string) =>
  problem("token_invalid", detail, hint === undefined ? { cause } : { cause, hint });

/** `token` is undefined when the request had no place for one, and empty when that place was blank. */
export function diagnoseToken(token: string | undefined, isApiKey: boolean): Refusal {
  if (token === undefined) return problem("token_missing", "The request has no token, in a header or in its URL.");
  if (token === "") {
    const hint = "The variable that should hold it is not set here. Check its name, and that the template fills it in.";
    return problem("token_missing", "The token is empty.", { cause: "empty", hint });
  }
  if (isApiKey) {
    const hint = "Machines signal with the handle's token. Keep API keys off them.";
    return invalid("api_key", "An API key was sent in place of the token.", hint);
  }
  if (PLACEHOLDER.test(token)) {
    const hint = token.startsWith("%")
      ? "Only cmd.exe expands a name between percent signs, and only if that variable is set."
      : "Check that the template replaces it, and that it does not stand in single quotes.";
    return invalid("placeholder", "The token is a placeholder or an unexpanded variable.", hint);
  }
  if (/^["']|["']$/.test(token)) {
    const hint = "Quotes inside a shell variable are sent as they are. Leave them out.";
    return invalid("quoted", "The token has quotes around it.", hint);
  }
  if (!token.startsWith("eyJ")) return invalid("not_a_token", "The token is not one that waitcond makes.");
  if ((token.split(".")[2] ?? "").length < SIGNATURE_CHARACTERS) {
    return invalid("cut_short", "The token is cut short.", "Check for a line break in it, or a limit on its length.");
  }
  return invalid("bad_signature", "The token was altered, or was signed by another server.");
}
