// The fixed words about machines, which the command shares.

export const machineStates = ["missing", "booting", "lost", "succeeded", "failed"] as const;
export type MachineState = (typeof machineStates)[number];

/** What a handle's feed can carry. */
export const feedParts = ["events", "machines", "output"] as const;
export type FeedPart = (typeof feedParts)[number];
