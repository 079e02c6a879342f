// The Dockerfile's image, run with docker-compose.yml's settings in namespaces of its own. It needs the npm registry.
import { existsSync, readFileSync } from "node:fs";
import { jest } from "@jest/globals";
import { codeBlocks } from "../support/files.js";
import { eventually, run, scratchFolder, start } from "../support/processes.js";
import { describeUnlessMissing, findProgram } from "../support/programs.js";
import { ltsNode, toolPath } from "../support/tools.js";
import { buildImage, listEnv, sh, type Image } from "./image.js";

const LIMIT_MS = 30 * 60_000;
jest.setTimeout(LIMIT_MS);

const disk = toolPath("guest-bookworm/root.img");
const manual = codeBlocks("docs/docker.md");

describeUnlessMissing([
  ...(process.getuid() === 0 ? [] : ["root"]),
  ...(findProgram("docker-compose") ? [] : ["docker-compose"]),
  ...[disk, ltsNode].filter((path) => !existsSync(path)),
])("the image, as compose's one node,", () => {
  let image: Image;
  beforeAll(async () => (image = await buildImage(disk, ltsNode)), LIMIT_MS);

  /** A new volume begins as a copy of the image's folder, with its owner. */
  async function makeVolume() {
    const volume = scratchFolder();
    await sh('cp -a "$1/." "$2"', image.root + image.config.VOLUME, volume);
    return volume;
  }

  async function up(volume: string, settings = {}) {
    const config = ["--env-file", "/dev/null", "config", "--format", "json"];
    const service = JSON.parse((await run("docker-compose", config, { env: settings })).stdout).services.waitcond;
    expect(service).toMatchObject({ read_only: true, cap_drop: ["ALL"] });
    const [uid, gid] = image.config.USER.split(":");
    const asUser = [
      ...["setpriv", `--reuid=${uid}`, `--regid=${gid}`, "--clear-groups", "--bounding-set=-all"],
      ...["env", "-i", "-C", image.workdir, ...listEnv({ HOME: "/home/node", ...image.env, ...service.environment })],
    ];
    const enter = `ip link set lo up
      mount --bind "$0" "$0"
      mount -o remount,bind,ro "$0"
      mount -t proc proc "$0/proc"
      mount -t tmpfs -o noexec tmpfs "$0${service.tmpfs[0]}"
      mount --bind "${volume}" "$0${service.volumes[0].target}"
      exec chroot "$0" "$@"`;
    const command = [image.config.ENTRYPOINT, image.config.CMD].flatMap((list) => JSON.parse(list));
    const namespaces = ["--mount", "--pid", "--net", "--fork", "--kill-child"];
    const { child, output, finished } = start("unshare", [
      ...namespaces,
      "sh",
      "-ec",
      enter,
      image.root,
      ...asUser,
      ...command,
    ]);
    const pid = await eventually(() => readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8").trim());
    const exec = (...args: string[]) =>
      run("nsenter", ["--target", pid, "--mount", "--pid", "--net", "--root", ...asUser, ...args]);

    await eventually(() => output.stdout.includes('"listening"') || child.exitCode !== null, LIMIT_MS);
    expect(output.stderr).toBe("");
    expect(await exec(...JSON.parse(image.config.HEALTHCHECK.split("CMD ")[1]))).toMatchObject({ code: 0 });

    /** Runs the lines of the manual that go into the container. */
    async function follow(block: string) {
      const lines = [...block.matchAll(/^docker compose exec waitcond (.*)/gm)].map(([, line]) => line);
      expect(lines).not.toEqual([]);
      const ended = await exec("sh", "-ec", lines.join("\n"));
      expect(ended).toMatchObject({ code: 0 });
      return ended.stdout;
    }
    const waitcond = async (line: string) => (await follow(`docker compose exec waitcond waitcond ${line}`)).trim();
    const stop = (signal: string) => (process.kill(Number(pid), signal), finished);
    return { exec, follow, waitcond, stop };
  }

  it("runs the manual's commands, stops at SIGTERM as process 1, and keeps its waits on the volume", async () => {
    const volume = await makeVolume();
    const settings = { WAITCOND_PUBLIC_URL: "http://127.0.0.1:8040" };
    const first = await up(volume, settings);
    expect((await first.exec("cat", "/proc/1/cmdline")).stdout).toContain("waitcond\0serve");
    await first.follow(manual["Run one server"].join(""));
    const url = await first.waitcond("show demo --field signal_url");
    expect(await first.stop("SIGTERM")).toMatchObject({ code: 0, stdout: expect.stringContaining('"stopping"') });

    const second = await up(volume, settings);
    await second.exec("node", "-e", `fetch("${url}", { method: "POST", body: "status=SUCCESS&id=a" })`);
    await second.stop("SIGKILL");

    const third = await up(volume, settings);
    expect(await third.waitcond("wait demo --field state")).toBe("succeeded");
    expect(await third.follow(manual["Back up and upgrade"][0])).toContain("1 handle");
    await third.stop("SIGTERM");
  });

  it("lets the commands in it use an admin key from .env", async () => {
    const container = await up(await makeVolume(), { WAITCOND_ADMIN_KEY: "the-admin-key-of-this-test" });
    expect(await container.waitcond("whoami")).toContain("admin");
    await container.stop("SIGTERM");
  });
});
