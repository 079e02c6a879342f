// The thread that reads and wraps userdata.
import { parentPort } from "node:worker_threads";
import { answerCalls } from "../../threads/calls.js";
import { prepareUserdata, type Recipient, type UserdataOptions } from "../../userdata/wrap.js";

export interface UserdataRequest {
  readonly body: Uint8Array;
  readonly options: UserdataOptions;
  /** Without one, the body is only checked. */
  readonly recipient?: Recipient;
}

if (parentPort !== null) {
  answerCalls(parentPort, async ({ body, options, recipient }: UserdataRequest) => {
    const wrap = await prepareUserdata(Buffer.from(body.buffer, body.byteOffset, body.length), options);
    return recipient && wrap(recipient);
  });
}
