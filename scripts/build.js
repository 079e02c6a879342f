// Builds dist/ from nothing, so that a removed source file leaves no output behind.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { bundleCli } from "./bundle-cli.js";
import { buildDashboard } from "./build-dashboard.js";
import { buildDocs } from "./build-docs.js";

const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, [tsc], { stdio: "inherit" });
await bundleCli();
chmodSync("dist/cli/main.js", 0o755);
buildDocs();
await buildDashboard();
