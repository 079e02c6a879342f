import { credentialOperations } from "./credentials.js";
import { handleOperations } from "./handles.js";
import { keyOperations } from "./keys.js";
import { metricOperations } from "./metrics.js";
import type { Operations } from "./operation.js";
import { signalOperations } from "./signals.js";
import { userdataOperations } from "./userdata.js";
import { waitingOperations } from "./waiting.js";
import { webhookOperations } from "./webhooks.js";

/** One for each route: the type holds that none is missing. */
export const operations: Operations = {
  ...handleOperations,
  ...credentialOperations,
  ...userdataOperations,
  ...waitingOperations,
  ...signalOperations,
  ...keyOperations,
  ...webhookOperations,
  ...metricOperations,
};
