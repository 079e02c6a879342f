// What a database URL asks for, against PostgreSQL with and without TLS.
import { chownSync, copyFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "../../src/store/database.js";
import { certify, type Certificate } from "../support/certificates.js";
import { postgresSettings } from "../support/database.js";
import { describeWithPostgres, freshDatabase, queryAt, startPostgres, unprivileged } from "../support/postgres.js";
import { eventually, freePort, scratchFolder } from "../support/processes.js";
import { startProxy } from "../support/proxy.js";
import { spawnServer } from "../support/server.js";
import { postgresAt, put, storedIds } from "./support.js";

const pem = ({ file }: Certificate) => `${file}.pem`;
const open = (url: string, env = {}) => postgresAt(url, { env });
const sessionOf = async (database: Database) =>
  (await database.read((sql) => sql.query("SELECT * FROM pg_stat_ssl WHERE pid = pg_backend_pid()")))[0];

async function session(url: string, env = {}) {
  const database = await open(url, env);
  return sessionOf(database).finally(() => database.close());
}

/** The user `waitcond` logs in by SCRAM, and each of the others by the method that it is named for. */
async function startWithTls(authority: Certificate) {
  const { cwd, uid = -1, gid = -1 } = unprivileged();
  const { cert, key } = await certify(authority, "127.0.0.1");
  const rules = ["trust", "password"].map((method) => `hostssl all by_${method} 127.0.0.1/32 ${method}\n`);
  const files = {
    ssl_cert_file: cert,
    ssl_key_file: key,
    ssl_ca_file: authority.cert,
    hba_file: `${rules.join("")}host all all 127.0.0.1/32 scram-sha-256\n`,
  };
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(cwd, name), text, { mode: 0o600 });
    chownSync(join(cwd, name), uid, gid);
  }
  return startPostgres(["ssl=on", ...Object.keys(files).map((name) => `${name}=${join(cwd, name)}`)]);
}

describeWithPostgres("openssl")("PostgreSQL with TLS", () => {
  let url: string, authority: Certificate, stranger: Certificate;

  beforeAll(async () => {
    [authority, stranger] = [await certify(), await certify()];
    url = await (await startWithTls(authority)).createDatabase();
    for (const user of ["by_trust", "by_password"])
      await queryAt(url, `CREATE ROLE ${user} SUPERUSER LOGIN PASSWORD 'hunter2'`);
  });

  it("is plain only when nothing asks for more", async () => {
    expect(await session(url)).toMatchObject({ ssl: false });
    for (const query of ["ssl=no-verify", "sslmode=no-verify", "uselibpqcompat=true&sslmode=require"])
      expect(await session(`${url}?${query}`)).toMatchObject({ ssl: true });
  });

  it.each(["ssl=require", "ssl=true", "sslmode=prefer", "sslmode=require", "requiressl=1", "channel_binding=require"])(
    "is verified with %s",
    async (query) => {
      await expect(open(`${url}?${query}`)).rejects.toThrow(/verifies the certificate.*sslrootcert/);
      expect(await session(`${url}?${query}`, { PGSSLROOTCERT: pem(authority) })).toMatchObject({ ssl: true });
    },
  );

  it("refuses a certificate from another authority, or for another name", async () => {
    await expect(open(`${url}?sslrootcert=${pem(stranger)}`)).rejects.toThrow(/verifies the certificate/);
    const byName = `${url}?host=localhost&sslmode=verify-ca&sslrootcert=${pem(authority)}`;
    await expect(open(byName)).rejects.toThrow("ALTNAME_INVALID");
    expect(await session(`${byName}&uselibpqcompat=true`)).toMatchObject({ ssl: true });
  });

  it("trusts the system's authorities with sslrootcert=system", async () => {
    await expect(open(`${url}?sslrootcert=system`)).rejects.toThrow(/verifies the certificate/);
    expect(await session(`${url}?sslrootcert=system`, { SSL_CERT_FILE: pem(authority) })).toMatchObject({ ssl: true });
  });

  it("shows a client certificate, and keeps to a protocol version", async () => {
    const { file } = await certify(authority, "node");
    const env = { PGSSLROOTCERT: pem(authority), PGSSLCERT: `${file}.pem`, PGSSLKEY: `${file}.key` };
    expect(await session(`${url}?ssl_max_protocol_version=TLSv1.2`, env)).toMatchObject({
      client_dn: "/CN=server",
      version: "TLSv1.2",
    });
  });

  it.each(["by_trust", "by_password"])("is refused for channel binding when the login is %s", async (user) => {
    const login = `${url}?user=${user}&password=hunter2&sslmode=no-verify`;
    expect(await session(`${login}&channel_binding=prefer`)).toMatchObject({ ssl: true });
    await expect(open(`${login}&channel_binding=require`)).rejects.toThrow(/channel_binding is required/);
  });

  it("connects again while the authority's file cannot be read, and reads it anew once it can", async () => {
    const file = join(scratchFolder(), "ca.pem");
    copyFileSync(pem(authority), file);
    const proxy = await startProxy(url);
    const database = await open(`${proxy.url}?sslmode=verify-full&sslrootcert=${file}`);
    await put(database, "a");

    rmSync(file);
    proxy.cut();
    expect(await eventually(() => storedIds(database))).toEqual(["a"]);

    copyFileSync(pem(stranger), file);
    proxy.cut();
    await eventually(async () =>
      /SELF_SIGNED|UNABLE_TO/.test(await storedIds(database).catch(({ message }) => message)),
    );
  });

  it("lets a server start with no warning, from sslmode=prefer and a password file", async () => {
    const bare = new URL(url);
    const passfile = join(scratchFolder(), "pgpass");
    writeFileSync(passfile, `*:*:*:*:${bare.password}\n`, { mode: 0o600 });
    bare.password = "";
    const env = { PGSSLROOTCERT: pem(authority), PGPASSFILE: passfile };
    const server = await spawnServer({ ...postgresSettings(`${bare.href}?sslmode=prefer`), ...env });
    await server.create();
    expect(await server.stop()).toMatchObject({ code: 0, stderr: "" });
  });
});

