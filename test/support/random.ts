import { createHash } from "node:crypto";

/** Random choices that are the same for the same seed. */
export function seeded(seed: number) {
  let drawn = 0;
  const random = () => createHash("sha256").update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    random,
    chance: (odds: number) => random() < odds,
    pick: <T>(items: readonly T[]) => items[Math.floor(random() * items.length)],
  };
}
