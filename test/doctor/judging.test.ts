// The verdicts on facts that no test can bring about on loopback.
import { judgeAddress, judgeConnection } from "../../src/cli/doctor/judge-address.js";
import { judgeMachineWait, judgeSender } from "../../src/cli/doctor/judge-path.js";
import * as judge from "../../src/cli/doctor/judge-server.js";

const admin = { name: "admin", role: "admin" };
const MIB = 1024 * 1024;

it.each([
  ["10.0.0.5", ["10.0.0.5"], "passed"],
  ["wait.example", ["::1", "10.0.0.5"], "passed"],
  ["127.example", ["10.0.0.5"], "passed"],
  ["wait.example", ["127.0.1.1"], "warning"],
  ["wait.example", { code: "EAI_AGAIN" }, "failed"],
  ...["localhost", "a.localhost", "127.9.9.9", "::1", "::ffff:7f00:1"].map((host) => [host, [host], "failed"]),
])("the host %s with the addresses %j is %s", (host, resolved, status) => {
  expect(judgeAddress(host, resolved).status).toBe(status);
});

it("the address by which QEMU's guests know their host is left to a guest to test", () => {
  for (const code of ["ETIMEDOUT", "ENETUNREACH"])
    expect(judgeConnection(new URL("http://10.0.2.2:8040"), { code }).hint).toMatch(/expected.*QEMU.*in a guest/);
});

it("a connection that times out points to a firewall", () => {
  expect(judgeConnection(new URL("http://wait.example"), { code: "ETIMEDOUT" }).hint).toContain("firewalls");
});

it.each([
  [63 * MIB, "other", "failed"],
  [511 * MIB, "other", "warning"],
  [512 * MIB, "other", "passed"],
  [512 * MIB, "memory", "warning"],
  [512 * MIB, "network", "warning"],
])("%d free bytes on a disk of the kind %s is %s", (free_bytes, kind, status) => {
  const database = { kind: "sqlite", file: "/data/waitcond.db", disk: { free_bytes, total_bytes: 1024 * MIB, kind } };
  expect(judge.judgeDisk({ database }, admin).status).toBe(status);
});

it.each([
  [true, 20, "passed"],
  [true, 95, "warning"],
  [false, 20, "warning"],
])("PostgreSQL with fsync %s and %d of 100 connections is %s", (fsync, connections, status) => {
  const database = { kind: "postgres", version: "15", bytes: MIB, fsync, connections, max_connections: 100 };
  expect(judge.judgeDatabase({ database }, admin).status).toBe(status);
});

it("a slow write and another version are warnings", () => {
  expect(judge.judgeWrite({ write_seconds: 1.5 })).toMatchObject({
    status: "warning",
    detail: "A write committed in 1500 ms.",
  });
  expect(judge.judgeVersions("0.2.0", "0.3.0").status).toBe("warning");
});

it("a slow answer is not taken for a wrong clock", () => {
  const facts = { now: new Date(100_000).toISOString() };
  expect(judge.judgeClock(facts, 80_000, 125_000).status).toBe("passed");
  expect(judge.judgeClock(facts, 160_000, 161_000).detail).toContain("1m behind");
});

it.each([
  ["10.0.0.7", "10.0.0.7:4711", "passed"],
  ["2001:db8::7", "[2001:db8::7]:4711", "passed"],
  ["10.0.0.7", "::ffff:10.0.0.7, 10.0.0.2", "passed"],
  ["10.0.0.2", "10.0.0.7, 10.0.0.2", "warning"],
])("the source %s from the hops %s is %s", (source, forwarded_for, status) => {
  const peer = { address: "10.0.0.1", port: 1, is_trusted: true };
  expect(judgeSender({ source, forwarded_for, peer }, { address: "10.0.0.7", port: 2 }).status).toBe(status);
});

it("a wait that the server ended early has not passed", () => {
  const got = { status: 200, text: JSON.stringify({ probe: "a", query: "timeout=25" }) };
  expect(judgeMachineWait({ probeId: "a", got, seconds: 3 }, 25).status).toBe("skipped");
});
