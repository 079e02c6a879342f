// The table of scenarios, with the installed modules. As the manual asks, `forget` names the machines that are rebuilt.
import { testScenarios } from "../scenarios/runner.js";
import { describeWith } from "../support/programs.js";
import { ansibleFor } from "./support.js";

describeWith("ansible-playbook")("the Ansible collection", () => {
  let ansible: Awaited<ReturnType<typeof ansibleFor>>;

  beforeAll(async () => {
    ansible = await ansibleFor({ env: {} });
  });

  testScenarios({
    cannotRun: {
      "lowered-count": "wait takes no count, so it goes by the handle's",
      "replaced-still-running": "handle gives no bound tokens, so a machine has the token of the one it replaces",
    },
    createStack({ direct, env }, name) {
      let built: Record<string, number> = {};
      return {
        handle: () => ({ name }),
        credentials: () => direct.read({ name }),
        async deploy({ members, count, timeout, max_failures, group }, beforeWait) {
          const ids = Object.keys(members);
          const named = { expect: ids, forget: ids.filter((id) => built[id] !== members[id]) };
          built = members;
          const settings = { name, count, timeout, max_failures, ...(!group && named) };
          expect(await ansible.runModule("handle", settings, env)).toMatchObject({ handle: { name } });
          await beforeWait?.();
          const { failed, code, msg, data } = await ansible.runModule("wait", { name }, env);
          return { verdict: failed ? code : "succeeded", message: msg, data };
        },
      };
    },
  });
});
