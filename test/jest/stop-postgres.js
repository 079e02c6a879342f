export { finish as default } from "../support/processes.js";
