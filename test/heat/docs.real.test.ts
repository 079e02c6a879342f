// The manual's tables of options, types, properties and attributes, against those that the plug-in gives Heat.
import { projectPath, projectText } from "../support/files.js";
import { run } from "../support/processes.js";
import { describeWith } from "../support/programs.js";

const DESCRIBE = `
import json
from oslo_config import cfg
from waitcond_heat.mapping import MAPPED_TYPES, resource_mapping
def row(name, default):
    return [name, "" if default is None else str(default)]
def describe(kind):
    properties = [row(name, schema.default) for name, schema in kind.properties_schema.items()]
    return {"properties": properties, "attributes": list(kind.attributes_schema)}
print(json.dumps({
    "options": [row(name, default) for name, default in cfg.CONF.waitcond.items()],
    "mapped": list(MAPPED_TYPES),
    "own": {name: describe(kind) for name, kind in resource_mapping().items() if name.count("::") == 1},
}))`;

/** Gives the name and the default in each row of the table that follows a heading and begins with this column. */
function readTable(page: string, heading: string, column: string) {
  const [, section] = projectText(page).split(`\n## ${heading}\n`);
  const [table] = new RegExp(`^\\| ${column} .*\n(\\|.*\n)+`, "m").exec(section);
  const [header, , ...rows] = table
    .trim()
    .replaceAll("`", "")
    .split("\n")
    .map((line) => line.split(/ *\| */));
  return rows.map((cells) => [cells[1], cells[header.indexOf("Default")] ?? ""]);
}

const readNames = (...where: Parameters<typeof readTable>) => readTable(...where).map(([name]) => name);

describeWith("heat-manage")("the manual", () => {
  let plugin;

  beforeAll(async () => {
    const described = await run("/usr/bin/python3", ["-Bc", DESCRIBE], { cwd: projectPath("integrations/heat") });
    expect(described).toMatchObject({ code: 0 });
    plugin = JSON.parse(described.stdout);
  }, 120_000);

  it("lists the options of heat.conf, with their defaults", () => {
    expect(readTable("docs/heat.md", "Options", "Option").sort()).toEqual(plugin.options.sort());
  });

  it("lists the types of Heat's that the plug-in serves", () => {
    expect(readNames("docs/heat.md", "The types that the plug-in serves", "Type").sort()).toEqual(plugin.mapped.sort());
  });

  it("lists the properties, defaults and attributes of waitcond's own types", () => {
    const page = "docs/heat-types.md";
    const listed = projectText(page)
      .match(/(?<=^## )Waitcond::\w+/gm)
      .map((type) => [
        type,
        { properties: readTable(page, type, "Property"), attributes: readNames(page, type, "Attribute") },
      ]);
    expect(Object.fromEntries(listed)).toEqual(plugin.own);
  });
});
