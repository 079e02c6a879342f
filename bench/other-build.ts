// The other build, which --against names. Without that flag, nothing here starts or prints anything.
import { createDatabase } from "./database.js";
import { printRatio, type Bound } from "./figures.js";
import { options } from "./options.js";
import { Waitcond } from "./servers.js";

/** It has a database of its own, since its schema may differ. */
export async function startOtherBuild(postgresUrl?: string): Promise<Waitcond | undefined> {
  if (options.otherCommand === undefined) return undefined;
  return Waitcond.start(await createDatabase(postgresUrl), { command: options.otherCommand });
}

export function printAgainstOtherBuild(
  work: string,
  ours: number[],
  others: number[],
  unit: string,
  bound?: Bound,
): void {
  if (options.otherCommand === undefined) return;
  printRatio(`${work}, side by side`, ours, unit, { name: "the other build", values: others }, bound);
}
