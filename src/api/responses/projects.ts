// Answers about a whole project.
import { z } from "zod";
import { state, time } from "./common.js";
import { handleSummary } from "./handles.js";

export const listedHandle = handleSummary.extend({ lost: z.int().describe("Machines that are lost") });

export const summary = z.object({ now: time.describe("The server's clock"), handles: z.record(state, z.int()) });

export const projectChanges = summary.extend({
  changed: z
    .boolean()
    .describe("Whether the lists of handles or rejections may differ from what they were at the cursor"),
  next: z.string().describe("Give this as cursor, to go on"),
});

export const project = z.object({ name: z.string(), handles: summary.shape.handles });

export type Changes = z.infer<typeof projectChanges>;
export type ListedHandle = z.infer<typeof listedHandle>;
export type Project = z.infer<typeof project>;
export type Summary = z.infer<typeof summary>;
