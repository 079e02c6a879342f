// Joins the command's many modules into one file, since loading them one by one takes longer than Node takes to start.
// Server code stays outside it, and is loaded only by the commands that need it.
import { rmSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { build } from "esbuild";
import { VOCABULARY } from "./layers.js";
import { appendLicences } from "./licences.js";

/** The server loads these too. None of them holds state or a class, so a second copy does no harm. */
const SHARED = ["text/", "config/data-folder.js", "config/settings.js", "config/version.js", ...VOCABULARY];
const BUNDLED = ["cli/", "client/", ...SHARED];

const leaveServerCodeOut = {
  name: "leave-server-code-out",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.\// }, ({ path, resolveDir }) => {
      const file = relative("src", join(resolveDir, path)).replaceAll(sep, "/");
      return BUNDLED.some((bundled) => file.startsWith(bundled)) ? undefined : { path: `../${file}`, external: true };
    });
  },
};

/** To import these, Node would first scan commander for its exports, and load every lazy part of a built-in module. */
const requireInstead = {
  name: "require-instead",
  setup(bundler) {
    const namespace = "required";
    bundler.onResolve({ filter: /^(commander$|node:)/ }, ({ path }) => ({ path, namespace }));
    bundler.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: `module.exports = nodeRequire("${path}");`,
    }));
  },
};

export async function bundleCli() {
  rmSync("dist/cli", { recursive: true });
  const { metafile } = await build({
    entryPoints: ["src/cli/main.ts"],
    outfile: "dist/cli/main.js",
    bundle: true,
    platform: "node",
    target: "node20",
    format: "esm",
    banner: { js: 'const nodeRequire = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
    // Only the commands that read a file load this package. The other packages are small, and are bundled.
    external: ["@exodus/bytes"],
    metafile: true,
    plugins: [leaveServerCodeOut, requireInstead],
  });
  appendLicences("dist/cli/main.js", metafile);
}
