// What a database URL comes to, before any connection is made.
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { rootCertificates } from "node:tls";
import { StartError } from "../../src/problems/problem.js";
import { Target } from "../../src/store/drivers/postgres/target.js";
import { scratchFolder } from "../support/processes.js";

const BASE = "postgres://me:hunter2@db.example/wait";
const folder = scratchFolder();
const [CA, EMPTY] = [join(folder, "ca.pem"), join(folder, "empty.pem")];
writeFileSync(CA, rootCertificates[0]);
writeFileSync(EMPTY, "");

function configFor(url: string, env = {}) {
  const target = new Target(url, env);
  return target.configure(target.address);
}

/** `given` has the URL's options, and variables in capitals. */
function split(given: string): [string, object] {
  const pairs = given.replaceAll("=CA", `=${CA}`).replaceAll("=EMPTY", `=${EMPTY}`).split(" ");
  const env = Object.fromEntries(pairs.filter((pair) => /^[A-Z]/.test(pair)).map((pair) => pair.split("=")));
  return [`${BASE}?${pairs.filter((pair) => /^[a-z]/.test(pair)).join("&")}`, env];
}

function levelFor(given: string) {
  const { ssl } = configFor(...split(given));
  if (ssl === false) return "plain";
  if (!ssl.rejectUnauthorized) return "unverified";
  return ssl.checkServerIdentity === undefined ? "verified" : "verified but for its name";
}

function refusalFor(url: string, env = {}) {
  try {
    new Target(url, env);
  } catch (error) {
    expect(error).toBeInstanceOf(StartError);
    expect(inspect(error)).not.toMatch(/hunter|secret/);
    return error.message;
  }
  throw new Error("It was not refused.");
}

const levels = {
  plain: [
    ...["", "PGSSLMODE=", "ssl=0", "ssl=false", "sslmode=disable", "PGSSLMODE=allow", "channel_binding=prefer"],
    ...["sslmode=disable PGSSLMODE=require", "sslmode=disable PGSSLROOTCERT=CA", "gssencmode=disable requiressl=0"],
  ],
  verified: [
    ...["true", "1", "on", "require", "prefer", "verify-full"].map((value) => `ssl=${value}`),
    ...["allow", "prefer", "require", "verify-ca", "verify-full"].map((mode) => `sslmode=${mode}`),
    ...["prefer", "require", "verify-ca", "verify-full"].map((mode) => `PGSSLMODE=${mode}`),
    ...["requiressl=1", "PGREQUIRESSL=1", "channel_binding=require", "PGCHANNELBINDING=require"],
    ...["sslnegotiation=direct", "PGSSLNEGOTIATION=direct", "sslrootcert=CA", "PGSSLROOTCERT=CA"],
    ...["ssl=true PGSSLMODE=no-verify", "sslrootcert=CA PGSSLMODE=no-verify", "ssl=require PGSSLMODE=disable"],
    "ssl_min_protocol_version=TLSv1.3",
    "uselibpqcompat=true PGSSLMODE=require",
    "uselibpqcompat=true sslmode=require sslrootcert=system SSL_CERT_FILE=CA",
  ],
  "verified but for its name": ["require", "verify-ca"].map(
    (mode) => `uselibpqcompat=true sslmode=${mode} sslrootcert=CA`,
  ),
  unverified: [
    ...["ssl=no-verify", "sslmode=no-verify", "PGSSLMODE=no-verify", "ssl=true sslmode=no-verify"],
    ...["uselibpqcompat=true sslmode=require", "sslmode=no-verify channel_binding=require"],
  ],
};

describe.each(Object.entries(levels))("a connection is %s", (level, cases) => {
  it.each(cases)("with %j", (given) => expect(levelFor(given)).toBe(level));
});

