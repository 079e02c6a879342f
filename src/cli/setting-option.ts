import { Option } from "commander";
import { flagOf, variableOf } from "../config/settings.js";

/** A setting of the server, as a flag and a variable. */
export const settingOption = (name: string, value: string, help: string) =>
  new Option(`${flagOf(name)} <${value}>`, help).env(variableOf(name));
