import { readBeat } from "../../src/machines/calls.js";
import { createMachine, enterStage } from "../../src/machines/machine.js";
import { readStream } from "../../src/machines/output.js";
import { maskSecrets } from "../../src/text/sanitize.js";
import { seeded } from "../support/random.js";

const TOKEN = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJoYW5kbGUifQ.c2lnbmF0dXJlLW9mLWl0";

/** Sends the bytes in beats that end at these cuts, each through JSON as it is stored. */
function receive(bytes: Buffer, cuts: number[]) {
  let [stream, whole] = [{ name: "s", next: 0 }, ""];
  for (const end of [...cuts, bytes.length]) {
    const taken = readStream(stream, readBeat(`offset=${stream.next}`, bytes.subarray(stream.next, end), TOKEN).beat);
    [stream, whole] = [JSON.parse(JSON.stringify(taken.stream)), whole + taken.text];
  }
  return whole;
}

it("masks a token wherever two beats split it, with an empty one between", () => {
  const bytes = Buffer.from(`+ T=${TOKEN}\nthe end`);
  for (let cut = 0; cut < bytes.length; cut++)
    expect(receive(bytes, [cut, cut])).toMatch(/^\+ T=(e|ey|eyJ|eyJh|eyJhb|eyJhbG|eyJhbGc)?\[token\]\nthe end$/);
});

it("masks an API key that comes a byte at a time, from its twelfth character on", () => {
  const bytes = Buffer.from(`key wck_${"0123456789abcdef".repeat(3)} used`);
  expect(receive(bytes, [...bytes.keys()])).toBe("key wck_0123456[key] used");
});

it("gives the same text however it is cut, broken characters too", () => {
  const { pick, chance } = seeded(1);
  const parts = ["a", "e", "ey", "eyJ", "wck", " ", "\n", "é", "€", "😀", "\ufeff", "\0"].map((text) =>
    Buffer.from(text),
  );
  for (let round = 0; round < 500; round++) {
    const chosen = Array.from({ length: 12 }, () => (chance(0.1) ? pick(parts).subarray(0, -1) : pick(parts)));
    const bytes = Buffer.concat([...chosen, Buffer.from(".")]);
    const cuts = [...bytes.keys()].filter(() => chance(0.4));
    expect(receive(bytes, cuts)).toBe(maskSecrets(bytes.toString()));
  }
});

it("keeps a machine's longest stages and its last, when it has too many", () => {
  let machine = enterStage(createMachine(1, "a", 0), "packages", 0);
  for (let percent = 1; percent <= 100; percent++) machine = enterStage(machine, `${percent}%`, 60_000 + percent);
  expect(machine.stages).toHaveLength(32);
  expect([machine.stages[0], machine.stages.at(-1)]).toEqual([
    ["packages", 0, 60_001],
    ["100%", 60_100],
  ]);
});
