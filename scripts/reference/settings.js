import { serverSettings, toVariableName } from "../../src/config/settings.js";
import { formatSetting, settingRows } from "../../src/handles/settings/table.js";
import { code, escapeText, renderPage, renderTable } from "./markdown.js";

/** Gives the default and the meaning. A default that no one value can tell stands at the end of the help. */
function describe(fullHelp, value) {
  const [, help, told = "none"] = /^(.*?)(?: \(default: (.*)\))?$/.exec(fullHelp);
  return [value ? code(value) : escapeText(told), escapeText(help)];
}

function renderHandleSetting([name, row]) {
  const value = row.default === false ? "false" : formatSetting(row, row.default);
  return [code(name), code(/--[\w-]+/.exec(row.flag)[0]), ...describe(row.help, value)];
}

function renderServerSetting([name, setting]) {
  const variables = [name, ...(setting.secret ? [`${name}File`] : [])].map(toVariableName);
  return [variables.map(code).join(", "), ...describe(setting.help, setting.default)];
}

export const renderSettings = () =>
  renderPage("Settings", "src/handles/settings/table.ts and src/config/settings.ts", [
    "## Settings of a handle",
    "[How a wait works](../handles.md#say-what-you-wait-for) explains these, and [limits](../limits.md#a-handle) has their bounds. The flags are those of `waitcond create` and `waitcond update`.",
    renderTable(["Setting", "Flag", "Default", "Meaning"], settingRows.map(renderHandleSetting)),
    "## Settings of the server",
    "[Run a server](../operating.md) explains these. Each variable is also a flag of `waitcond serve`: `WAITCOND_PUBLIC_URL` is `--public-url`. A flag wins over its variable, and an empty variable counts as not set. A variable that ends in `_FILE` names a file that holds the secret.",
    renderTable(["Variable", "Default", "Meaning"], Object.entries(serverSettings).map(renderServerSetting)),
  ]);
