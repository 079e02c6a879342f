// Machines that beat by the real clock, while their server cannot hear them.
import { setTimeout as sleep } from "node:timers/promises";
import { spawnNodes } from "../cluster/support.js";
import { describeWithPostgres, freshDatabase } from "../support/postgres.js";
import { eventually } from "../support/processes.js";
import { spawnServer } from "../support/server.js";

const LOST_AFTER = 3;

/** Beats each second through each node in turn, until it is stopped. */
function keepBeating(nodes, handle) {
  const machine = { answered: 0, isOn: true };
  const ended = (async () => {
    for (let beat = 0; machine.isOn; beat++) {
      const answer = await nodes[beat % nodes.length].beat(handle, "id=a&stream=s", `${beat} `).catch(() => undefined);
      if (answer?.status === 200) machine.answered++;
      await sleep(1000);
    }
  })();
  return Object.assign(machine, { stop: () => ((machine.isOn = false), ended) });
}

async function survives(nodes, trouble: () => Promise<void>) {
  const handle = await nodes[0].create({ lost_after: LOST_AFTER });
  const machine = keepBeating(nodes, handle);
  await eventually(() => machine.answered >= 2);
  await trouble();
  const before = machine.answered;
  await eventually(() => machine.answered >= before + 2);
  expect(await nodes[0].read(handle)).toMatchObject({
    state: "pending",
    reason: expect.stringContaining("a is alive"),
  });
  await machine.stop();
  const ended = await nodes.at(-1).read(handle, "/wait?timeout=50");
  expect(ended).toMatchObject({ state: "timed_out", reason: expect.stringContaining("a was lost") });
  return handle;
}

const outlast = () => sleep((LOST_AFTER + 2) * 1000);

it.concurrent(
  "a server that was killed, and down for longer than lost_after, loses no machine that beats again",
  async () => {
    const server = await spawnServer();
    await survives([server], async () => {
      await server.stop("SIGKILL");
      await outlast();
      await server.launch();
    });
  },
);

it.concurrent("nor does one that was paused for that long", async () => {
  const server = await spawnServer();
  await survives([server], async () => {
    process.kill(server.pid(), "SIGSTOP");
    await outlast();
    process.kill(server.pid(), "SIGCONT");
  });
});

describeWithPostgres()("two nodes", () => {
  it("lose no machine while the one that it beats to is paused", async () => {
    const [a, b] = await spawnNodes(await freshDatabase(), 2);
    await survives([a], async () => {
      process.kill(a.pid(), "SIGSTOP");
      await outlast();
      process.kill(a.pid(), "SIGCONT");
    });
    await b.stop();
  });

  it("share a machine's beats and output, an outage of both, and another handle's data", async () => {
    const nodes = await spawnNodes(await freshDatabase(), 2);
    const [a, b] = nodes;
    const handle = await survives(nodes, async () => {
      await Promise.all(nodes.map((node) => node.stop("SIGKILL")));
      await outlast();
      await Promise.all(nodes.map((node) => node.launch()));
    });
    const { text, next } = await b.read(handle, "/machines/a/log");
    expect(text).toMatch(/^0 1 /);

    const following = a.read(handle, `/machines/a/log?after=${next}&timeout=50`);
    const reading = a.readData(await b.create({ reads: [handle.name] }), `${handle.name}?id=a&timeout=50`);
    await a.untilParked(1);
    await b.beat(handle, "id=a&stream=s", "back");
    await b.signal(handle, { id: "a", status: "SUCCESS", data: "value" });
    expect([(await following).text, (await reading).text]).toEqual(["back", "value"]);
  });
});
