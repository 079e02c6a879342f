// npm runs this after an install in a clone, before a pack, and for an install from git.
import { existsSync } from "node:fs";

// So does the first `npx waitcond` in a clone, which must not rebuild dist/ under a running server.
if (process.env.npm_command !== "exec" || !existsSync("dist/cli/main.js")) await import("./build.js");
