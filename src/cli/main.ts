#!/usr/bin/env node
import { Command } from "commander";

const program = new Command("waitcond").description("Wait until machines report SUCCESS or FAILURE.");

await program.parseAsync();
