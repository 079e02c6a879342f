import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";
import { layersRule } from "./scripts/layers.js";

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
  {
    files: ["src/**/*.{ts,tsx}"],
    plugins: { waitcond: { rules: { layers: layersRule } } },
    rules: { "waitcond/layers": "error" },
  },
);
