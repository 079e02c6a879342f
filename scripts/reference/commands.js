import { buildProgram } from "../../src/cli/program.js";
import { code, escapeText, renderPage, renderTable } from "./markdown.js";

const nameOf = (command) => (command.parent?.parent ? `${command.parent.name()} ${command.name()}` : command.name());
const listLeaves = (command) => (command.commands.length === 0 ? [command] : command.commands.flatMap(listLeaves));
const listOptions = (command) => command.options.filter(({ hidden }) => !hidden);

function renderOptions(command, options) {
  const rows = options.map((option) => [
    code(option.flags),
    escapeText(command.createHelp().optionDescription(option)),
  ]);
  return renderTable(["Flag", "Meaning"], rows);
}

/** Commander has no getter for the text that follows a command's help, so the help is written and cut. */
function readExamples(command) {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return /^Examples:\n((?: {2}.*\n?)+)/m.exec(help)?.[1].replace(/^ {2}/gm, "").trim();
}

function renderCommand(command, shared) {
  const usage = `waitcond ${nameOf(command)} ${command.usage().replace("[options]", "").trim()}`.trim();
  const own = listOptions(command).filter((option) => !shared.includes(option));
  const examples = readExamples(command);
  return [
    `### ${nameOf(command)}`,
    code(usage),
    escapeText(command.description()),
    nameOf(command) === "serve"
      ? "Its flags are the [settings of the server](settings.md#settings-of-the-server)."
      : renderOptions(command, own),
    examples && `\`\`\`sh\n${examples}\n\`\`\``,
  ];
}

export function renderCommands() {
  const program = buildProgram();
  const whoami = program.commands.find((command) => command.name() === "whoami");
  const shared = listOptions(whoami);
  const headings = [...new Set(program.commands.map((command) => command.helpGroup()))];
  const listUnder = (heading) =>
    program.commands.filter((command) => command.helpGroup() === heading).flatMap(listLeaves);
  const link = (command) => `[${code(nameOf(command))}](#${nameOf(command).replace(" ", "-")})`;
  return renderPage("Commands", "the definitions in src/cli", [
    "[Wait from a script](../cli.md) shows how to use these. Each command gives the same text with `--help`.",
    renderTable(
      ["To", "Commands"],
      headings.map((heading) => [heading.replace(/:$/, ""), listUnder(heading).map(link).join(", ")]),
    ),
    "## Shared flags",
    "Every command that calls the API takes these. The variable in brackets does the same as the flag.",
    renderOptions(whoami, shared),
    headings.map((heading) => [
      `## ${heading.replace(/:$/, "")}`,
      listUnder(heading).map((command) => renderCommand(command, shared)),
    ]),
  ]);
}
