// The parameters of the routes that wrap and check userdata.
import { z } from "zod";
import { READY_FORMS, readReadyCheck } from "../userdata/ready.js";
import { logModes, userdataEncodings, userdataFormats } from "../userdata/vocabulary.js";
import { duration, filter, oneOf, repeatable, signalId, textOr, textUpTo } from "./values.js";

const CA_LIMIT_CHARACTERS = 16_384;
const DEFAULT_READY_SECONDS = 600;

const readyCheck = textOr(z.string(), `${READY_FORMS}, in up to 1,024 characters`, readReadyCheck);

/** cloud-init's own documents spell a module with or without cc_, and with - or _. */
const moduleName = textOr(z.string(), "the name of a cloud-init module, such as scripts_vendor", (given) =>
  /^[\w-]{1,64}$/.test(given) ? given.toLowerCase().replace(/^cc[_-]/, "") : undefined,
);

const proxy = textOr(z.string(), "an http:// or https:// URL with no path, or none", (given) => {
  if (given.toLowerCase() === "none") return "none";
  const url = /^https?:\/\//i.test(given) ? URL.parse(given) : null;
  if (url === null || url.pathname + url.search + url.hash !== "/") return undefined;
  // A URL leaves out port 80, where curl would take 1080.
  const port = url.port === "" ? `:${url.protocol === "http:" ? 80 : 443}` : "";
  return url.href.slice(0, -1) + port;
});

/** An unescaped plus sign arrives as a space. */
const encoding = z.preprocess((given) => (given === "gzip base64" ? "gzip+base64" : given), oneOf(userdataEncodings));

export const userdataParameters = {
  format: filter(oneOf(userdataFormats)).describe("Without one, the body's kind decides"),
  id: signalId
    .optional()
    .describe("The machine's id, to which the token is then bound. Without one, it is the host name"),
  ca: textUpTo(CA_LIMIT_CHARACTERS)
    .optional()
    .describe("A private CA to embed, as PEM. The URL and headers together may take 16 KiB"),
  ready: repeatable(readyCheck)
    .default([])
    .describe("Success waits until each of these holds on the machine. May repeat"),
  ready_timeout: filter(duration(1, 43_200))
    .transform((given) => Math.ceil(given ?? DEFAULT_READY_SECONDS))
    .describe("For how many seconds all the ready checks together may fail"),
  ignore: repeatable(moduleName, ",")
    .default([])
    .describe("The cloud-init modules whose failure is tolerated. May repeat"),
  logs: filter(oneOf(logModes))
    .transform((given) => given ?? "live")
    .describe("Which output leaves the machine"),
  proxy: filter(proxy).describe("The URL of a proxy for the wrapper's own requests, or none"),
  encoding: filter(encoding).describe("Compress or encode the answer"),
  as: filter(oneOf(["json"])).describe("Answer with the userdata, its kind and the warnings, as JSON"),
};
