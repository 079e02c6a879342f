import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { seriesOf } from "../support/api.js";
import { postgresSettings } from "../support/database.js";
import { projectPath, projectText } from "../support/files.js";
import { describeWithPostgres, startPostgres } from "../support/postgres.js";
import { run, scratchFolder } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startServer } from "../support/server.js";
import { alerts, clientOf, matches, scrape, scrapesAfterWork } from "./metrics.js";

describeWithPostgres()("while the database is down,", () => {
  it("the admin key still gets the node's figures", async () => {
    const postgres = await startPostgres();
    const server = await startServer(postgresSettings(await postgres.createDatabase()));
    const [handle, stored] = [await server.create(), await clientOf(server, "ops", "admin")];
    await postgres.shutDown();
    expect((await server.signal(handle)).status).toBe(503);
    expect(seriesOf(await scrape(server))).toMatchObject({
      waitcond_database_up: 0,
      'waitcond_refusals_total{project="",code="unavailable"}': 1,
    });
    expect((await stored.api("GET", "/metrics")).status).toBe(503);
  });
});

describeWith("promtool")("promtool", () => {
  it("finds no fault in an admin's scrape or a read key's", async () => {
    for (const input of Object.values(await scrapesAfterWork()))
      expect(await run("promtool", ["check", "metrics"], { input })).toEqual({ code: 0, stdout: "", stderr: "" });
  });

  it("accepts the example configuration and its rules", async () => {
    const cwd = scratchFolder();
    cpSync(projectPath("integrations/prometheus"), cwd, { recursive: true });
    writeFileSync(join(cwd, "waitcond.key"), "key");
    const checked = await run("promtool", ["check", "config", "prometheus.yml"], { cwd });
    expect(checked).toMatchObject({ code: 0, stdout: expect.stringContaining("9 rules found") });
  });

  it("fires each alert when it should, and only then", async () => {
    const cases = "test/operating/alert-cases.yml";
    expect(await run("promtool", ["test", "rules", projectPath(cases)])).toMatchObject({ code: 0, stderr: "" });
    expect(matches(projectText(cases), /alertname="(\w+)"/g)).toEqual(matches(alerts, /alert: (\w+)/g));
  });
});
