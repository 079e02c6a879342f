// Wraps userdata for cloud-init. The user's parts stay unchanged, and a boothook of ours watches it and reports.
// A boothook runs at every boot and before any module, and unlike a second cloud-config it can replace no key.
import { checkCloudConfig, checkParts, readParts, type Source } from "../cloud-init-checks.js";
import { guestPrograms } from "../guest-programs.js";
import { joinMime, makePart, type Part } from "../mime.js";
import { reportsItself } from "../shell-script.js";
import { packIfLarge, type Plan, type Wrapping } from "../wrapping.js";
import { prepareBootcmd } from "./cloud-config.js";
import { renderInstaller } from "./linux-agent.js";

/** What the watcher is told of their userdata. */
interface ScriptTraits {
  readonly rebootDelaySeconds: number;
  readonly reportsItself: boolean;
}

function renderWatcher(wrapping: Wrapping, traits: ScriptTraits, isPacked: boolean): string {
  const programs = { agent: guestPrograms["sh/cloud-init.sh"], "verdict.awk": guestPrograms["sh/cloud-init.awk"] };
  const settings = {
    ignore: wrapping.ignore.join(" ").replaceAll("-", "_"),
    reboot_delay: traits.rebootDelaySeconds,
    reports_itself: traits.reportsItself ? "yes" : "",
  };
  return renderInstaller(wrapping, { programs, settings }, isPacked);
}

const renderBoothook = (installer: string) => `#cloud-boothook\n#!/bin/sh\n${installer}`;

/**
 * Ours goes last, since cloud-init names a part that has no name by its place. But a boothook of theirs that calls a
 * helper needs ours before it, which keeps the order of their scripts unless one has a name of that form itself.
 */
function needsOursFirst(parts: readonly Part[]): boolean {
  const callsHelper = ({ type, content }: Part) =>
    (type === "text/cloud-boothook" || content.includes("#cloud-boothook")) && content.includes("waitcond-");
  return parts.some(callsHelper) && !parts.some(({ fileName }) => fileName?.startsWith("part-"));
}

export function planMime(parts: readonly Part[], skippedLines: number | null): Plan {
  const texts = readParts(parts, skippedLines);
  const findings = checkParts(texts);
  const traits = {
    rebootDelaySeconds: Math.max(0, ...findings.map((each) => each.rebootDelaySeconds)),
    reportsItself: texts.some(({ source }) => reportsItself(source.text)),
  };
  return {
    kind: "cloud-init",
    format: "mime",
    warnings: findings.flatMap(({ warnings }) => warnings),
    render: (wrapping) =>
      packIfLarge((isPacked) => {
        const boothook = renderBoothook(renderWatcher(wrapping, traits, isPacked));
        const ours = makePart("text/cloud-boothook", boothook, `waitcond-${wrapping.stateKey}`);
        return joinMime(needsOursFirst(parts) ? [ours, ...parts] : [...parts, ours]);
      }),
  };
}

export const boothookPlan: Plan = {
  kind: "cloud-init",
  format: "boothook",
  warnings: [],
  render: (wrapping) => renderBoothook(renderWatcher(wrapping, { rebootDelaySeconds: 0, reportsItself: false }, false)),
};

/** `bootcmd` also runs at every boot, and is the first module that runs a command. */
export function planOneDocument(source: Source): Plan {
  const { document, warnings, rebootDelaySeconds } = checkCloudConfig(source);
  const traits = { rebootDelaySeconds, reportsItself: reportsItself(source.text) };
  const addInstaller = prepareBootcmd(source.text, document);
  return {
    kind: "cloud-init",
    format: "cloud-config",
    warnings,
    render: (wrapping) => packIfLarge((isPacked) => addInstaller(renderWatcher(wrapping, traits, isPacked))),
  };
}
