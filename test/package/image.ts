// Follows the Dockerfile with no engine. Each stage is a folder, and its commands run there under chroot. The base of
// every stage stands in for the official Node image: the guests' Debian 12 without Python, and Node in /usr/local.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { projectPath, projectText } from "../support/files.js";
import { run, scratchFolder } from "../support/processes.js";

export interface Image {
  root: string;
  workdir: string;
  env: Record<string, string>;
  /** The rest of the line of each instruction that only describes the container, such as USER and CMD. */
  config: Record<string, string>;
}

const CONFIG = ["USER", "VOLUME", "EXPOSE", "HEALTHCHECK", "ENTRYPOINT", "CMD"];
const PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** The arguments are $1 and so on. */
export async function sh(lines: string, ...args: string[]) {
  const { code, stdout, stderr } = await run("sh", ["-ec", lines, "sh", ...args]);
  if (code !== 0) throw new Error(`${lines} ${args.join(" ")}\nexited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

export const listEnv = (env: object) => Object.entries(env).map(([name, value]) => `${name}=${value}`);

const readLines = (file: string) =>
  projectText(file)
    .replaceAll("\\\n", "")
    .split("\n")
    .filter((line) => /^[^#]/.test(line));

async function copyContext() {
  const [all, ...exceptions] = readLines(".dockerignore");
  expect([all, exceptions.filter((line) => !/^![\w./-]+$/.test(line))]).toEqual(["*", []]);
  const context = scratchFolder();
  await sh('cd "$1"; shift; cp -a --parents "$@"', projectPath(), ...exceptions.map((line) => line.slice(1)), context);
  return context;
}

async function makeBase(disk: string, node: string) {
  const root = scratchFolder();
  await sh(
    `cd "$1"
    debugfs -R "rdump / ." "$2"
    rm -rf usr/bin/python* usr/lib/python* usr/bin/curl usr/lib/modules boot dev/*
    chmod 755 . root && chmod 1777 tmp
    cp -a /dev/null /dev/urandom dev
    cp -a "$3/bin" "$3/lib" usr/local
    chroot . useradd --uid 1000 --user-group --create-home node`,
    root,
    disk,
    node,
  );
  return root;
}

/** A builder lends a step its own way to the registry. */
async function runStep({ root, workdir, env }: Image, command: string) {
  const registry = (await sh("npm config get registry")).trim();
  const certificates = "/etc/ssl/certs/ca-certificates.crt";
  const lent = { HOME: "/root", npm_config_registry: registry, NODE_EXTRA_CA_CERTS: certificates };
  const enter = `for file in /etc/resolv.conf /etc/hosts ${certificates}; do touch "$0$file"; mount -o bind,ro $file "$0$file"; done
    mount -t proc proc "$0/proc"
    exec chroot "$0" "$@"`;
  const inside = ["env", "-i", "-C", workdir, ...listEnv({ ...lent, ...env }), "sh", "-c", command];
  await sh('unshare --mount --pid --fork --kill-child sh -ec "$@"', enter, root, ...inside);
}

/** `disk` is a guest's root.img, and `node` is the folder that Node is installed in. */
export async function buildImage(disk: string, node: string): Promise<Image> {
  const [context, base] = await Promise.all([copyContext(), makeBase(disk, node)]);
  const major = /\d+/.exec(await sh('"$1/bin/node" --version', node))[0];
  const stages: Record<string, Image> = {};
  let image: Image;

  async function copy(words: string[]) {
    const stage = /^--from=(.*)/.exec(words[0])?.[1];
    const target = join(image.root, posix.resolve(image.workdir, words.at(-1)));
    for (const name of words.slice(stage ? 1 : 0, -1)) {
      const source = join(stage ? stages[stage].root : context, name);
      await sh('cp -a --no-preserve=ownership "$1" "$2"', existsSync(`${source}/.`) ? `${source}/.` : source, target);
    }
  }

  for (const line of readLines("Dockerfile")) {
    const [instruction, ...words] = line.split(" ");
    if (instruction === "FROM") {
      expect(words[0]).toBe(`node:${major}-bookworm-slim`);
      image = stages[words[2]] = { root: scratchFolder(), workdir: "/", env: { PATH }, config: {} };
      await sh('cp -a "$1/." "$2"', base, image.root);
    } else if (instruction === "WORKDIR") await sh('mkdir -p "$1"', image.root + (image.workdir = words[0]));
    else if (instruction === "COPY") await copy(words);
    else if (instruction === "RUN") await runStep(image, words.join(" "));
    else if (instruction === "ENV") Object.assign(image.env, Object.fromEntries(words.map((word) => word.split("="))));
    else if (CONFIG.includes(instruction)) image.config[instruction] = words.join(" ");
    else throw new Error(`There is no stand-in for ${instruction}.`);
  }
  return image;
}
