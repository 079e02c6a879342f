// Answers about a handle's machines, and the verdict that names those at fault.
import { z } from "zod";
import { machineStates } from "../../machines/vocabulary.js";
import { state, time } from "./common.js";
import { awaitedHandle, handle, handleSummary } from "./handles.js";
import { dataMap, event } from "./signals.js";

export const beatAnswer = z.object({
  next: z.int().describe("The offset at which the next beat's output begins"),
  every: z.number().describe("Seconds until the next beat, or 0 to stop"),
});

export const machine = z.object({
  id: z.string(),
  state: z.enum(machineStates),
  stage: z.string().nullable().describe("The stage that it is in, or ended in"),
  stages: z
    .array(z.object({ name: z.string(), at: time, seconds: z.number() }))
    .describe("Oldest first. The last runs until the result, the last contact of a lost machine, or now"),
  reason: z.string().nullable().describe("The reason of its result"),
  stale: z.boolean().describe("Its success may be one of those that no longer count, since machines have left"),
  beats: z.boolean().describe("Whether it has ever beaten. One that only signals is never lost"),
  first_seen_at: time.nullable(),
  last_seen_at: time.nullable(),
  lost_at: time.nullable(),
  seconds: z.number().nullable().describe("From its first contact to where its last stage runs"),
});

const lastLines = z.string().optional().describe("Its last lines. Never for a read key");

const foundMachine = machine.extend({
  late: z.boolean().describe("Its result came after the handle had settled"),
  by_hand: z.boolean().describe("An operator sent its result"),
  slow: z
    .object({ stage: z.string(), seconds: z.number(), usual_seconds: z.number() })
    .nullable()
    .describe("The stage in which it is or was furthest behind its peers, if it is far behind in any"),
  refusal: z
    .object({ code: z.string(), cause: z.string().nullable(), at: time })
    .nullable()
    .describe("The last of its requests that was refused in this round"),
});

export const foundMachines = z.object({
  now: time.describe("The server's clock"),
  total: z.int().describe("How many match"),
  items: z.array(foundMachine).describe("In the order of the ids, with numbers in them by their value"),
  similar: z.array(z.string()).describe("When search matches no id: up to 5 that are spelled nearly so"),
});

export const foundIds = z.object({ ids: z.array(z.string()) });

export const arrivals = z.object({
  points: z
    .array(z.object({ at: time, successes: z.int(), failures: z.int() }))
    .describe("Oldest first. Each counts the stored results that had come by then"),
});

export const machineLog = z.object({
  log_id: z.string().describe("It changes when the log begins anew, as after a reset. Then read from the start"),
  text: z.string(),
  next: z.int().describe("Give this as after, to go on"),
  dropped: z.int().describe("Bytes of output since after that are not in the text"),
  state: z.enum(machineStates).describe("The machine's. No more output is due once it has a result"),
});

export const fleet = z.object({
  handle: handleSummary,
  now: time.describe("The server's clock"),
  machines: z.record(z.enum(machineStates), z.int()),
  expected: z.int().nullable().describe("The length of expect"),
  unnamed: z.int().describe("With no expect: how many more machines the count needs than have been heard of"),
  reopens_as: state.nullable().describe("The state that reopening would give a handle that ended badly"),
  stages: z
    .array(
      z.object({
        name: z.string(),
        finished: z.int().describe("Machines that are past it"),
        current: z.int().describe("Machines with no result that are in it"),
        lost: z.int().describe("Those of current that are lost"),
        failed: z.int().describe("Machines that failed in it"),
        slow: z.int().describe("Machines that are or were far longer in it than is usual"),
        start_seconds: z.number().describe("The median time from a machine's first contact to this stage"),
        usual_seconds: z.number().nullable().describe("The median of the machines that are past it"),
        slowest_seconds: z.number().describe("Of all its machines"),
        slowest_id: z.string(),
      }),
    )
    .describe("In the order of a boot"),
  other_stages: z.boolean().describe("Whether there are more stages than are listed"),
  stragglers: z
    .array(machine.extend({ usual_seconds: z.number().nullable() }))
    .describe("The first 10 machines that are lost, or far longer in their stage than is usual"),
  straggler_count: z.int(),
  slow_count: z.int().describe("Machines in any state that are or were far longer in a stage than is usual"),
  unfinished: z
    .array(foundMachine.extend({ log: lastLines }))
    .describe("Up to 10 machines with no result: the lost, the slow, then those longest in their stage, some of each"),
  missing: z.array(foundMachine).describe("Up to 10 that were never heard, first those that had a request refused"),
  failures: z
    .array(
      z.object({
        cause: z.string(),
        count: z.int(),
        ids: z.array(z.string()).describe("The first 5"),
        stage: z.string().nullable().describe("Where the first of them failed"),
        endings: z
          .array(z.object({ ids: z.array(z.string()), log: z.string().describe("The last lines of the first") }))
          .optional()
          .describe("With logs=true: those 5, grouped by the last line of their output"),
      }),
    )
    .describe("Commonest first"),
  other_failures: z.int().describe("Failed machines whose cause is not listed"),
  at_fault: z.array(machine.extend({ log: lastLines })).describe("The first 5 machines that explain a bad end"),
  cursor: z.string().describe("Where the feed goes on from this moment"),
});

export const verdict = z.object({
  verdict: state.describe("Ask again, with the cursor, while it is pending"),
  reason: z.string().describe("One line for people"),
  started: z.boolean().describe("Whether this request started the clock or reopened the handle"),
  cursor: z.string(),
  url: z.string().describe("The handle's page on the dashboard"),
  handle: handle.nullable().describe("Null if it was deleted during the wait"),
  signal: awaitedHandle.shape.signal,
  data: dataMap.optional().describe("With a success, if it was asked for"),
  at_fault: fleet.shape.at_fault,
});

export const feed = z.object({
  handle: handleSummary,
  now: time.describe("The server's clock"),
  events: z.array(event),
  machines: z.array(machine).describe("Those whose state or stage has changed, as they are now"),
  removed: z.array(z.string()).describe("Ids that are no machines any more"),
  output: z.array(z.object({ id: z.string(), text: z.string(), dropped: z.int() })).describe("In the order it came"),
  next: z.string().describe("Give this as cursor, to go on"),
  more: z.boolean().describe("Whether the next request will be answered at once"),
});

export type Verdict = z.infer<typeof verdict>;
export type BeatAnswer = z.infer<typeof beatAnswer>;
export type Machine = z.infer<typeof machine>;
export type MachineLog = z.infer<typeof machineLog>;
export type Fleet = z.infer<typeof fleet>;
export type Feed = z.infer<typeof feed>;
export type FoundMachines = z.infer<typeof foundMachines>;
export type FoundIds = z.infer<typeof foundIds>;
export type Arrivals = z.infer<typeof arrivals>;
