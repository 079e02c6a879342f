// Wraps an Ignition config in one of ours, which merges the user's unchanged and adds the agent and a unit to start it.
import { z } from "zod";
import { guestPrograms } from "../guest-programs.js";
import { gzip, findLineNumber } from "../text.js";
import { alreadyWrapped, packIfLarge, invalidUserdata, type Plan, type Wrapping } from "../wrapping.js";
import { renderInstaller } from "./linux-agent.js";

/** What is read of their config. Ignition itself judges the rest. */
const theirConfig = z.object({
  ignition: z.object({ version: z.string() }),
  systemd: z
    .object({ units: z.array(z.object({ name: z.string(), enabled: z.boolean().nullish() })).nullish() })
    .nullish(),
  storage: z.object({ links: z.array(z.object({ path: z.string() })).nullish() }).nullish(),
});

const VERSION = /^3\.\d{1,3}\.\d{1,3}(-experimental)?$/;
const UNIT_NAME = /^[\w:.@\\-]{1,255}$/;
const OUR_UNIT = /^waitcond-[\da-f]{16}\.service$/;

function readConfig(text: string): z.output<typeof theirConfig> {
  const hint = "Check it with ignition-validate.";
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    // The parser's own message can quote the body.
    const offset = /at position (\d+)/.exec(String(error))?.[1];
    const where = offset === undefined ? "" : `, on line ${findLineNumber(text, Number(offset))}`;
    throw invalidUserdata("unsupported_kind", `This looks like Ignition, but is not valid JSON${where}.`, hint);
  }
  const { data, error } = theirConfig.safeParse(json);
  if (data === undefined) {
    const path = error.issues[0]?.path.join(".") ?? "";
    throw invalidUserdata(
      "unsupported_kind",
      `This looks like Ignition, but its ${path} is missing or of the wrong type.`,
      hint,
    );
  }
  if (VERSION.test(data.ignition.version)) return data;
  throw invalidUserdata(
    "unsupported_kind",
    "This Ignition config is not of spec 3.",
    "Convert it to a version from 3.0.0 up.",
  );
}

/** A link in a target's folder enables a unit too. */
function listEnabledUnits({ systemd, storage }: z.output<typeof theirConfig>): string[] {
  const enabled = (systemd?.units ?? []).filter((unit) => unit.enabled).map(({ name }) => name);
  const linked = (storage?.links ?? []).map(
    ({ path }) => /^\/etc\/systemd\/system\/[^/]+\.(?:wants|requires)\/(.+)/.exec(path)?.[1],
  );
  return [...enabled, ...linked].filter((name): name is string => name !== undefined && UNIT_NAME.test(name));
}

const renderResource = (text: string, isPacked: boolean) => ({
  source: `data:;base64,${(isPacked ? gzip(text) : Buffer.from(text)).toString("base64")}`,
  ...(isPacked && { compression: "gzip" }),
});

/**
 * The unit runs before ordinary units, so that they find the helpers. It stays active afterwards, since systemd would
 * otherwise run it again whenever another unit starts.
 */
const renderUnit = (installerPath: string) => `[Unit]
Description=Start reporting this boot to waitcond
DefaultDependencies=no
After=local-fs.target
Before=sysinit.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh ${installerPath}

[Install]
WantedBy=sysinit.target
`;

export function planIgnition(text: string): Plan {
  const config = readConfig(text);
  const { version } = config.ignition;
  const units = listEnabledUnits(config);
  if (units.some((name) => OUR_UNIT.test(name))) throw alreadyWrapped();
  const agent = {
    programs: { agent: guestPrograms["sh/ignition.sh"] },
    settings: { units: units.join(" "), reboot_delay: 0, reports_itself: "" },
  };

  function render(wrapping: Wrapping, isPacked: boolean): string {
    const name = `waitcond-${wrapping.stateKey}`;
    const path = `/etc/waitcond/${name}.sh`;
    const ours = {
      // A merged config can be compressed from spec 3.1.
      ignition: { version, config: { merge: [renderResource(text, isPacked && !version.startsWith("3.0."))] } },
      storage: {
        files: [{ path, mode: 0o600, contents: renderResource(renderInstaller(wrapping, agent, false), true) }],
      },
      systemd: { units: [{ name: `${name}.service`, enabled: true, contents: renderUnit(path) }] },
    };
    return `${JSON.stringify(ours)}\n`;
  }
  return {
    kind: "ignition",
    format: "ignition",
    warnings: [],
    render: (wrapping) => packIfLarge((isPacked) => render(wrapping, isPacked)),
  };
}
