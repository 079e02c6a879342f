// The body of a request that names a handle's machines.
import { createHash } from "node:crypto";
import { z } from "zod";
import { APPLIED_PLANS_KEPT, type Naming } from "../handles/replacement/instances.js";
import { invalidFields } from "../problems/problem.js";
import { quote } from "../text/sanitize.js";
import { boolean, listOf, name as planId, signalId, textOr, VALUE_LIMIT_CHARACTERS } from "./values.js";

const MOST_INSTANCES = 10_000;

/** Only a digest is kept, since a group's names are read with each of its signals. */
const instance = textOr(z.number(), `1 to ${VALUE_LIMIT_CHARACTERS.toLocaleString("en")} characters`, (given) =>
  given === "" ? undefined : createHash("sha256").update(String(given)).digest("base64url").slice(0, 12),
).nullable();

const entry = z.tuple([signalId, instance]);

/** z.record is not used, since it silently drops a key named __proto__. */
const machines = z
  .unknown()
  .meta({ type: ["object", "null"], additionalProperties: { type: ["string", "null"] }, maxProperties: MOST_INSTANCES })
  .transform((given, context) => {
    function refuse(message: string) {
      context.addIssue({ code: "custom", message });
      return z.NEVER;
    }
    if (given === null) return null;
    if (typeof given !== "object" || Array.isArray(given) || Object.keys(given).length > MOST_INSTANCES)
      return refuse('must be an object of up to 10,000 ids, such as {"web-1": "i-0abc"}');
    const entries = [];
    for (const pair of Object.entries(given)) {
      const { data, error } = entry.safeParse(pair);
      const fault = error?.issues[0];
      if (data === undefined)
        return refuse(
          `has the id ${quote(pair[0].slice(0, VALUE_LIMIT_CHARACTERS))}, ${fault?.path[0] === 0 ? "which" : "whose name"} ${fault?.message ?? ""}`,
        );
      entries.push(data);
    }
    return entries;
  });

export const instances = z.strictObject({
  machines: machines
    .optional()
    .describe("For each id, a name that changes when its machine is replaced. In a plan, null if no id is known"),
  group: listOf(instance, 0, MOST_INSTANCES, "must be a list of up to 10,000 names")
    .nullish()
    .describe("The names of the machines that share the handle's own token"),
  planned: boolean.nullish().describe("No machine has changed yet, and null stands for one that is about to be made"),
  plan: planId.nullish().describe("With `planned`: this plan's id. It then counts only once it is in `applied`"),
  applied: listOf(planId, 0, APPLIED_PLANS_KEPT, `must be a list of up to ${APPLIED_PLANS_KEPT} plans' ids`)
    .nullish()
    .describe("The last plans that were applied, oldest first, with the one that is being applied"),
});

export function readInstances({ machines, group, planned, plan, applied }: z.infer<typeof instances>): Naming {
  const isPlanned = planned ?? false;
  if (group ? machines : machines === undefined)
    throw invalidFields(["machines", "group"], "Give either machines or group.");
  const names = group ?? machines?.map(([, name]) => name) ?? [null];
  if (!isPlanned && names.includes(null))
    throw invalidFields(
      [group ? "group" : "machines"],
      "A machine has no name.",
      "Null stands for a machine that is about to be made, and needs planned.",
    );
  if (!isPlanned && plan)
    throw invalidFields(["plan"], "plan needs planned.", "The plan that is being applied goes last in applied.");
  const common = { isPlanned, planId: plan ?? undefined, applied: applied ?? undefined };
  return group ? { ...common, group } : { ...common, machines: machines ?? null };
}
