// Wraps PowerShell or batch for cloudbase-init, in PowerShell.
import { hasBatchHeader } from "../kind.js";
import type { Plan } from "../wrapping.js";
import { refuseUnwatchable, renderStep, type ExitCodes, type WindowsJob } from "./windows-agent.js";

/** 1001 asks for a reboot, 1002 to be run again at the next boot, and 1003 for both. */
const CLOUDBASE_INIT_CODES: ExitCodes = { 1001: "done", 1002: "waiting for the next boot", 1003: "rebooting" };

export const findLanguage = (text: string) => (hasBatchHeader(text) ? "batch" : "powershell");

export const isFor32Bits = (text: string) => /^#ps1_x86\s/i.test(text);

export function planPowerShell(text: string): Plan {
  const job: WindowsJob = {
    scripts: [{ language: findLanguage(text), text, codes: CLOUDBASE_INIT_CODES, repeats: false }],
    reportsOnce: false,
  };
  refuseUnwatchable(job.scripts);
  const header = isFor32Bits(text) ? "#ps1_x86" : "#ps1_sysnative";
  return {
    kind: "powershell",
    format: "powershell",
    warnings: [],
    render: (wrapping) => `${header}\n${renderStep(wrapping, job, 0)}`,
  };
}
