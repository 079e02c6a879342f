// What the userdata form holds, and the requests and the command that follow from it.
import { ApiError, type Client, type UserdataCheck, type UserdataQuery } from "../../client/index.js";
import { POWERSHELL_FILE } from "../../userdata/vocabulary.js";
import type { CommandLine } from "../forms/cli-equivalent.js";
import { parseList, splitLines } from "../forms/lists.js";

export interface ChosenFile {
  readonly name: string;
  readonly bytes: Uint8Array<ArrayBuffer>;
}

export const emptyInput = {
  text: "",
  /** It takes the place of the text. */
  file: null as ChosenFile | null,
  ca: null as ChosenFile | null,
  id: "",
  format: "",
  ready: "",
  ready_timeout: "",
  ignore: "",
  logs: "",
  proxy: "",
  encoding: "",
};

export type Input = Readonly<typeof emptyInput>;

/** Two formats need no userdata. */
export const isBlank = ({ text, file, format }: Input) =>
  file === null && text.trim() === "" && !["mime", "boothook"].includes(format);

/** Windows tools save text as UTF-16, with a byte-order mark. */
const decodeText = (bytes: Uint8Array) =>
  new TextDecoder({ 255: "utf-16le", 254: "utf-16be" }[bytes[0] ?? 0]).decode(bytes);

function toQuery(input: Input) {
  const given = (text: string) => text.trim() || undefined;
  return {
    id: given(input.id),
    format: given(input.format) as UserdataQuery["format"],
    ready: splitLines(input.ready),
    ready_timeout: given(input.ready_timeout),
    ignore: parseList(input.ignore),
    logs: given(input.logs) as UserdataQuery["logs"],
    proxy: given(input.proxy),
    encoding: given(input.encoding) as UserdataQuery["encoding"],
  } satisfies UserdataQuery;
}

/** Also gives the query that passed. As in the command, a .ps1 file is PowerShell unless its text says otherwise. */
export async function checkInput(client: Client, input: Input, signal?: AbortSignal) {
  const plain = { ...toQuery(input), ca: input.ca === null ? undefined : decodeText(input.ca.bytes) };
  const send = async (query: typeof plain) => ({
    query,
    ...(await client.checkUserdata(input.file?.bytes ?? input.text, { ...query, signal })),
  });
  if (plain.format !== undefined || !POWERSHELL_FILE.test(input.file?.name ?? "")) return send(plain);
  return send({ ...plain, format: "powershell" }).catch((error: unknown) => {
    if (error instanceof ApiError && error.problem.cause === "wrong_kind") return send(plain);
    throw error;
  });
}

export interface Wrapped {
  readonly input: Input;
  readonly id: string | undefined;
  readonly token: string | null;
  readonly format: UserdataCheck["format"];
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** Null for gzip. */
  readonly text: string | null;
}

/** With an id, this stores a token. So it is done on request, and not as the user types. */
export async function wrapInput(client: Client, name: string, input: Input): Promise<Wrapped> {
  const { query } = await checkInput(client, input);
  const { id } = query;
  // The token is read first. If it changes before the wrapping, the answer is taken for an old one, which is safe.
  const { token } = await (id === undefined ? client.getToken(name) : client.bindToken(name, id));
  const isBinary = query.encoding === "gzip";
  const { userdata, format } = await client.wrapUserdata(name, input.file?.bytes ?? input.text, {
    ...query,
    encoding: isBinary ? "gzip+base64" : query.encoding,
    as: "json",
  });
  const bytes = isBinary
    ? Uint8Array.from(atob(userdata), (unit) => unit.charCodeAt(0))
    : new TextEncoder().encode(userdata);
  return { input, id, token, format, bytes, text: isBinary ? null : userdata };
}

const EXTENSIONS: Partial<Record<UserdataCheck["format"], string>> = {
  sh: "sh",
  "cloud-config": "yaml",
  ignition: "ign",
  powershell: "ps1",
};

export function buildFileName(
  name: string,
  { id, encoding }: Input,
  format: UserdataCheck["format"] | undefined,
): string {
  const stem = [name, id.trim(), "wrapped"]
    .filter(Boolean)
    .join("-")
    .replace(/[^\w.-]/g, "_")
    .slice(-200);
  const packing = (encoding.startsWith("gzip") ? ".gz" : "") + (encoding.endsWith("base64") ? ".b64" : "");
  return `${stem}.${(format && EXTENSIONS[format]) ?? "txt"}${packing}`;
}

export function buildCommand(name: string, input: Input, format: UserdataCheck["format"] | undefined): CommandLine {
  const { file, text, ca } = input;
  const toPath = (chosen: ChosenFile) => chosen.name.replace(/^(?=[-\s])/, "./");
  const options = Object.entries({ ...toQuery(input), ca_file: ca === null ? undefined : toPath(ca) }).flatMap(
    ([key, values]) => [values ?? []].flat().flatMap((value) => [`--${key.replace("_", "-")}`, value]),
  );
  const output = buildFileName(name, input, format);
  return {
    command: "userdata",
    operands: file === null ? [name] : [name, toPath(file)],
    options,
    input: file === null && text !== "" ? [text.replace(/\n$/, "")] : undefined,
    // The shell empties the output before the command has read its input.
    output: output === file?.name ? `new-${output}` : output,
  };
}
