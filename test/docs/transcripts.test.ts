// Pages on which each section has a block of commands, followed by exactly what they print.
import { codeBlocks } from "../support/files.js";
import { scratchFolder } from "../support/processes.js";
import { useServer } from "../support/server.js";
import { paste } from "../userdata/machine.js";

const server = useServer();

it.each(["docs/migrating.md", "docs/replacing.md"])(
  "the commands of %s print what it shows",
  async (page) => {
    const sections = Object.values(codeBlocks(page));
    expect(sections).not.toEqual([]);
    for (const [commands, stdout, ...untested] of sections) {
      expect(await paste(server, commands, scratchFolder())).toMatchObject({ code: 0, stdout });
      expect(untested).toEqual([]);
    }
  },
  120_000,
);
