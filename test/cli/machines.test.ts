import { eventually } from "../support/processes.js";
import { useServer } from "../support/server.js";
import { machineOf } from "./beat.js";
import { runHere } from "./in-process.js";

const server = useServer();
const waitcond = (...args: string[]) => runHere(args, server.env);
/** The lines of its output, with one space between columns. */
const linesOf = async (...args: string[]) => (await waitcond(...args)).stdout.replace(/ +/g, " ").split("\n");

describe("waitcond machines", () => {
  beforeAll(async () => {
    server.clock.freeze();
    const handle = await server.create({
      name: "web",
      expect: ["good", "bad", "dead", "absent"],
      count: 2,
      max_failures: 2,
    });
    const [good, bad, dead] = ["good", "bad", "dead"].map((id) => machineOf(server, handle, id));
    await Promise.all([good, bad, dead].map((machine) => machine.stage("packages")));
    server.clock.advance(20);
    await Promise.all([good, bad].map((machine) => machine.stage("app")));
    await dead.beat();
    server.clock.advance(5);
    await good.succeed();
    await bad.fail({ reason: "disk full" });
    server.clock.advance(95);
    await eventually(async () => (await server.read(handle, "/fleet")).machines.lost === 1);
  });

  it("shows the machines with trouble first, the stages' times, the stragglers and the failures", async () => {
    const lines = await linesOf("machines", "web");
    expect(lines.slice(2)).toEqual([
      "4 machines: 1 failed, 1 lost, 1 missing, 1 succeeded",
      "ID STATE STAGE IN STAGE IN ALL LAST HEARD",
      "bad failed app 5s 25s 1m35s ago",
      "dead lost packages 20s 20s 1m40s ago",
      "absent missing - - - never",
      "good succeeded app 5s 25s 1m35s ago",
      "",
      "STAGE PAST IN IT FAILED USUAL SLOWEST",
      expect.stringMatching(/^packages 2 1 - 20s 20s \(\w+\)$/),
      expect.stringMatching(/^app 1 - 1 5s 5s \(\w+\)$/),
      "",
      "STRAGGLER STATE STAGE IN STAGE USUAL",
      "dead lost packages 20s 20s",
      "",
      "1 failed: disk full",
      " bad",
      "",
    ]);
  });

  it("shows one machine's own stages", async () => {
    const text = (await linesOf("machines", "web", "--id", "BAD")).join("\n");
    expect(text).toMatch(/^bad failed: disk full\n[^]*\npackages .* 20s 20s █{10}\napp .* 5s 5s █{3}\n$/);
    expect((await waitcond("machines", "web", "--id", "typo")).code).toBe(2);
  });

  it("gives programs the list and the fleet", async () => {
    expect((await waitcond("machines", "web", "--state", "lost,failed", "--field", "id")).stdout).toBe("bad\ndead\n");
    expect(JSON.parse((await waitcond("machines", "web", "--state", "lost", "--json")).stdout)).toMatchObject({
      items: [{ id: "dead" }],
      next: null,
      fleet: { straggler_count: 1 },
    });
  });

  it("keeps a large fleet to a screenful, in which a crowd in one state hides no other", async () => {
    const ids = Array.from({ length: 500 }, (_, number) => `m${number}`);
    const handle = await server.create({ expect: ids, count: 400, max_failures: 100 });
    await Promise.all(ids.slice(0, 30).map((id) => machineOf(server, handle, id).fail({ reason: "no disk" })));
    await machineOf(server, handle, "m499").stage("packages");
    const lines = await linesOf("machines", handle.name);
    expect(lines.filter((line) => /^m\d+ /.test(line))).toHaveLength(20);
    expect(lines).toContainEqual(expect.stringMatching(/^m499 booting packages/));
    expect(lines).toContain(`For the rest: waitcond machines ${handle.name} --all`);
    expect(lines).toContain("30 failed: no disk");
    expect((await linesOf("machines", handle.name, "--all")).filter((line) => /^m\d+ /.test(line))).toHaveLength(500);
  });

  it("says so when there are none", async () => {
    const { name } = await server.create();
    expect(await waitcond("machines", name)).toMatchObject({
      code: 0,
      stderr: `${name} has not heard from any machine.\n`,
    });
  });
});

it("create and update take --lost-after and --reads, and show has them", async () => {
  await waitcond("create", "workers", "--lost-after", "2m", "--reads", "leader,db", "--reads", "cache");
  const lines = await linesOf("show", "workers");
  expect(lines).toContain(" Lost after 2m");
  expect(
    lines
      .find((line) => line.startsWith(" Reads"))
      .slice(7)
      .split(", ")
      .sort(),
  ).toEqual(["cache", "db", "leader"]);
  await waitcond("update", "workers", "--no-lost-after", "--no-reads");
  expect(await server.read({ name: "workers" })).toMatchObject({ lost_after: null, reads: null });
});

it("the timeline tells of a read and of a lost machine", async () => {
  await server.signal(await server.create({ name: "leader" }), { id: "l1", data: { join: "secret" } });
  const handle = await server.create({ reads: ["leader"], lost_after: 30 });
  const bound = await server.ok("PUT", `/v1/handles/${handle.name}/tokens/w1`);
  await server.readData(bound, "leader?id=l1&field=join");
  const worker = machineOf(server, handle, "w1");
  await worker.stage("joining");
  await worker.beat();
  server.clock.advance(40);
  const { code, stdout } = await waitcond("wait", handle.name);
  expect(code).toBe(124);
  expect(stdout).toContain("w1 read the field join of l1 in leader\n");
  expect(stdout).toMatch(/LOST w1, last heard at .*, in the stage joining\n/);
});

it("userdata takes each mode of --logs, and a webhook takes machine.lost", async () => {
  const wrap = async (...args: string[]) => (await waitcond("userdata", "web", "--format", "boothook", ...args)).stdout;
  expect(await wrap("--logs", "live")).toBe(await wrap());
  for (const mode of ["keep", "failure", "none"]) expect(await wrap("--logs", mode)).toContain("boothook");
  const put = await waitcond(
    "webhook",
    "put",
    "losses",
    `${server.url}/healthz`,
    "--events",
    "machine.lost",
    "--field",
    "events",
  );
  expect(JSON.parse(put.stdout)).toEqual(["machine.lost"]);
});
