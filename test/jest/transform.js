// Strips the types from tests and source. `npm run typecheck` checks the source's types.
import { transformSync } from "esbuild";

export default {
  process: (source, sourcefile) =>
    transformSync(source, { loader: "ts", target: "es2023", sourcemap: "inline", sourcefile }),
};
