// Express gives each request and response a prototype of its own, for which V8 makes hidden classes of their own: 3 KiB
// for every waiter. Messages that are born with that prototype share theirs.
import { IncomingMessage, ServerResponse } from "node:http";
import type { Express, Request, Response } from "express";

/** The classes of one listener's messages. */
export class Messages {
  readonly IncomingMessage: typeof IncomingMessage = class extends IncomingMessage {};
  readonly ServerResponse: typeof ServerResponse = class<
    Incoming extends IncomingMessage,
  > extends ServerResponse<Incoming> {};

  /** Gives the app, now set to take these as they are. */
  fit(app: Express): Express {
    app.request = Object.setPrototypeOf(this.IncomingMessage.prototype, app.request) as Request;
    app.response = Object.setPrototypeOf(this.ServerResponse.prototype, app.response) as Response;
    return app;
  }
}
