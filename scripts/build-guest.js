// Shrinks the programs in guest/ and makes a module of them. Userdata has little room, so what is there for readers
// goes: comments on lines of their own, blank lines and indents. No program may rely on those inside a string.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { shortenPowerShell } from "./shorten-powershell.js";
import { shortenAwk, shortenSh } from "./shorten-sh.js";

/** A line that reads another file of guest/, which is put in its place. */
const INCLUDE = /^\. (guest\/\S+)$/gm;

const assemble = (path) => readFileSync(path, "utf8").replace(INCLUDE, (_, included) => assemble(included));

const shrink = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith("#"))
    .map((line) => `${line}\n`)
    .join("");

function shortenLinux(byPath) {
  const agents = ["sh/script.sh", "sh/cloud-init.sh", "sh/ignition.sh", "sh/ready.sh"];
  const shortened = shortenSh(
    agents.map((path) => byPath[path]),
    shrink(readFileSync("guest/sh/settings.example.sh", "utf8")),
  );
  agents.forEach((path, index) => (byPath[path] = shortened[index]));
  byPath["sh/cloud-init.awk"] = `${shortenAwk(byPath["sh/cloud-init.awk"], ["ignore", "over"])}\n`;
}

export function buildGuest() {
  const programs = readdirSync("guest", { recursive: true })
    .map((path) => path.replaceAll("\\", "/"))
    .filter((path) => /^[^/]+\/[^/.]+\.(sh|bash|awk|ps1|cs)$/.test(path))
    .sort()
    .map((path) => [path, shrink(assemble(`guest/${path}`))]);
  const byPath = Object.fromEntries(programs);
  const [agent, checks] = ["windows/agent.ps1", "windows/checks.ps1"];
  [byPath[agent], byPath[checks]] = shortenPowerShell([byPath[agent], byPath[checks]]);
  shortenLinux(byPath);
  const module = `export const guestPrograms = ${JSON.stringify(byPath, null, 2)};\n`;
  writeFileSync("dist/userdata/guest-programs.js", module);
}
