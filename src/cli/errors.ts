/** The command cannot do what was asked. The message says why in one line, and is shown alone. */
export class CommandError extends Error {}

export const exitCodes = {
  succeeded: 0,
  failed: 1,
  /** Also for a mistake in the command line, so that 1 always means that a wait or a test failed. */
  couldNotAsk: 2,
  /** As timeout(1) has it. */
  timedOut: 124,
  /** As a shell reports SIGPIPE. Never 0: a wait that was cut off has not succeeded. */
  closedPipe: 141,
} as const;
