// One cloud for all of these tests, since Heat takes half a minute to start. It begins without the plug-in, has that of
// release 0.1.0 for a while, and then makes the present one its default.
import { jest } from "@jest/globals";
import { putBehindProxy, type ProxiedServer } from "../scenarios/server.js";
import { describeWith } from "../support/programs.js";
import { makeOldStacks, testAdoption, testLegacyEngine, testOptingIn } from "./adoption.js";
import { type Heat, PATIENCE_MS, startHeat } from "./heat.js";
import { testOperating } from "./operating.js";
import { testOwnTypes } from "./own-types.js";
import { testReplacing } from "./replacing.js";
import { testHeatScenarios } from "./scenarios.js";
import { testTrouble } from "./trouble.js";
import { testWaiting } from "./waiting.js";

jest.setTimeout(PATIENCE_MS);

describeWith(
  "heat-manage",
  "keystone-manage",
  "openstack",
  "cfn-signal",
  "pwsh",
  "git",
)("the plug-in on real Heat", () => {
  let heat: Heat;
  let proxied: ProxiedServer;
  const getHeat = () => heat;

  beforeAll(async () => {
    heat = await startHeat({ plugin: false });
    await makeOldStacks(heat);
    proxied = await putBehindProxy(heat.waitcond);
    await heat.restartEngine({ environment: true, options: { url: proxied.url, lost_after: "5m" } });
  }, 600_000);

  describe("as the new default of a running cloud", () => testAdoption(getHeat));
  describe("under the table of scenarios", () => testHeatScenarios(getHeat, () => proxied));
  describe("waiting", () => testWaiting(getHeat));
  describe("when servers are replaced", () => testReplacing(getHeat));
  describe("for tenants and operators", () => testOperating(getHeat));
  describe("with its own types", () => testOwnTypes(getHeat));

  describe("where it is not the default", () => {
    beforeAll(() => heat.restartEngine());
    describe("with the environment file", () => testOptingIn(getHeat));
    describe("in trouble", () => testTrouble(getHeat));
  });

  describe("without convergence", () => {
    beforeAll(() => heat.restartEngine({ environment: true, heatOptions: { convergence_engine: false } }));
    testLegacyEngine(getHeat);
  });
});
