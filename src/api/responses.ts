// The shapes of the API's answers. They give the OpenAPI document its schemas, and the server and client their types.
export * from "./responses/admin.js";
export {
  deletion,
  health,
  page,
  problemDocument,
  type Deletion,
  type Page,
  type ProblemDocument,
} from "./responses/common.js";
export * from "./responses/doctor.js";
export * from "./responses/handles.js";
export * from "./responses/machines.js";
export * from "./responses/projects.js";
export * from "./responses/signals.js";
