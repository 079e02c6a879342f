// Requests with bad tokens over raw connections, since fetch would take several times as long to send them.
import { on, once } from "node:events";
import { connect } from "node:net";

const CONNECTIONS = 32;

/**
 * No two are equal, so none folds into another. Every fourth names no handle.
 * Gives how many answers had each status.
 */
export async function flood(
  url: string,
  handle: { id: string; token: string },
  requests: number,
  addressOf: (number: number) => string,
) {
  const statuses: Record<string, number> = {};
  let sent = 0;

  function request(number: number) {
    const id = number % 4 < 3 ? handle.id : number.toString(16).padStart(32, "0");
    const token = handle.token.slice(0, -8) + String(number).padStart(8, "0");
    const body = JSON.stringify({ status: "FAILURE", id: number, log: "x".repeat(1000) });
    const headers = `Host: a\r\nX-Auth-Token: ${token}\r\nX-Forwarded-For: ${addressOf(number)}`;
    return `POST /signal/${id} HTTP/1.1\r\n${headers}\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
  }

  async function sender() {
    const socket = connect({ port: Number(new URL(url).port), host: "127.0.0.1", noDelay: true }).setEncoding("latin1");
    await once(socket, "connect");
    socket.write(request(sent++));
    let answer = "";
    for await (const [text] of on(socket, "data", { close: ["end"] })) {
      answer += text;
      if (!answer.endsWith("}\n")) continue;
      const [, status] = answer.split(" ", 2);
      statuses[status] = (statuses[status] ?? 0) + 1;
      answer = "";
      if (sent >= requests) break;
      socket.write(request(sent++));
    }
    socket.destroy();
  }

  await Promise.all(Array.from({ length: CONNECTIONS }, sender));
  return statuses;
}
