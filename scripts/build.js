// Builds dist/ from nothing, so that a removed source file leaves no output behind. With --if-stale, as before
// tests, it does nothing when dist/ is newer than all that it is made from.
import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { bundleCli } from "./bundle-cli.js";
import { buildDashboard } from "./build-dashboard.js";
import { buildDocs } from "./build-docs.js";
import { buildGuest } from "./build-guest.js";

const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");

const modifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const listTree = (folder) => [folder, ...readdirSync(folder, { recursive: true }).map((name) => join(folder, name))];

function isStale() {
  // This file is the last that a build writes.
  const builtMs = modifiedMs("dist/dashboard/index.html");
  const inputs = [
    ...["src", "guest", "scripts"].flatMap(listTree),
    "docs/refusals.md",
    "package-lock.json",
    "tsconfig.json",
  ];
  return inputs.some((path) => modifiedMs(path) >= builtMs);
}

if (process.argv.includes("--if-stale") && !isStale()) process.exit();

rmSync("dist", { recursive: true, force: true });
// `npm run typecheck` checks the types.
execFileSync(process.execPath, [tsc, "--noCheck"], { stdio: "inherit" });
await bundleCli();
chmodSync("dist/cli/main.js", 0o755);
buildGuest();
buildDocs();
await buildDashboard();
