// What answers of every subject share.
import { z } from "zod";
import { states } from "../../handles/handle.js";

export const time = z.iso.datetime();
export const state = z.enum(states);
export const note = z.object({ code: z.string(), detail: z.string() });

export const deletion = z.object({ deleted: z.boolean() });
export const health = z.object({ status: z.literal("ok") });

export const problemDocument = z.object({
  type: z.string(),
  status: z.int(),
  code: z.string(),
  title: z.string(),
  detail: z.string(),
  hint: z.string(),
  cause: z.string().optional(),
  position: z.int().optional(),
  fields: z.array(z.string()).optional().describe("The body fields or parameters whose values are at fault"),
  request_id: z.string(),
});

export const page = <Item extends z.ZodType>(item: Item) =>
  z.object({ items: z.array(item), next: z.string().nullable().describe("The cursor of the next page") });

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export type Deletion = z.infer<typeof deletion>;
export type ProblemDocument = z.infer<typeof problemDocument>;
