import { Option } from "commander";
import { toFlagName, toVariableName } from "../config/settings.js";

/** A setting of the server, as a flag and a variable. */
export const settingOption = (name: string, value: string, help: string) =>
  new Option(`${toFlagName(name)} <${value}>`, help).env(toVariableName(name));
