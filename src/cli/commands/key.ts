import type { Command } from "commander";
import { roles } from "../../auth/roles.js";
import type { Role } from "../../client/index.js";
import { oneOf } from "../arguments.js";
import { clientCommand } from "../command.js";
import { CommandError } from "../failure.js";
import { printAnswer, printPage, type OutputFlags } from "../output.js";
import { addPageOptions, readPages, type PageFlags } from "../pages.js";
import { table } from "../screen/table.js";
import { bold, remark } from "../screen/text.js";
import { ago, deletionLines } from "../views/words.js";

export function register(program: Command): void {
  const key = program.command("key").description("Manage API keys and the signing key");

  clientCommand(key, "create <name>", {
    summary: "Make an API key, which is shown this once",
    details: "It belongs to --project, or else to the project of the key in use.",
    examples: ["waitcond key create ci --role write", "waitcond key create grafana --role read --project prod > key"],
  })
    .requiredOption("--role <role>", "read, write or admin", oneOf(roles))
    .asks(async ({ client, project }, name: string, flags: OutputFlags & { role: Role }) => {
      if (flags.field !== undefined && flags.field !== "key") {
        throw new CommandError("A key is shown only once, so --field can only be key here.");
      }
      const made = await client.createKey({ name, role: flags.role, project });
      printAnswer(flags, made, () => {
        remark(`The ${made.role} key ${made.name}, for the project ${made.project}. It is shown only this once:`);
        return [made.key];
      });
    });

  const list = clientCommand(key, "list", { summary: "List API keys", examples: ["waitcond key list"] });
  addPageOptions(list).asks(async ({ client, nowMs }, flags: OutputFlags & PageFlags) => {
    printPage(flags, await readPages(flags, (page) => client.listKeys(page)), {
      lines: (keys) =>
        table(keys, {
          NAME: ({ name }) => name,
          ROLE: ({ role }) => role,
          PROJECT: ({ project }) => project,
          CREATED: ({ created_at }) => ago(created_at, nowMs()),
        }),
      whenEmpty: 'No keys besides the admin key. Make one with "waitcond key create NAME --role write".',
    });
  });

  clientCommand(key, "delete <name>", {
    summary: "Delete an API key",
    examples: ["waitcond key delete ci"],
  }).asks(async ({ client }, name: string, flags: OutputFlags) => {
    const answer = await client.deleteKey(name);
    printAnswer(flags, answer, () => deletionLines(answer, `key ${name}`));
  });

  clientCommand(key, "rotate-signing", {
    summary: "Sign new tokens with a new signing key",
    details: "Tokens that were given out stay good until their handles go. API keys are not touched.",
    examples: ["waitcond key rotate-signing"],
  }).asks(async ({ client }, flags: OutputFlags) => {
    const answer = await client.rotateSigningKey();
    printAnswer(flags, answer, () => [["New tokens are signed with key ", bold(String(answer.id)), "."]]);
  });
}
