import type { Operations } from "./call.js";
import { doctorOperations } from "./doctor.js";
import { fleetOperations } from "./fleet.js";
import { handleOperations } from "./handles.js";
import { machineOperations } from "./machines.js";
import { projectOperations } from "./projects.js";
import { replacingOperations } from "./replacing.js";
import { serverOperations } from "./server.js";
import { signalOperations } from "./signals.js";
import { userdataOperations } from "./userdata.js";
import { verdictOperations } from "./verdict.js";
import { waitingOperations } from "./waiting.js";
import { webhookOperations } from "./webhooks.js";

/** There is one for each route, and the type holds that none is missing. */
export const operations: Operations = {
  ...handleOperations,
  ...userdataOperations,
  ...waitingOperations,
  ...verdictOperations,
  ...replacingOperations,
  ...signalOperations,
  ...machineOperations,
  ...fleetOperations,
  ...projectOperations,
  ...serverOperations,
  ...webhookOperations,
  ...doctorOperations,
};
