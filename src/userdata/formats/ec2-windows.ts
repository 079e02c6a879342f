// Userdata for EC2Launch. Each script is replaced where it stands, in its own language, and the rest stays as written.
import { hasEc2Tags } from "../kind.js";
import { unusable, type Plan } from "../wrapping.js";
import { asBatch } from "./batch.js";
import { findTaggedScripts, makeTagSlot, type Slot } from "./ec2-tags.js";
import { findTaskScripts } from "./ec2-tasks.js";
import { findLanguage, isFor32Bits } from "./powershell.js";
import { refuseUnwatchable, renderStep, type ExitCodes, type WindowsJob } from "./windows-agent.js";

/** 3010 asks for a reboot, and to be run again after it. */
const EC2_LAUNCH_CODES: ExitCodes = { 3010: "rebooting" };

/** `slots` are in the order in which they run. */
function planSlots(text: string, slots: readonly Slot[]): Plan {
  const job: WindowsJob = {
    // EC2Launch does not look at the exit code of a detached script, so 3010 would bring no second run.
    scripts: slots.map((slot) => ({ ...slot, codes: slot.isDetached ? {} : EC2_LAUNCH_CODES })),
    reportsOnce: true,
  };
  refuseUnwatchable(job.scripts);
  if (slots.slice(0, -1).some(({ isDetached }) => isDetached)) {
    const detail = "A detached script runs beside the one after it, so the wrapper cannot tell when all have ended.";
    throw unusable("unsupported_kind", detail, "Detach only the last script, or make them one.");
  }
  const lastFirst = [...slots.entries()].sort(([, a], [, b]) => b.start - a.start);
  return {
    kind: "ec2-windows",
    format: "ec2-windows",
    warnings: [],
    render: (wrapping) =>
      lastFirst.reduce((answer, [index, { language, start, end, quote }]) => {
        const step = renderStep(wrapping, job, index);
        return answer.slice(0, start) + quote(language === "batch" ? asBatch(step) : step) + answer.slice(end);
      }, text),
  };
}

/** `skippedLines` is how many lines were taken off the top, for a mistake's line number. */
export function planEc2Windows(text: string, skippedLines = 0): Plan {
  return planSlots(text, hasEc2Tags(text) ? findTaggedScripts(text) : findTaskScripts(text, skippedLines));
}

export function planPowerShellForEc2(text: string): Plan {
  if (isFor32Bits(text)) {
    const hint = "Remove the #ps1_x86 line if the script also runs in 64-bit PowerShell.";
    throw unusable("wrong_kind", "The script asks for 32-bit PowerShell, which EC2Launch does not start.", hint);
  }
  const language = findLanguage(text);
  const tag = language === "batch" ? "script" : "powershell";
  const inside = `<${tag}>`.length;
  return { ...planSlots(`<${tag}></${tag}>\n`, [makeTagSlot(language, text, inside, inside)]), kind: "powershell" };
}
