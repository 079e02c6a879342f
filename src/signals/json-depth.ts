import { problem } from "../problems/problem.js";
import { hint } from "./hints.js";

/** The signal's own object is the first level. */
export const DEPTH_LIMIT = 64;

export const tooDeep = problem("too_deep", `The JSON is nested more than ${DEPTH_LIMIT} levels deep.`, {
  hint: hint("Flatten the data, or send it as a string.", "data"),
});
