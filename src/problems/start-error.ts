/** The server cannot start, for a reason that its operator can fix. The message says how, and is shown alone. */
export class StartError extends Error {}
