// The commands about API keys: key and its subcommands, and whoami.
import type { Command } from "commander";
import { roles } from "../../auth/roles.js";
import type { Caller } from "../../client/index.js";
import { oneOf } from "../arguments.js";
import { addClientCommand, setAction } from "../command.js";
import { CommandError } from "../errors.js";
import { printAnswer, printPage } from "../output.js";
import { addPageOptions, readPages } from "../paging.js";
import { renderFacts, renderTable } from "../terminal/table.js";
import { bold, printRemark } from "../terminal/text.js";
import { formatAgo, renderDeletion } from "../views/common.js";

const describeReach = ({ project, subprojects }: Caller) => (subprojects ? `${project} and its subprojects` : project);

export function addKeyCommands(program: Command): void {
  const key = program
    .command("key")
    .summary("Manage API keys and the signing key")
    .description("Manage API keys, and the key that signs tokens. These commands need an admin key.");

  const create = addClientCommand(key, "create <name>", {
    summary: "Create an API key, and print it once",
    details:
      "The server stores only a hash, so the key cannot be shown again. It belongs to the project in --project, " +
      "or else to that of the key in use.",
    operands: { name: "a name for the key, such as that of the program that will use it" },
    examples: [
      "waitcond key create ci --role write",
      "waitcond key create grafana --role read --project prod > key",
      "waitcond key create heat --role write --project heat --subprojects",
    ],
  })
    .requiredOption(
      "--role <role>",
      "read (no tokens, data or logs), write, or admin (every project, keys and webhooks)",
      oneOf(roles),
    )
    .option("--subprojects", "let the key also use every project named PROJECT.ANYTHING");
  setAction(create, async ({ client, project }, name, flags) => {
    if (flags.field !== undefined && flags.field !== "key") {
      throw new CommandError("A key is shown only once, so --field can only be key here.");
    }
    const made = await client.createKey({ name, role: flags.role, project, subprojects: flags.subprojects });
    printAnswer(flags, made, () => {
      printRemark(
        `The ${made.role} key ${made.name}, for the project ${describeReach(made)}. It is shown only this once:`,
      );
      return [made.key];
    });
  });

  const list = addClientCommand(key, "list", {
    summary: "List API keys",
    details: "It shows each key's name, role and project, and never the key itself.",
    examples: ["waitcond key list"],
  });
  setAction(addPageOptions(list), async ({ client, nowMs }, flags) => {
    printPage(flags, await readPages(flags, (page) => client.listKeys(page)), {
      lines: (keys) =>
        renderTable(keys, {
          NAME: ({ name }) => name,
          ROLE: ({ role }) => role,
          PROJECT: describeReach,
          CREATED: ({ created_at }) => formatAgo(created_at, nowMs()),
        }),
      whenEmpty: 'No keys besides the admin key. Make one with "waitcond key create NAME --role write".',
    });
  });

  const remove = addClientCommand(key, "delete <name>", {
    summary: "Delete an API key",
    details: "Requests with that key are refused from then on.",
    operands: { name: "the key's name" },
    examples: ["waitcond key delete ci"],
  });
  setAction(remove, async ({ client }, name, flags) => {
    const answer = await client.deleteKey(name);
    printAnswer(flags, answer, () => renderDeletion(answer, `key ${name}`));
  });

  const rotate = addClientCommand(key, "rotate-signing", {
    summary: "Sign new tokens with a new signing key",
    details: "Tokens that were given out earlier stay valid until their handles are deleted. API keys do not change.",
    examples: ["waitcond key rotate-signing"],
  });
  setAction(rotate, async ({ client }, flags) => {
    const answer = await client.rotateSigningKey();
    printAnswer(flags, answer, () => [["New tokens are signed with key ", bold(String(answer.id)), "."]]);
  });
}

export function addWhoamiCommand(program: Command): void {
  const command = addClientCommand(program, "whoami", {
    summary: "Show which server and key are in use",
    details: "It prints the server's URL, and the key's name, role and project.",
    examples: ["waitcond whoami"],
  });
  setAction(command, async ({ client, url, project: asked }, flags) => {
    const caller = await client.whoami();
    const { name, role, subprojects } = caller;
    const project = asked ?? caller.project;
    printAnswer(flags, { url, name, role, project, subprojects }, () =>
      renderFacts({
        Server: url,
        Key: name,
        Role: role,
        Project: project,
        Reaches: subprojects ? describeReach(caller) : null,
      }),
    );
  });
}
