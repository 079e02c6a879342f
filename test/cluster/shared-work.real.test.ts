// What runs in the background on every node, with no leader.
import { describeWithPostgres, freshDatabase, queryAt } from "../support/postgres.js";
import { eventually } from "../support/processes.js";
import { startReceiver } from "../support/receiver.js";
import { spawnNodes } from "./support.js";

const HANDLES = 60;

describeWithPostgres()("three nodes with no leader", () => {
  it("time out each handle once, deliver its webhook once and delete it once", async () => {
    const url = await freshDatabase();
    const nodes = await spawnNodes(url, 3);
    const receiver = await startReceiver();
    await nodes[0].ok("PUT", "/v1/webhooks/all", { url: receiver.url });

    const names = Array.from({ length: HANDLES }, (_, index) => `stack-${index}`).sort();
    await Promise.all(names.map((name, index) => nodes[index % 3].create({ name, timeout: 1, keep: 1 })));
    await eventually(async () => {
      const left = `SELECT id FROM handles WHERE project = 'default'
                    UNION SELECT id FROM deliveries WHERE state = 'pending'`;
      return (await queryAt(url, left)).length === 0;
    });
    const { handles: counts } = await nodes[1].ok("GET", "/v1/summary");
    await Promise.all(nodes.map((node) => node.stop()));

    const logged = (event: string) => nodes.flatMap((node) => node.logged(event));
    const settled = logged("handle_settled").map(({ handle }) => handle);
    const told = receiver.requests.map(({ body }) => JSON.parse(body).data.name);
    expect([settled.sort(), told.sort()]).toEqual([names, names]);
    expect(new Set(Object.values(counts))).toEqual(new Set([0]));
    expect(logged("fault")).toEqual([]);
  });
});
