import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

/** What each folder of src may import. Imports run one way, so this table has no cycle. */
const pure = ["text", "problems", "signals", "handles", "userdata"];
const mayImport = {
  text: [],
  problems: ["text"],
  signals: ["text", "problems"],
  handles: ["text", "problems", "signals"],
  userdata: ["text", "problems"],
  auth: pure,
  api: [...pure, "auth"],
  config: ["text", "problems"],
  store: [...pure, "auth"],
  service: [...pure, "auth", "api", "store"],
  http: [...pure, "auth", "api", "service"],
  server: [...pure, "auth", "api", "config", "store", "service", "http"],
  client: ["api"],
  dashboard: ["text", "api", "client"],
  cli: ["text", "problems", "api", "client", "config", "server"],
};

const edges = ["express", "better-sqlite3", "pg", "pino", "node:fs", "node:fs/promises", "node:http", "node:net"];

const layers = Object.entries(mayImport).map(([folder, allowed]) => {
  const forbidden = Object.keys(mayImport).filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    { regex: `^(\\.\\./)+(${forbidden.join("|")})/`, message: `src/${folder} may import: ${allowed.join(", ")}.` },
  ];
  const paths = pure.includes(folder) ? edges.map((name) => ({ name, message: `src/${folder} is pure.` })) : [];
  return { files: [`src/${folder}/**`], rules: { "no-restricted-imports": ["error", { patterns, paths }] } };
});

export default defineConfig(
  { ignores: ["**/dist", "coverage"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error" } },
  {
    files: ["src/**/*.{ts,tsx}", "bench/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: ["test/**/*.ts"],
    extends: [typescript.configs.recommended],
    languageOptions: { globals: globals.jest },
  },
  layers,
);
