// Joins the command's many modules into one file, since loading them one by one takes longer than Node takes to start.
// Server code stays outside it, and is loaded only by the commands that need it.
import { rmSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { build } from "esbuild";

const JOINED = ["cli", "client", "text"];

const leaveServerCodeOut = {
  name: "leave-server-code-out",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.\// }, ({ path, resolveDir }) => {
      const parts = relative("src", join(resolveDir, path)).split(sep);
      return JOINED.includes(parts[0]) ? undefined : { path: ["..", ...parts].join("/"), external: true };
    });
  },
};

export async function bundleCli() {
  rmSync("dist/cli", { recursive: true });
  await build({
    entryPoints: ["src/cli/main.ts"],
    outfile: "dist/cli/main.js",
    bundle: true,
    platform: "node",
    target: "node20",
    format: "esm",
    packages: "external",
    plugins: [leaveServerCodeOut],
  });
}
