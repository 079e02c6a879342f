// Answers about a handle, its credentials and its userdata.
import { z } from "zod";
import { userdataFormats, userdataKinds } from "../../userdata/vocabulary.js";
import { answerShape } from "../settings.js";
import { note, state, time } from "./common.js";
import { dataMap, signal } from "./signals.js";

export const handleSummary = z.object({
  name: z.string(),
  id: z.string(),
  project: z.string(),
  generation: z.int(),
  state,
  reason: z.string().describe("One line for people"),
  count: z.int(),
  received: z.int().describe("Stored successes, without the stale ones"),
  stale: z.int().describe("Stored successes that no longer count, since machines have left or were replaced"),
  failures: z.int().describe("Stored failures"),
  late: z.int().describe("How many of the stored results came after the handle settled"),
  rejections: z.int().describe("Signals refused"),
  ...answerShape,
  created_at: time,
  started_at: time.nullable(),
  deadline: time.nullable(),
  settled_at: time.nullable(),
});

export const handle = handleSummary.extend({
  expect: z.array(z.string()).nullable(),
  missing: z.array(z.string()).nullable().describe("The ids of expect that have no result"),
});

export const credentials = z.object({
  token: z.string(),
  endpoint: z.string(),
  signal_url: z.string(),
  curl_cli: z.string(),
});

export const boundCredentials = credentials.extend({ id: z.string() });
export const ownedHandle = handle.extend(credentials.shape);
export const shownHandle = handle.extend(credentials.partial().shape).describe("A read key gets no credentials");
export const changedHandle = ownedHandle.extend({ changed: z.boolean() });
export const actedHandle = handle.extend({ changed: z.boolean().describe("False if there was nothing to do") });
export const handleAfterForgetting = handle.extend({ forgotten: z.boolean() });

export const checkpointedHandle = handle.extend({
  checkpoint_at: time.describe("A signal whose at is no later than this is an earlier one"),
});
export const replacement = boundCredentials.extend({
  revision: z.string(),
  replaced: z.boolean().describe("False if the id was at this revision already"),
});

export const foundToken = z.object({
  handle_id: z.string(),
  id: z.string().nullable(),
  revision: z.string().nullable(),
  token: z.string().nullable().describe("Null, like the other credentials, for an id that has no bound token"),
  endpoint: z.string().nullable(),
  signal_url: z.string().nullable(),
  curl_cli: z.string().nullable(),
});
export const handleWithInstances = handle.extend({
  replaced: z.array(z.string()).describe("The ids whose earlier machines no longer count"),
  changed: z.boolean().describe("False if the server had these names already, and for a plan"),
});

export const changePreview = z.object({
  settings: z.array(z.string()).describe("The names of the settings that would change"),
  previous_state: state,
  state: state.describe("The state just after the change, as count and received are"),
  count: z.int(),
  received: z.int(),
  forgotten: z.array(z.string()).describe("The first 100 ids whose result, output or bound token would go"),
  forgotten_count: z.int(),
});

export const awaitedHandle = handle.extend({
  signal: signal.nullable().optional().describe("With ?id=: that machine's result, or null while it has none"),
});
export const result = awaitedHandle.extend({ data: dataMap.optional().describe("Never for a read key") });

export const userdataCheck = z.object({
  kind: z.enum(userdataKinds),
  format: z.enum(userdataFormats),
  warnings: z.array(note),
});

export const wrappedUserdata = userdataCheck.extend({
  userdata: z.string(),
  bytes: z.int().describe("The size of the userdata"),
});

export type HandleSummary = z.infer<typeof handleSummary>;
export type Handle = z.infer<typeof handle>;
export type Credentials = z.infer<typeof credentials>;
export type BoundCredentials = z.infer<typeof boundCredentials>;
export type OwnedHandle = z.infer<typeof ownedHandle>;
export type ShownHandle = z.infer<typeof shownHandle>;
export type ChangedHandle = z.infer<typeof changedHandle>;
export type ChangePreview = z.infer<typeof changePreview>;
export type HandleAfterForgetting = z.infer<typeof handleAfterForgetting>;
export type AwaitedHandle = z.infer<typeof awaitedHandle>;
export type CheckpointedHandle = z.infer<typeof checkpointedHandle>;
export type Replacement = z.infer<typeof replacement>;
export type FoundToken = z.infer<typeof foundToken>;
export type HandleWithInstances = z.infer<typeof handleWithInstances>;
export type Result = z.infer<typeof result>;
export type UserdataCheck = z.output<typeof userdataCheck>;
export type WrappedUserdata = z.output<typeof wrappedUserdata>;
export type ActedHandle = z.infer<typeof actedHandle>;
