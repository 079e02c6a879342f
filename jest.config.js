export default {
  roots: ["<rootDir>/test"],
  testMatch: ["**/*.test.ts"],
  extensionsToTreatAsEsm: [".ts"],
  // Tests are transpiled, not type-checked: `npm run typecheck` covers the source.
  transform: {
    "\\.ts$": [
      "ts-jest",
      { useESM: true, tsconfig: { module: "ESNext", target: "ES2023", isolatedModules: true, esModuleInterop: true } },
    ],
  },
  moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": "$1" },
  testTimeout: 60_000,
};
