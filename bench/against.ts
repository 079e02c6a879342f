// The other build, which --against names. Without that flag, nothing here starts or prints anything.
import { formatSpread, judge, ratios, type Bound } from "./figures.js";
import { options } from "./options.js";
import { createPostgres, Waitcond } from "./servers.js";

/** It has a database of its own, since its schema may differ. */
export async function startOtherBuild(postgresUrl?: string): Promise<Waitcond | undefined> {
  if (options.otherCommand === undefined) return undefined;
  return Waitcond.start({
    command: options.otherCommand,
    databaseUrl: postgresUrl && (await createPostgres(postgresUrl)),
  });
}

export function judgeAgainst(work: string, ours: number[], others: number[], unit: string, bound?: Bound): void {
  if (options.otherCommand === undefined) return;
  const measured = `${formatSpread(ours, unit)} against ${formatSpread(others, unit)}`;
  judge(`${work}, side by side`, measured, ratios(ours, others), " × the other build", bound);
}
