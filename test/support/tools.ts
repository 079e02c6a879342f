import { homedir } from "node:os";
import { join } from "node:path";

const cache = process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache");

/** Where the steps in .ci/install put what they do not install on the system. */
export const toolPath = (name: string) => join(process.env.WAITCOND_TOOLS ?? join(cache, "waitcond-tools"), name);

/** The folder of the second Node that the package is installed on. LTS_NODE names another. */
export const ltsNode = process.env.LTS_NODE ?? toolPath("node-lts");
