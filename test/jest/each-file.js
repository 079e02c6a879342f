// Runs before each test file.
import { finish } from "../support/processes.js";

afterAll(finish, 120_000);
