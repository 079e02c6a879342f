// Requests written byte by byte, as no HTTP library would send them.
import { once } from "node:events";
import { connect } from "node:net";

export async function openWire(url: string) {
  const socket = connect({ port: Number(new URL(url).port), host: "127.0.0.1", noDelay: true, allowHalfOpen: true });
  await once(socket, "connect");
  let received = "";
  const answer = new Promise<{ status: number; title: string; body }>((resolve, reject) => {
    socket.setEncoding("utf8").on("data", (text) => {
      received += text;
      const [, status, title, body] = /HTTP\/1\.1 ([2-5]\d\d) (.*)\r\n[^]*?\r\n\r\n(\{.*\})\n/.exec(received) ?? [];
      if (body === undefined) return;
      resolve({ status: Number(status), title, body: JSON.parse(body) });
      socket.destroy();
    });
    socket.on("error", reject).on("end", () => reject(new Error(`The connection ended after: ${received}`)));
  });
  // A test that drops the connection itself never asks for the answer.
  answer.catch(() => undefined);
  return { socket, answer };
}

export async function sendBytes(url: string, bytes: string | Buffer) {
  const { socket, answer } = await openWire(url);
  socket.write(bytes);
  return answer;
}

/** What stands in a request line for a handle's signal_url. */
export const pathOf = ({ signal_url }: { signal_url: string }) => new URL(signal_url).pathname;
