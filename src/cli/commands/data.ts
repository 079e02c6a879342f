import type { Command } from "commander";
import { spokenId } from "../../text/wording.js";
import { clientCommand } from "../command.js";
import { CommandError } from "../failure.js";
import { isForPrograms, printAnswer, printValue, type OutputFlags } from "../output.js";

export function register(program: Command): void {
  clientCommand(program, "data <name> [id]", {
    summary: "Print the data that machines sent",
    details: "That is a JSON object by id. With an id it is that machine's data alone, bare if it is text.",
    examples: [
      "waitcond data cluster",
      "join_token=$(waitcond data cluster leader)",
      "waitcond data db db-1 --field port",
    ],
  }).asks(async ({ client }, name: string, id: string | undefined, flags: OutputFlags) => {
    if (id === undefined) {
      printAnswer({ ...flags, json: true }, await client.getData(name), () => []);
      return;
    }
    const { signal } = await client.poll(name, { id, timeout: 0 });
    if (!signal) throw new CommandError(`${name} has no result from ${spokenId(id)}.`);
    const { data } = signal;
    if (data === undefined) throw new CommandError("A read key gets no data. Use a write or admin key.");
    if (isForPrograms(flags)) printAnswer(flags, data, () => []);
    else printValue(data);
  });
}
