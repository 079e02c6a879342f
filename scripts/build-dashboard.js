// Bundles the dashboard into dist/dashboard, which the server serves as it is.
import { copyFileSync, readFileSync } from "node:fs";
import { build } from "esbuild";

export async function buildDashboard() {
  // Preact is bundled, and its licence asks to go with every copy.
  const preactLicence = readFileSync("node_modules/preact/LICENSE", "utf8");

  await build({
    entryPoints: {
      app: "src/dashboard/main.tsx",
      style: "src/dashboard/styles/index.css",
      icon: "src/dashboard/icon.svg",
    },
    outdir: "dist/dashboard/assets",
    loader: { ".svg": "copy" },
    banner: { js: `/*! Includes Preact.\n\n${preactLicence}*/` },
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome123", "firefox120", "safari17.5"],
    logLevel: "warning",
  });
  copyFileSync("src/dashboard/index.html", "dist/dashboard/index.html");
}
