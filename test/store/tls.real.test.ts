import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describeWithPostgres, startPostgres, unprivileged } from "../support/postgres.js";
import { eventually, scratchFolder } from "../support/processes.js";
import { startProxy } from "../support/proxy.js";
import { postgresAt, put, storedIds } from "./support.js";

function selfSigned() {
  const options = unprivileged();
  const request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout key -out certificate";
  const subject = "-subj /CN=database -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", `${request} ${subject}`.split(" "), { ...options, stdio: "pipe" });
  return { key: join(options.cwd, "key"), certificate: join(options.cwd, "certificate") };
}

describeWithPostgres("openssl")("PostgreSQL over TLS", () => {
  let server, certificate: string;
  const trusting = (url: string, file: string) => `${url}?sslmode=verify-full&sslrootcert=${file}`;

  beforeAll(async () => {
    const pair = selfSigned();
    certificate = pair.certificate;
    server = await startPostgres(["ssl=on", `ssl_cert_file=${certificate}`, `ssl_key_file=${pair.key}`]);
  });

  it("is refused with a certificate from another authority", async () => {
    const url = trusting(await server.createDatabase(), selfSigned().certificate);
    await expect(postgresAt(url)).rejects.toThrow("SELF_SIGNED_CERT");
  });

  it("connects again while the authority's file cannot be read, and reads it anew once it can", async () => {
    const file = join(scratchFolder(), "ca.pem");
    copyFileSync(certificate, file);
    const proxy = await startProxy(await server.createDatabase());
    const database = await postgresAt(trusting(proxy.url, file));
    await put(database, "a");

    rmSync(file);
    proxy.cut();
    expect(await eventually(() => storedIds(database))).toEqual(["a"]);

    copyFileSync(selfSigned().certificate, file);
    proxy.cut();
    await eventually(async () => /SELF_SIGNED_CERT/.test(await storedIds(database).catch(({ message }) => message)));
  });
});
