// What the boot agents' own parsers make of our answers. Of each agent, only the parser is run.
import { existsSync } from "node:fs";
import { planUserdata } from "../../src/userdata/plan.js";
import { projectPath } from "../support/files.js";
import { run } from "../support/processes.js";
import { describeUnlessMissing, describeWith } from "../support/programs.js";
import { seeded } from "../support/random.js";
import { toolPath } from "../support/tools.js";
import { cloudConfigs, mimes } from "./samples.js";
import { refusalOf, wrap } from "./wrapping.js";

const library = toolPath("cloud-init");

async function askCloudInit(parser: "load" | "split", texts: string[]) {
  const driver = projectPath("test/userdata/cloud_init_parsers.py");
  const ended = await run("/usr/bin/python3", [driver, parser], {
    input: JSON.stringify(texts),
    env: { PYTHONPATH: library },
  });
  expect(ended.code === 0 || ended.stderr).toBe(true);
  return JSON.parse(ended.stdout);
}

const CONFIG = `#cloud-config
packages: [nginx, "curl",
  git]
users:
  - default
  - name: app
    sudo: ALL=(ALL) NOPASSWD:ALL # no password
write_files:
- path: /etc/app.conf
  permissions: '0644'
  content: |
    server {
      listen 80;
    }
- content: "one
    two\\n"
bootcmd: [
  "echo a", # the first
  [tar, -xf, -]
]
runcmd:
  - [sh, -c, 'echo "a: b"']
  - [wget, http://example.test/a]
  - >-
    curl -s http://example.test/b
    | sh
`;

/** The config with one slip of the keyboard. */
function mistype(seed: number) {
  const { random, pick } = seeded(seed);
  const at = 14 + Math.floor(random() * (CONFIG.length - 14));
  const lineStart = CONFIG.lastIndexOf("\n", at) + 1;
  const typed = pick([..." \t\"'#-\n[]{}*!%|>,\\?=é\x1b", ": ", "- ", "{{ a }}", "${a}"]);
  return pick([
    CONFIG.slice(0, at) + typed + CONFIG.slice(at),
    CONFIG.slice(0, at) + CONFIG.slice(at + 1),
    CONFIG.slice(0, lineStart) + pick(["", " ", "   ", "\t"]) + CONFIG.slice(lineStart).trimStart(),
  ]);
}

describeUnlessMissing(existsSync(library) ? [] : ["cloud-init's library"])("cloud-init's parsers", () => {
  it("take no cloud-config that we refuse, and refuse under 1 in 100 that we take", async () => {
    const texts = [CONFIG, ...Array.from({ length: 3000 }, (_, seed) => mistype(seed))];
    const loaded = await askCloudInit("load", texts);
    const results = await Promise.all(
      texts.map(async (text, index) => ({
        text,
        isBroken: loaded[index] === "broken",
        isRefused: (await refusalOf(planUserdata(Buffer.from(text)))) !== undefined,
      })),
    );
    expect(results.filter(({ isBroken, isRefused }) => isRefused && !isBroken)).toEqual([]);
    const broken = results.filter(({ isBroken }) => isBroken);
    expect(broken.length).toBeGreaterThan(500);
    expect(broken.filter(({ isRefused }) => !isRefused).length).toBeLessThan(broken.length / 100);
  });

  it("find every key and entry of a cloud-config in our one document", async () => {
    const configs = [CONFIG, ...cloudConfigs];
    const theirs = await askCloudInit("load", configs);
    const wrapped = await askCloudInit("load", await Promise.all(configs.map((text) => wrap("cloud-config", text))));
    const ours = expect.stringContaining("# Wrapped by waitcond.");
    expect(wrapped).toEqual(theirs.map((keys) => ({ ...keys, bootcmd: [ours, ...(keys.bootcmd ?? [])] })));
  });

  it("find the same parts under the same names in our MIME, with what is not ASCII whole, and then ours", async () => {
    // cloud-init corrupts what is not ASCII in a part that it has unpacked, with or without us.
    const samples = mimes.filter(
      ({ parts }) => !parts.some(({ encoding, content }) => encoding === "gzip" && /[^\0-\x7f]/.test(content)),
    );
    const before = await askCloudInit(
      "split",
      samples.map(({ text }) => text),
    );
    const after = await askCloudInit("split", await Promise.all(samples.map(({ text }) => wrap("mime", text))));
    const ours = expect.objectContaining({ type: "text/cloud-boothook", name: expect.stringMatching(/^waitcond-/) });
    expect(after).toEqual(
      samples.map(({ parts }, sample) => [
        ...parts.map(({ content }, index) => ({ ...before[sample][index], content })),
        ours,
      ]),
    );
  });
});

const validator = toolPath("ignition-validate");

describeWith(validator)("Ignition's validator", () => {
  const validate = (input: string) => run(validator, ["-"], { input });

  it.each(["3.0.0", "3.1.0", "3.2.0", "3.3.0"])("accepts our config of spec %s, small or large", async (version) => {
    for (const times of [1, 3000]) {
      const units = [
        { name: "app.service", enabled: true, contents: `${"# filler\n".repeat(times)}[Install]\nWantedBy=a.target\n` },
      ];
      const wrapped = await wrap(undefined, JSON.stringify({ ignition: { version }, systemd: { units } }));
      expect(await validate(wrapped)).toEqual({ code: 0, stdout: "", stderr: "" });
      expect((await validate(wrapped.replace('"/etc/', '"etc/'))).code).toBe(1);
    }
  });
});