describeWithPostgres()("PostgreSQL without TLS", () => {
  it("is refused, with the option's name, by whatever asks for TLS", async () => {
    const url = await freshDatabase();
    for (const query of ["ssl=require", "ssl=no-verify", "sslmode=prefer", "channel_binding=require"])
      await expect(open(`${url}?${query}`)).rejects.toThrow(`no TLS, which ${query.split("=")[0]} asks for`);
    for (const [name, value] of Object.entries({ PGSSLMODE: "require", PGREQUIRESSL: "1", PGSSLROOTCERT: "system" }))
      await expect(open(url, { [name]: value })).rejects.toThrow(`no TLS, which ${name} asks for`);
  });
});

describeWithPostgres()("a URL with several hosts", () => {
  it("passes over those that are down or read-only, and follows a failover", async () => {
    const primary = new URL(await freshDatabase());
    const other = await startPostgres();
    const name = primary.pathname.slice(1);
    await queryAt(other.url, `CREATE DATABASE ${name}`);
    await (await open(new URL(name, other.url).href)).close();
    const setReadOnly = `ALTER DATABASE ${name} SET default_transaction_read_only`;
    await queryAt(other.url, `${setReadOnly} = on; ALTER ROLE waitcond PASSWORD '${primary.password}'`);
    const standby = Object.assign(new URL(other.url), { password: primary.password });

    const proxy = await startProxy(primary.href);
    const urlOf = (...hosts: string[]) =>
      `postgres://waitcond:${primary.password}@${hosts.join()}/${name}?target_session_attrs=read-write`;
    const down = `127.0.0.1:${await freePort()}`;
    await expect(open(urlOf(down, standby.host))).rejects.toThrow(/ECONNREFUSED.*read-only, and target_session_attrs/);

    const database = await open(urlOf(down, standby.host, new URL(proxy.url).host));
    await put(database, "before");
    expect(await queryAt(primary.href, "SELECT id FROM deleted_handles")).toEqual([{ id: "before" }]);

    proxy.refuse();
    await queryAt(standby.href, `${setReadOnly} = off`);
    await eventually(() => put(database, "after").then(() => true));
    expect(await eventually(() => storedIds(database))).toEqual(["after"]);
  });
});
