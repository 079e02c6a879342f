// Bundles the dashboard into dist/dashboard, which the server serves as it is.
import { copyFileSync } from "node:fs";
import { build } from "esbuild";
import { appendLicences } from "./licences.js";

export async function buildDashboard() {
  const { metafile } = await build({
    entryPoints: {
      app: "src/dashboard/main.tsx",
      style: "src/dashboard/styles/index.css",
      icon: "src/dashboard/icon.svg",
    },
    outdir: "dist/dashboard/assets",
    loader: { ".svg": "copy" },
    metafile: true,
    bundle: true,
    minify: true,
    format: "esm",
    define: { "process.env.NODE_ENV": '"production"' },
    target: ["chrome123", "firefox121", "safari17.5"],
    logLevel: "warning",
  });
  appendLicences("dist/dashboard/assets/app.js", metafile);
  copyFileSync("src/dashboard/index.html", "dist/dashboard/index.html");
}
