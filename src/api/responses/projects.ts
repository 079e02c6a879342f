// Answers about a whole project.
import { z } from "zod";
import { state, time } from "./common.js";

export const summary = z.object({ now: time.describe("The server's clock"), handles: z.record(state, z.int()) });

export type Summary = z.infer<typeof summary>;
