// The API as one table. The router, the access check and the OpenAPI document are all made from it.
import { adminRoutes } from "./routes/admin.js";
import { doctorRoutes } from "./routes/doctor.js";
import { handleRoutes } from "./routes/handles.js";
import { machineRoutes } from "./routes/machines.js";
import { projectRoutes } from "./routes/projects.js";
import { signalRoutes } from "./routes/signals.js";

export { noFields, pathParameters, type Route } from "./routes/route.js";

/** The OpenAPI document and the manual list the routes under these headings. */
export const routeGroups = {
  Handles: handleRoutes,
  Signals: signalRoutes,
  Machines: machineRoutes,
  Projects: projectRoutes,
  Administration: adminRoutes,
  Server: doctorRoutes,
};

export const routes = {
  ...handleRoutes,
  ...signalRoutes,
  ...machineRoutes,
  ...projectRoutes,
  ...adminRoutes,
  ...doctorRoutes,
};

export type Routes = typeof routes;
export type OperationId = keyof Routes;
