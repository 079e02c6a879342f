// The thread that reads and wraps userdata.
import { constants, getPriority, setPriority } from "node:os";
import { parentPort } from "node:worker_threads";
import { answerCalls } from "../../threads/rpc.js";
import { prepareUserdata, type Recipient, type UserdataOptions } from "../../userdata/wrap.js";

export interface UserdataRequest {
  readonly body: Uint8Array;
  readonly options: UserdataOptions;
  /** Without one, the body is only checked. */
  readonly recipient?: Recipient;
}

if (parentPort !== null) {
  // Signals get the processor first. Only Linux gives each thread a priority of its own.
  if (process.platform === "linux") setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  answerCalls(parentPort, async ({ body, options, recipient }: UserdataRequest) => {
    const wrap = await prepareUserdata(Buffer.from(body.buffer, body.byteOffset, body.length), options);
    return recipient && wrap(recipient);
  });
}
