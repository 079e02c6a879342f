// The plug-in's rule for whose results went with a replaced server, against fleets of which the truth is known.
import { projectPath } from "../support/files.js";
import { run } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { seeded } from "../support/random.js";
import { SKIP_PACKAGE_IMPORTS } from "./heat.js";

const PROGRAM = `
${SKIP_PACKAGE_IMPORTS}
import json
from waitcond_heat.attribution import Sender, plan_retirement
def senders(names):
    return [Sender(name, name, name, "", "", False, [name]) for name in names]
def plan(before, now, results, count):
    received = sum(result["status"] == "SUCCESS" for result in results)
    return plan_retirement(senders(before), senders(now), results, received, count)._asdict()
print(json.dumps([plan(**case) for case in json.load(sys.stdin)]))`;

async function plan(cases: object[]) {
  const options = { cwd: projectPath("integrations/heat"), input: JSON.stringify(cases) };
  const { stdout, stderr } = await run("/usr/bin/python3", ["-Bc", PROGRAM], options);
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

const successes = (...ids: string[]) => ids.map((id) => ({ id, status: "SUCCESS" }));

describeWith("heat-manage")("retiring results", () => {
  it("keeps what it can be sure of", async () => {
    const cases = [
      [{ before: ["a", "b"], now: ["a"], results: successes("a.novalocal", "B"), count: 2 }, [["B"], 1, 0]],
      [{ before: ["a", "b"], now: ["a"], results: successes("a", "1"), count: 2 }, [["1"], 1, 0]],
      [{ before: ["a", "b"], now: ["a"], results: successes("1", "2"), count: 2 }, [[], 1, 0]],
      [{ before: ["a", "b"], now: ["a"], results: successes("1"), count: 2 }, [[], 0, 1]],
      [{ before: ["a", "b"], now: ["a"], results: successes("1", "2", "3", "4"), count: 4 }, [[], 2, 0]],
      [{ before: ["a", "b"], now: ["a"], results: successes("1", "2", "3"), count: 3 }, [[], 0, 3]],
      [{ before: ["a", "b"], now: ["c"], results: successes("1", "2"), count: 2 }, [["1", "2"], 0, 0]],
      [{ before: ["a"], now: ["a", "b"], results: successes("1"), count: 1 }, [[], 1, 0]],
    ];
    const plans = await plan(cases.map(([given]) => given));
    expect(plans.map(({ ids, keep, doubtful }) => [ids, keep, doubtful])).toEqual(cases.map(([, want]) => want));
  });

  it("never keeps more than the servers that stayed have sent, nor forgets a result of theirs", async () => {
    const { random } = seeded(Number(process.env.SEED ?? 1));
    const below = (limit: number) => Math.floor(random() * limit);
    const fleets = Array.from({ length: 2000 }, () => {
      const before = Array.from({ length: 1 + below(5) }, (_, index) => `vm${index}`);
      const now = before.filter(() => below(2) === 0);
      const share = 1 + below(2);
      const results = before.flatMap((from) =>
        Array.from({ length: below(share + 1) }, (_, index) => ({
          from,
          id: index === 0 && below(2) === 0 ? from : `unknown-${from}-${index}`,
          status: below(6) === 0 ? "FAILURE" : "SUCCESS",
        })),
      );
      return { before, now, results, count: share === 1 ? 1 + below(before.length) : share * before.length };
    });
    for (const [index, { ids, keep }] of (await plan(fleets)).entries()) {
      const theirs = fleets[index].results.filter(({ from }) => fleets[index].now.includes(from));
      const isSafe = keep <= theirs.filter(({ status }) => status === "SUCCESS").length;
      const forgotten = theirs.filter(({ id }) => ids.includes(id));
      expect({ fleet: fleets[index], isSafe, forgotten }).toEqual({
        fleet: fleets[index],
        isSafe: true,
        forgotten: [],
      });
    }
  });
});
