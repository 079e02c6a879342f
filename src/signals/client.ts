// Tells which program sent a request, so that a refusal speaks of that program and of no other.
import type { Reading } from "./signal.js";

export type Client = "curl" | "wget" | "powershell" | "other";

export function findClient(userAgent: string | null | undefined): Client {
  if (userAgent?.includes("PowerShell")) return "powershell";
  if (userAgent?.startsWith("Wget")) return "wget";
  return userAgent?.startsWith("curl/") ? "curl" : "other";
}

/** A text for every client, or one for each. `other` also serves the clients that are left out. */
export type Wording = string | (Partial<Record<Client, string>> & { readonly other: string });

export const chooseWording = (client: Client, wording: Wording) =>
  typeof wording === "string" ? wording : (wording[client] ?? wording.other);

const REDIRECT = "If it does post, a redirect has changed the method: use the address that the redirect leads to.";
const QUERY_NOT_PATH = "Give fields in the query, as in ?status=FAILURE.";

/** The hints for faults in a request's HTTP, by their cause or else their code. */
const HTTP_HINTS: Partial<Record<string, Wording>> = {
  method_not_allowed: {
    curl: `Give curl the fields with -d, or add -X POST. ${REDIRECT}`,
    wget: `Give wget the fields with --post-data. ${REDIRECT}`,
    powershell: `Add -Method POST to the PowerShell command. ${REDIRECT}`,
    other: `Have the client send a POST. ${REDIRECT}`,
  },
  upgrade: {
    curl: "Send a body or Content-Length: 0, or leave out curl's --http2.",
    other: "Send a body or Content-Length: 0, or have the client speak HTTP/1.1.",
  },
  extra_path: { curl: `${QUERY_NOT_PATH} With curl -T, end the URL without a slash.`, other: QUERY_NOT_PATH },
};

/** A fault in a request's HTTP is found before its signal is read. This words its hint for the sender. */
export function fitHttpHint(reading: Reading, userAgent: string | null): Reading {
  if ("signal" in reading) return reading;
  const { refusal } = reading;
  const wording = HTTP_HINTS[refusal.cause ?? refusal.code];
  if (wording === undefined) return reading;
  return { ...reading, refusal: { ...refusal, hint: chooseWording(findClient(userAgent), wording) } };
}
