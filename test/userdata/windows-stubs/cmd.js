// Stands in for `cmd.exe /c FILE`, as far as the tests' batch files need: rem, echo, set, exit /b, call and programs.
// It echoes commands only after `echo on`. Like cmd.exe, it does not come back from a batch file that is run without
// `call`.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

let errorlevel = 0;
let isEchoOn = false;

const findBatchFile = (name) =>
  [name, ...process.env.PATH.split(":").map((folder) => join(folder, `${name}.cmd`))].find(
    (path) => path.endsWith(".cmd") && existsSync(path),
  );

function runFile(file, rest) {
  const own = { "%~f0": file, "%~dp0": `${dirname(file)}/`, "%*": rest };
  const expand = (whole, name) => own[whole] ?? (name === "errorlevel" ? errorlevel : (process.env[name] ?? ""));
  for (const written of readFileSync(file, "utf8").split(/\r?\n/)) {
    const line = written.replace(/^[\s@]+/, "").replace(/%~f0|%~dp0|%\*|%(\w+)%/g, expand);
    const [, call, first = "", others = ""] = /^(call )?("[^"]*"|\S+) ?(.*)/.exec(line) ?? [];
    const program = first.replaceAll('"', "").replaceAll("\\", "/");
    if (isEchoOn && line !== "" && !written.startsWith("@")) console.log(`C:\\>${line}`);
    if (program === "" || program === "rem" || line === "echo off") continue;
    if (program === "exit") return void (errorlevel = Number(others.replace("/b ", "")));
    if (line === "echo on") isEchoOn = true;
    else if (program === "echo") console.log(others);
    else if (program === "set") {
      const [, name, value] = /^"?(\w+)=(.*?)"?$/.exec(others);
      process.env[name] = value;
    } else if (findBatchFile(program) !== undefined) {
      runFile(findBatchFile(program), others);
      if (call === undefined) return;
    } else {
      const words = (others.match(/"[^"]*"|\S+/g) ?? []).map((word) => word.replaceAll('"', "").replace("..\\", "../"));
      errorlevel = spawnSync(program, words, { stdio: "inherit" }).status ?? 1;
    }
  }
}

runFile(process.argv[3], "");
process.exitCode = errorlevel;
