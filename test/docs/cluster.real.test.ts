// Runs the commands of docs/cluster.md, with local processes as the machines.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeBlocks } from "../support/files.js";
import { eventually, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startServer } from "../support/server.js";
import { bashCurl, machine, paste, until } from "../userdata/machine.js";

const [leaderScript, workerScript, create, look, looked, wait, waited, rescue, endReads, ...untested] = Object.values(
  codeBlocks("docs/cluster.md"),
).flat();

const JOIN_TOKEN = "k7qz2m.x9w4hunter2";
const WORKERS = ["worker-1", "worker-2", "worker-3"];

/** Boots the workers and then the leader, and gives them once the workers wait. `init` ends when the test says. */
async function bootCluster({ initCode = 0, joinCode = 0 } = {}) {
  const server = await startServer();
  const cwd = scratchFolder();
  async function run(commands: string) {
    const ended = await paste(server, commands, cwd);
    expect(ended).toMatchObject({ code: 0, stderr: expect.not.stringContaining("Warning") });
    return ended.stdout;
  }
  writeFileSync(join(cwd, "leader.sh"), leaderScript);
  writeFileSync(join(cwd, "worker.sh"), workerScript);
  await run(create);
  const userdata = (role: string) => readFileSync(join(cwd, `${role}.userdata`), "utf8");

  function boot(role: string, name: string) {
    const host = machine(bashCurl);
    host.stub("hostname", `echo ${name}`);
    host.stub(
      "clusterctl",
      `case $1 in
        init) ${until("go")}; exit ${initCode} ;;
        new-token) echo ${JOIN_TOKEN} ;;
        join) echo "$2 $3" >joined; echo "joining with $3"; exit ${joinCode} ;;
      esac`,
    );
    return { host, finished: host.boot(userdata(role)).finished };
  }
  const workers = WORKERS.map((name) => boot("worker", name));
  const leader = boot("leader", "leader.internal");
  const read = (name: string, below = "") => server.read({ name }, below);
  await eventually(async () => {
    const { items } = await read("workers", "/machines");
    return items.filter(({ stage }) => stage === "waiting for leader").length === 3;
  });

  return {
    server,
    run,
    read,
    finishInit() {
      writeFileSync(leader.host.path("go"), "");
      return Promise.all([leader, ...workers].map(({ finished }) => finished));
    },
    joined: () =>
      workers.map(({ host }) => existsSync(host.path("joined")) && readFileSync(host.path("joined"), "utf8")),
    /** Everything that is written down, but for the leader's data. */
    async records() {
      const answers = await Promise.all([
        ...["/signals", "/events", "/machines"].map((below) => read("workers", below)),
        ...WORKERS.map((id) => read("workers", `/machines/${id}/log`)),
        ...["/events", "/machines/leader-1/log"].map((below) => read("leader", below)),
      ]);
      return [userdata("leader"), userdata("worker"), server.log(), JSON.stringify(answers)].join("\n");
    },
  };
}

/** Compares output with the lines that the page shows, apart from times, columns' widths and the length of a mask. */
function expectShown(printed: string, shown: string) {
  const blur = (text: string) => text.replace(/(under )?(\d+[ms])+\b/g, "TIME").replace(/([ *])\1+/g, "$1");
  for (const line of shown.match(/^[^…\n].*/gm)) expect(blur(printed)).toContain(blur(line));
}

it("has no example without a test", () => {
  expect(untested).toEqual([]);
});

describeWith("bash", "curl")("a leader and three workers", () => {
  const allJoined = WORKERS.map(() => `leader.internal ${JOIN_TOKEN}\n`);

  it("boot at once and join, with the token in no userdata or log", async () => {
    const { server, run, read, finishInit, joined, records } = await bootCluster();
    expectShown(await run(look), looked);
    for (const { code, stderr } of await finishInit()) expect([code, stderr.includes(JOIN_TOKEN)]).toEqual([0, true]);
    expect(joined()).toEqual(allJoined);

    const printed = await run(wait);
    expectShown(printed, waited);
    expect(printed.match(/\+ token=\*+$/gm)).toHaveLength(3);
    expect((await read("leader", "/machines/leader-1/log")).text).toMatch(/\+ token=\*+\n/);
    expect(printed + (await records())).not.toContain("hunter2");

    await run(endReads);
    expect((await server.readData(await read("workers"), "leader?id=leader-1")).status).toBe(403);
  });

  it("keep the token out of the log of a worker that fails", async () => {
    const { read, finishInit, records } = await bootCluster({ joinCode: 3 });
    await finishInit();
    const { items } = await read("workers", "/signals");
    expect(items.map(({ log }) => log)).toEqual(WORKERS.map(() => expect.stringContaining("joining with [masked]")));
    expect(await records()).not.toContain("hunter2");
  });

  it("fail at once and say why when the leader fails", async () => {
    const { read, finishInit, joined } = await bootCluster({ initCode: 1 });
    await finishInit();
    const reason = 'waitcond-get got no data from leader (it failed) during "installing"';
    expect((await read("workers", "/signals")).items).toMatchObject(WORKERS.map(() => ({ status: "FAILURE", reason })));
    expect(await read("workers")).toMatchObject({ state: "failed", reason: expect.stringContaining("it failed") });
    expect(joined()).toEqual([false, false, false]);
  });

  it("go on when the leader times out and is rescued", async () => {
    const { server, run, read, finishInit, joined } = await bootCluster();
    // A short timeout stands for the 15 minutes, in which the workers would have gone on beating.
    await server.ok("PATCH", "/v1/handles/leader", { timeout: 5 });
    server.clock.advance(5);
    expect((await read("leader")).state).toBe("timed_out");
    expect(await read("workers")).toMatchObject({ state: "pending", failures: 0 });
    await server.ok("PATCH", "/v1/handles/leader", { timeout: "15m" });
    await run(rescue);
    await finishInit();
    await run(wait);
    expect(joined()).toEqual(allJoined);
  });
});
