import { serverSettings, toVariableName } from "../../src/config/settings.js";
import { formatSetting, settingRows } from "../../src/handles/settings/table.js";
import { code, escapeText, renderPage, renderTable } from "./markdown.js";

function renderHandleSetting([name, row]) {
  const value = row.default === false ? "false" : formatSetting(row, row.default);
  const fallback = value === null ? (row.defaultHelp ?? "none") : code(value);
  return [code(name), code(/--[\w-]+/.exec(row.flag)[0]), fallback, escapeText(row.help)];
}

/** A default that the server works out at its start stands at the end of the help. */
function renderServerSetting([name, setting]) {
  const [, help, told = "none"] = /^(.*?)(?: \(default: (.*)\))?$/.exec(setting.help);
  const variables = [name, ...(setting.secret ? [`${name}File`] : [])].map(toVariableName);
  const fallback = setting.default === undefined ? escapeText(told) : code(setting.default);
  return [variables.map(code).join(", "), fallback, escapeText(help)];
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
