// Tells systemd when the server takes requests. Until then `systemctl start` waits, and so do units that come after it.
import { execFile } from "node:child_process";
import type { Log } from "../service/telemetry/log.js";

export function notifySystemd(log: Log): void {
  if (process.env.NOTIFY_SOCKET === undefined) return;
  // That socket takes datagrams, which Node cannot send to a unix socket.
  execFile("systemd-notify", ["--ready"], (error) => {
    if (error) log.warn({ event: "notify_failed" }, `Cannot tell systemd that the server is ready: ${error.message}`);
  });
}
