/** What every wrapper is made from. All of it has been checked, but none of it has been quoted. */
export interface Wrapping {
  /** Text with LF line ends, and one at its end. */
  readonly script: string;
  readonly endpoint: string;
  readonly token: string;
  /** False when the token is bound to an id, which then need not be named. */
  readonly sendsHostName: boolean;
  /** The private CA's certificates, each as one line of base64. Empty when there is none. */
  readonly certificates: readonly string[];
  /** The name of the wrapper's folder on the machine. Another handle or token has another. */
  readonly stateKey: string;
}

/** The second line of every wrapper. */
export const WRAPPER_MARK = "# Wrapped by waitcond. Holds a secret token.";

export const STATE_FOLDER = "waitcond-userdata";
export const LOG_TAIL_BYTES = 16_000;
export const REQUEST_LIMIT_SECONDS = 20;

/** The pause before each retry is a second longer than the last, up to a bound: a little over an hour in all. */
export const TRY_LIMIT = 140;
export const PAUSE_LIMIT_SECONDS = 30;

export const START_REASON = "started";
export const DONE_REASON = "The script is done";
/** The exit code follows these two. */
export const EXIT_REASON = "The script exited with code";
export const REBOOT_REASON = "rebooting, after exit code";
