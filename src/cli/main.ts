#!/usr/bin/env node
import { Command } from "commander";
import { register as serve } from "./commands/serve.js";

const program = new Command("waitcond").description("Wait until machines report SUCCESS or FAILURE.");

serve(program);

await program.parseAsync();
