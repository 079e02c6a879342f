// Real nginx, as one process in the foreground that keeps all its files in a scratch folder.
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { replacing } from "./files.js";
import { eventually, scratchFolder, start } from "./processes.js";
import { findProgram } from "./programs.js";

const TEMPORARY = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];

/** `conf` is a whole nginx.conf, or the inside of its http block. It must listen on `port` of 127.0.0.1. */
export async function startNginx(conf: string, port: number) {
  const folder = scratchFolder();
  const [file, accessLog] = [join(folder, "nginx.conf"), join(folder, "access.log")];
  const logs = `access_log ${accessLog}; error_log stderr info;`;
  const whole = /^http \{/m.test(conf) ? conf : `events {}\nhttp { ${logs}\n${conf} }`;
  const folders = TEMPORARY.map((use) => `${use}_temp_path ${folder};`).join(" ");
  writeFileSync(file, replacing(whole, { "\nhttp {": `\nhttp { ${folders}` }));

  const alone = `daemon off; master_process off; pid ${folder}/pid;`;
  const { child, output, finished } = start(findProgram("nginx"), ["-e", "stderr", "-c", file, "-g", alone]);
  await eventually(() => child.exitCode !== null || once(connect(port, "127.0.0.1").end().resume(), "close"));
  if (child.exitCode !== null) throw new Error(`nginx did not start: ${(await finished).stderr}`);

  return {
    /** All that it has logged, of requests and of errors. */
    log: () => output.stdout + output.stderr + (existsSync(accessLog) ? readFileSync(accessLog, "utf8") : ""),
    /** Lets it finish its requests and its log. */
    async stop() {
      child.kill("SIGQUIT");
      await finished;
    },
  };
}
