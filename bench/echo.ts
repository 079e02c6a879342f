// The baselines: JSON echoes with no token and no storage. Prints its port.
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import express from "express";

const bare: RequestListener = (request, response) => {
  const chunks: Buffer[] = [];
  request.on("data", (chunk: Buffer) => chunks.push(chunk));
  request.on("end", () => {
    const text = JSON.stringify(JSON.parse(Buffer.concat(chunks).toString()));
    response
      .writeHead(200, { "Content-Type": "application/json", "Content-Length": Buffer.byteLength(text) })
      .end(text);
  });
};

const routed = express().post("/signal/:id", express.json(), (request, response) => void response.json(request.body));

const server = createServer(process.argv[2] === "express" ? routed : bare);
server.listen({ host: "127.0.0.1", port: 0, backlog: 65_535 }, () =>
  console.log((server.address() as AddressInfo).port),
);
