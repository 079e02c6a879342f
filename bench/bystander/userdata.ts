// Heavy work that comes from wrapping userdata.
import { requireEqual } from "../failures.js";
import { makeFreshId } from "../load.js";
import { requireOk } from "../wire.js";
import { timeRequest, type HeavyWork } from "./work.js";

const CALLS = 2000;
const SCRIPT = "#!/bin/sh\necho configured\n";
/** Larger YAML is not parsed, so this is the dearest size. */
const CLOUD_CONFIG_BYTES = 256 * 1024;

/** With `isConnected`, the calls come over connections that are open already, as they do from a proxy. */
export const defineUserdataCalls = (isConnected: boolean): HeavyWork => ({
  title: `2,000 calls at once wrap userdata for one handle, over ${isConnected ? "open" : "new"} connections`,
  async prepare(server) {
    const { endpoint } = await server.createOne({ name: "fleet", count: CALLS, timeout: "1d" });
    const wires = isConnected ? Array.from({ length: CALLS }, () => server.connect()) : [];
    await Promise.all(wires.map((wire) => wire.ask(server.formatRequest("GET", "/healthz"))));
    const wrap = () =>
      (wires.pop() ?? server.connect()).ask(
        server.formatRequest("POST", `/v1/handles/fleet/userdata?id=${makeFreshId()}`, SCRIPT),
      );
    return {
      async run() {
        const replies = await Promise.all(Array.from({ length: CALLS }, wrap));
        return {
          async check() {
            replies.forEach(requireOk);
            const wrappers = new Set(replies.map(({ body }) => body).filter((body) => body.includes(endpoint)));
            requireEqual("The different wrappers that name the handle", wrappers.size, CALLS);
            requireEqual(
              "The bound tokens",
              await server.queryNumber("SELECT count(*) FROM tokens WHERE bound_id <> ''"),
              CALLS,
            );
          },
        };
      },
    };
  },
});

export const userdataBesideSignalListener: HeavyWork = {
  ...defineUserdataCalls(false),
  title: `${defineUserdataCalls(false).title}, with --signal-listen`,
  hasSignalListener: true,
};

/** It has many short entries, since YAML costs by the node. */
function buildCloudConfig(): string {
  let text = "#cloud-config\nwrite_files:\n";
  for (let file = 0; ; file++) {
    const entry = `  - path: /etc/app/${file}.conf\n    permissions: "0644"\n    content: "port = ${file}"\n`;
    if (text.length + entry.length > CLOUD_CONFIG_BYTES) return text;
    text += entry;
  }
}

export const cloudConfig: HeavyWork = {
  title: "a cloud-config of 256 KiB is wrapped",
  async prepare(server) {
    await server.createOne({ name: "fleet" });
    const body = buildCloudConfig();
    return {
      async run() {
        const { ms, reply } = await timeRequest(() => server.send("POST", "/v1/handles/fleet/userdata", { body }));
        return {
          timesMs: { "the wrapping": ms },
          check() {
            if (!reply.body.includes(body) || !reply.body.includes("# Wrapped by waitcond"))
              throw new Error("The answer lacks the cloud-config or its wrapper.");
          },
        };
      },
    };
  },
};
