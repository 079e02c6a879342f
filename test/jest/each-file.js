// Runs before each test file.
import { createRequire } from "node:module";
import { finish } from "../support/processes.js";

// Jest loads the library anew for each test file, but its addon once, which would go on throwing the first file's SqliteError.
createRequire(import.meta.url)("better-sqlite3/build/Release/better_sqlite3.node").isInitialized = false;

afterAll(finish, 120_000);
