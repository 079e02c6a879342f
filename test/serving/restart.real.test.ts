import { setTimeout as sleep } from "node:timers/promises";
import { ask } from "../support/api.js";
import { eventually } from "../support/processes.js";
import { spawnServer } from "../support/server.js";

/** Signals from 16 senders until the server goes away. */
function keepSignalling(server, handle) {
  const acknowledged: string[] = [];
  const senders = Array.from({ length: 16 }, async (_, sender) => {
    for (let number = 0; number < 5000; number++) {
      const answer = await server
        .signal(handle, { status: "SUCCESS", id: `${sender}-${number}` })
        .catch(() => undefined);
      if (answer?.status !== 200) return;
      acknowledged.push(answer.body.id);
    }
  });
  return { acknowledged, ended: Promise.all(senders) };
}

it("has every acknowledged signal, the same tokens and the missed deadline after SIGKILL", async () => {
  const server = await spawnServer();
  const handle = await server.create({ count: 100_000 });
  const { acknowledged, ended } = keepSignalling(server, handle);
  await eventually(() => acknowledged.length > 200);
  const brief = await server.create({ timeout: 2 });
  await server.stop("SIGKILL");
  await ended;
  await sleep(Date.parse(brief.deadline) - Date.now());
  await server.launch();

  expect(Object.keys(await server.read(handle, "/data"))).toEqual(expect.arrayContaining(acknowledged));
  expect(await server.read(handle)).toMatchObject({ token: handle.token, curl_cli: handle.curl_cli });
  expect((await server.signal(handle)).body.counted).toBe(true);
  expect((await server.signal(brief)).body.outcome).toBe("late");
  expect(await server.read(brief)).toMatchObject({ state: "timed_out", settled_at: brief.deadline });
});

it("answers waiters, finishes its batch and exits 0 at SIGTERM", async () => {
  const server = await spawnServer();
  const handle = await server.create({ count: 100_000 });
  const waiter = server.read(handle, "/wait?timeout=600");
  const { acknowledged, ended } = keepSignalling(server, handle);
  await eventually(() => acknowledged.length > 100);
  expect(await server.stop()).toMatchObject({ code: 0, stderr: "" });
  expect((await waiter).state).toBe("pending");
  await ended;
  await server.launch();
  expect(Object.keys(await server.read(handle, "/data")).sort()).toEqual(acknowledged.sort());
});

it("times a handle out with nobody asking", async () => {
  const server = await spawnServer();
  const handle = await server.create({ timeout: 1 });
  await eventually(() =>
    server.logged("handle_settled").some((line) => line.handle === handle.name && line.state === "timed_out"),
  );
  for (const path of ["/healthz", "/readyz"]) expect((await ask(server.url + path)).body).toEqual({ status: "ok" });
});

it("keeps old tokens good when the signing key is rotated or a secret is added, and refuses a wrong secret", async () => {
  const server = await spawnServer();
  const keyOf = ({ token }) => JSON.parse(Buffer.from(token.split(".")[0], "base64url").toString()).kid;
  const handles = [await server.create()];
  await server.ok("POST", "/v1/signing-keys");
  handles.push(await server.create());
  await server.stop();
  await server.launch({ WAITCOND_SECRET: "the right secret" });
  handles.push(await server.create());

  expect(handles.map(keyOf)).toEqual(["1", "2", "3"]);
  for (const handle of handles) {
    expect((await server.read(handle)).token).toBe(handle.token);
    expect((await server.signal(handle)).body.counted).toBe(true);
  }
  await server.stop();
  await expect(server.launch({ WAITCOND_SECRET: "another secret" })).rejects.toThrow("WAITCOND_SECRET is not the one");
  await expect(server.launch()).rejects.toThrow("WAITCOND_SECRET is not set");
});
