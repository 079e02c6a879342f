// What the program must do under Pulumi's engine and under its mocks alike. The tests share one stack, in this order.
import type { Server } from "../../support/server.js";
import type { Project } from "./project.js";

interface Outcome {
  code: number;
  stdout: string;
  stderr: string;
}

export interface Stack {
  project: Project;
  configure(key: string, value: string): Promise<void> | void;
  preview(): Promise<Outcome>;
  /** `replace` names a server that is rebuilt though nothing has changed. */
  up(replace?: string): Promise<Outcome>;
  readOutputs(): Promise<object> | object;
}

export const readHandles = async (server: Server) => (await server.ok("GET", "/v1/handles")).items;

export async function readEverything(server: Server) {
  const [handle, ...others] = await readHandles(server);
  const parts = ["", "/events?limit=1000", "/signals", "/token?id=web-1", "/token?id=web-2"];
  return [others, ...(await Promise.all(parts.map((below) => server.read(handle, below))))];
}

export const findNewest = ({ project }: Stack, name: string) =>
  project.readServers().findLast((machine) => machine.name === name);

/** Runs an update that must wait for just these machines, and sends their signals once it does. */
export async function upWith(server: Server, stack: Stack, signals: Record<string, object>, replace?: string) {
  const running = stack.up(replace);
  await server.untilWaiting(running, 180_000);
  const [handle] = await readHandles(server);
  expect((await server.read(handle)).missing).toEqual(Object.keys(signals));
  for (const [name, body] of Object.entries(signals))
    expect(await server.signal(findNewest(stack, name), body)).toMatchObject({ body: { counted: true } });
  return running;
}

export const succeedWith = (data: string) => ({ status: "SUCCESS", data });

export function tellStory(server: Server, stack: Stack) {
  it("makes nothing in the first preview", async () => {
    expect(await stack.preview()).toMatchObject({ code: 0 });
    expect(await readHandles(server)).toEqual([]);
  });

  it("waits for both machines, and gives their data", async () => {
    const signals = { "web-1": succeedWith("first key"), "web-2": succeedWith("second key") };
    expect(await upWith(server, stack, signals)).toMatchObject({ code: 0 });
    expect(await stack.readOutputs()).toEqual({ hostKeys: { "web-1": "first key", "web-2": "second key" } });
  });

  it("changes nothing in a second update", async () => {
    const before = await readEverything(server);
    expect(await stack.up()).toMatchObject({ code: 0 });
    expect(await readEverything(server)).toEqual(before);
    expect(stack.project.readServers()).toHaveLength(2);
  });

  it("waits anew for a server that is replaced with the userdata it had, and for no other", async () => {
    expect(await upWith(server, stack, { "web-1": succeedWith("new key") }, "web-1")).toMatchObject({ code: 0 });
    expect(await stack.readOutputs()).toEqual({ hostKeys: { "web-1": "new key", "web-2": "second key" } });
  });

  it("changes nothing in the preview of a new image", async () => {
    const before = await readEverything(server);
    await stack.configure("image", "debian-13");
    expect(await stack.preview()).toMatchObject({ code: 0 });
    expect(await readEverything(server)).toEqual(before);
  });

  it("shuts out the machines of the old image, and says why a new one failed", async () => {
    const old = findNewest(stack, "web-1");
    const failure = { exit_code: 100, reason: "apt failed", log: "E: Unable to locate package nginz\x07\n" };
    const { code, stdout, stderr } = await upWith(server, stack, { "web-1": succeedWith("key"), "web-2": failure });
    expect(code).not.toBe(0);
    expect(stdout + stderr).toMatch(/ended as failed: .*web-2.*apt failed/);
    expect(stdout + stderr).toContain("web-2: E: Unable to locate package nginz");
    expect(stdout + stderr).toContain(server.url);
    expect(stdout + stderr).not.toContain("\x07");
    expect(await server.signal(old)).toMatchObject({ status: 401 });
  });
}
