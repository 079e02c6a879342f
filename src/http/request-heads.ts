// Keeps the head of each connection's next request, which is its request line and headers, until it has been parsed.
// A shell writes to /dev/tcp line by line, and Node's parser reports only the packet with a mistake, so the request line
// that names the handle would be gone by then.
import { maxHeaderSize, type IncomingMessage, type Server } from "node:http";
import type { Socket } from "node:net";
import { Server as TlsServer } from "node:tls";
import { GrowingBuffer } from "./growing-buffer.js";

/**
 * Node's parser reads from the socket itself, and calls `kOnExecute` after each packet. That is not documented. But the
 * documented way to see packets, a "data" listener, takes them all through JavaScript, and costs a tenth of the rate.
 */
interface Parser {
  readonly constructor: { readonly kOnExecute: number };
  [callback: number]: ((result: number | Error) => void) | undefined;
  getCurrentBuffer(): Buffer;
}

export class RequestHeads {
  /** A connection's head so far, or the request whose body is still coming. */
  readonly #reading = new WeakMap<Socket, GrowingBuffer | IncomingMessage>();

  constructor(server: Server) {
    server.on(server instanceof TlsServer ? "secureConnection" : "connection", (socket: Socket) => {
      const { parser } = socket as Socket & { parser: Parser };
      const { kOnExecute } = parser.constructor;
      const afterPacket = parser[kOnExecute];
      parser[kOnExecute] = (result) => {
        // A packet with a mistake comes with its error.
        if (typeof result === "number") this.#add(socket, parser);
        afterPacket?.(result);
      };
    });
  }

  #add(socket: Socket, parser: Parser): void {
    const reading = this.#reading.get(socket) ?? new GrowingBuffer();
    if (reading instanceof GrowingBuffer) {
      // A socket forgets its peer when it is reset, unless it was asked before.
      // eslint-disable-next-line @typescript-eslint/no-unused-expressions -- the getter keeps the address
      if (reading.length === 0) socket.remoteAddress;
      if (reading.length < maxHeaderSize) reading.add(parser.getCurrentBuffer());
      this.#reading.set(socket, reading);
    } else if (reading.complete) {
      this.#reading.delete(socket);
    }
  }

  /** The parser has taken this request's head. */
  noteParsed(request: IncomingMessage): void {
    this.#reading.set(request.socket, request);
  }

  /** Whether a request has begun. The blank lines that some clients send between requests begin none. */
  hasBegun(socket: Socket): boolean {
    return /\S/.test(this.getBytes(socket)?.toString("latin1") ?? "");
  }

  /** Gives what has come of a head that the parser has not taken yet. */
  getBytes(socket: Socket): Buffer | undefined {
    const reading = this.#reading.get(socket);
    return reading instanceof GrowingBuffer ? reading.bytes : undefined;
  }
}
