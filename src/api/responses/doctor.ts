// The answers from which `waitcond doctor` judges a server and the way to it.
import { z } from "zod";
import { time } from "./common.js";

const sqlite = z.object({
  kind: z.literal("sqlite"),
  version: z.string(),
  bytes: z.int(),
  file: z.string(),
  disk: z
    .object({ free_bytes: z.number(), total_bytes: z.number(), kind: z.enum(["memory", "network", "other"]) })
    .nullable()
    .describe("Null if the system does not tell"),
});

const postgres = z.object({
  kind: z.literal("postgres"),
  version: z.string(),
  bytes: z.int(),
  fsync: z.boolean(),
  connections: z.int(),
  max_connections: z.int(),
});

export const serverFacts = z.object({
  version: z.string(),
  now: time,
  not_ready: z.string().nullable().describe("Why /readyz would fail"),
  public_url: z.string(),
  userdata_ca: z.string().nullable().describe("The private CA that wrapped userdata carries, as PEM"),
  database: z
    .discriminatedUnion("kind", [sqlite, postgres])
    .nullable()
    .describe("For an admin key, while the database can be read"),
});

export const probe = z.object({
  id: z.string(),
  endpoint: z.string().describe("Like a handle's, but it only tells what came to it"),
  token: z.string().describe("Like a handle's, but it allows nothing"),
  expires_at: time,
  write_seconds: z.number().describe("How long the probe took to commit"),
});

export type ServerFacts = z.infer<typeof serverFacts>;
export type Probe = z.infer<typeof probe>;

/** What a probe's endpoint tells of a request. It repeats no credentials, since a proxy may have added its own. */
export interface ProbeEcho {
  probe: string;
  method: string;
  path: string;
  query: string;
  /** With a handle's id in place of the probe's, the server would have taken this path. */
  is_signal_url: boolean;
  has_token: boolean;
  body_bytes: number;
  body_sha256: string;
  /** The status of the signal that it would have been, or else the code of its refusal. */
  read_as: string;
  user_agent: string | null;
  /** The address that a signal would have been stored with. */
  source: string;
  /** The other end of the connection. */
  peer: { address: string; port: number | null; is_trusted: boolean };
  forwarded_for: string | null;
}
