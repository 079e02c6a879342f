import { Metrics } from "../../src/service/telemetry/metrics.js";
import { code, renderPage, renderTable } from "./markdown.js";

const NOTHING_STORED = { handleCounts: [], machineCounts: [], backlogs: [] };

/** Gives a row for each metric of a scrape. */
function listMetrics(scrape) {
  return [...scrape.matchAll(/^# HELP (\w+) (.*)\n# TYPE \w+ (\w+)\n(.*)/gm)].map(([, name, help, type, sample]) => {
    const labels = [...sample.matchAll(/(\w+)="/g)].map(([, label]) => label);
    const shown = labels.filter((label) => label !== "le" && label !== "project");
    return [code(name), type, shown.map(code).join(", "), help.replace(/\.$/, "")];
  });
}

export async function renderMetrics() {
  const metrics = new Metrics("");
  const ofProject = listMetrics(await metrics.renderProject("default", NOTHING_STORED));
  const all = listMetrics(await metrics.renderAll(NOTHING_STORED, new Proxy({}, { get: () => 0 })));
  const heads = ["Metric", "Type", "Labels", "Meaning"];
  return renderPage("Metrics", "src/service/telemetry/metrics.ts", [
    "[Monitor a server](../monitoring.md#metrics) says how to scrape these.",
    "## Of each project",
    "These also have the label `project`. It is empty for a refusal whose handle is not known, and `(other)` once a node has met [too many projects](../limits.md#a-node).",
    renderTable(heads, ofProject),
    "## Of the node",
    renderTable(
      heads,
      all.filter(([name]) => !ofProject.some(([other]) => other === name)),
    ),
  ]);
}