it.each([
  ["ssl=maybe", "ssl only as"],
  ["sslmode=required", "sslmode only as"],
  ["PGSSLMODE=Require", "PGSSLMODE only as"],
  ["ssl", "ssl has no value"],
  ["sslmode=", "sslmode has no value"],
  ["application_name=a?sslmode=require", "sslmode is misplaced"],
  ["password=hunter2;ssl=true", "ssl is misplaced"],
  ["sslMode=require", "the option sslMode"],
  ["tls=true", "the option tls"],
  ["sslmode=require sslmode=disable", "sslmode twice"],
  ["ssl=true sslmode=disable", "sslmode and ssl disagree"],
  ["ssl=false PGSSLMODE=require", "PGSSLMODE and ssl disagree"],
  ["ssl=no-verify PGSSLMODE=verify-full", "PGSSLMODE and ssl disagree"],
  ["ssl=no-verify sslrootcert=CA", "ssl and sslrootcert disagree"],
  ["ssl=no-verify sslcert=CA sslkey=CA", "does not go with sslcert"],
  ["ssl=0 sslrootcert=CA", "ssl and sslrootcert disagree"],
  ["sslmode=disable PGCHANNELBINDING=require", "sslmode and PGCHANNELBINDING disagree"],
  ["uselibpqcompat=true sslmode=verify-ca", "needs sslrootcert"],
  ["sslrootcert=EMPTY", "sslrootcert names is not PEM"],
  ["PGSSLROOTCERT=/no/such.pem", "PGSSLROOTCERT names cannot be read"],
  ["sslcert=CA", "both sslcert and sslkey"],
  ["sslcert=CA sslkey=CA", "Check sslcert, sslkey"],
  ["gssencmode=require", "gssencmode only as"],
  ["sslcertmode=require", "sslcertmode only as"],
  ["target_session_attrs=standby", "target_session_attrs only as"],
  ["connect_timeout=soon", "connect_timeout must be"],
  ["host=a,b,c port=1,2", "one for each host"],
  ...["require_auth", "hostaddr", "service", "statement_timeout"].map((name) => [`${name}=1`, `the option ${name}`]),
  ...["PGSERVICE", "PGHOSTADDR", "PGREQUIREAUTH"].map((name) => [`${name}=1`, name]),
])("refuses %j by name", (given, named) => expect(refusalFor(...split(given))).toContain(named));

it.each([
  "postgres://me:hunter/secret@db/wait",
  "postgres://me:12/secret@db/wait",
  "postgres://me:12?secret@db/wait",
  "postgres://me:12?secret=1@db/wait",
  "postgres://me:a@hunter/secret@db/wait",
  "postgres://me:hunter#secret@db/wait",
  "postgres://me:hunter%ff@db/wait",
  "postgres://db/wait?password=hunter&secret",
  "postgres://db/wait#?sslmode=require",
])("refuses %s without quoting it", (url) => expect(refusalFor(url)).toMatch(/percent-encode/));

it("refuses options that would pass for the database's name, which the server's error would quote", () => {
  expect(refusalFor("postgres://me@db/wait&password=hunter2")).toContain("password is misplaced");
});

it("reads every part, from the query first and the variables last", () => {
  const env = { PGHOST: "env", PGPORT: "7", PGUSER: "env", PGAPPNAME: "app", PGPASSWORD: "env" };
  const config = configFor("postgresql://a%40b:p%2F%@ss@[::1]/one?dbname=two&connect_timeout=9&options=-c%20x=1", env);
  expect(config).toMatchObject({ host: "::1", port: 7, user: "a@b", database: "two", options: "-c x=1" });
  expect(config).toMatchObject({ application_name: "app", connectionTimeoutMillis: 9000 });
  expect(config.password()).toBe("p/%@ss");
  for (const url of ["postgres://me@/wait?host=/run/pg", "postgres://me@%2Frun%2Fpg/wait"])
    expect(configFor(url)).toMatchObject({ host: "/run/pg", port: 5432, database: "wait" });
  expect(new Target("postgres://a:1,b,[::1]:3/wait", {}).addresses).toEqual([
    { host: "a", port: 1 },
    { host: "b", port: 5432 },
    { host: "::1", port: 3 },
  ]);
});

it("takes a password from a private password file alone", () => {
  const file = join(folder, ".pgpass");
  writeFileSync(file, "other:*:*:me:wrong\ndb:5432:*:me:a\\:b\n", { mode: 0o600 });
  const { password } = configFor("postgres://me@db/wait", { HOME: folder });
  expect(password()).toBe("a:b");
  chmodSync(file, 0o644);
  expect(password).toThrow("chmod 600");
});
