// Jest gives each test file a sandbox, in which it loads every module anew and has its own Object and Error. What is
// imported through here is loaded by Node instead: once for each worker, and exactly as in production.
import { fileURLToPath } from "node:url";
import { constants, runInThisContext } from "node:vm";

/** Takes a package's name, or a path that is relative to this folder. */
export const importNatively = runInThisContext("(specifier) => import(specifier)", {
  filename: fileURLToPath(import.meta.url),
  importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
});
