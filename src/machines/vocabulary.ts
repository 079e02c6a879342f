// The fixed words about machines, which the command shares.

export const machineStates = ["missing", "booting", "lost", "succeeded", "failed"] as const;
export type MachineState = (typeof machineStates)[number];

/** What a handle's feed can carry. Every page has the handle, so to name it matters only if no other part is named. */
export const feedParts = ["handle", "events", "machines", "output"] as const;
export type FeedPart = (typeof feedParts)[number];

export const isHandleAlone = (parts: readonly FeedPart[]) => parts.every((part) => part === "handle");
