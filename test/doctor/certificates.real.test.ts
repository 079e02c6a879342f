// The doctor's verdict on real certificates, beside that of real curl.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { certify, type Certificate } from "../support/certificates.js";
import { freePort, run, scratchFile } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startServer } from "../support/server.js";
import { startNginx } from "../support/nginx.js";
import { examine } from "./support.js";

const DAY_MS = 86_400_000;
const NAME = "subjectAltName=DNS:wait.test";
const inDays = (days: number) =>
  `${new Date(Date.now() + days * DAY_MS).toISOString().replace(/\D/g, "").slice(0, 14)}Z`;

/** Makes a certificate for the common name wait.test. Only `openssl ca` can date one in the past. */
async function issue(issuer: Certificate, [from, to]: number[], extensions = NAME): Promise<Certificate> {
  const cwd = dirname(scratchFile("index", ""));
  const settings =
    "[ca]\ndefault_ca=own\n[own]\ndatabase=index\nserial=serial\nnew_certs_dir=.\npolicy=any\n[any]\ncommonName=supplied\n";
  for (const args of [
    "req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=wait.test -keyout own.key -out request".split(
      " ",
    ),
    [
      ...`ca -batch -notext -rand_serial -md sha256 -in request -out own.pem -startdate ${inDays(from)} -enddate ${inDays(to)}`.split(
        " ",
      ),
      ...["-config", scratchFile("ca.cnf", settings), "-extfile", scratchFile("extensions", extensions)],
      ...["-cert", `${issuer.file}.pem`, "-keyfile", `${issuer.file}.key`],
    ],
  ])
    expect(await run("openssl", args, { cwd })).toEqual(expect.objectContaining({ code: 0 }));
  const file = join(cwd, "own");
  return { file, cert: readFileSync(`${file}.pem`, "utf8"), key: readFileSync(`${file}.key`, "utf8") };
}

describeWith(
  "openssl",
  "curl",
  "nginx",
)("a certificate", () => {
  let root: Certificate, middle: Certificate;
  beforeAll(async () => void (middle = await certify((root = await certify()))));

  /** Gives what the doctor says, once curl has agreed with it. */
  async function judge(chain: Certificate[], ca?: Certificate, { host = "wait.test", isInUserdata = true } = {}) {
    const [port, caFile] = [await freePort(), ca && `${ca.file}.pem`];
    const url = `https://${host}:${port}`;
    const server = await startServer({ WAITCOND_PUBLIC_URL: url, WAITCOND_USERDATA_CA: isInUserdata ? caFile : "" });
    const files = `ssl_certificate ${scratchFile("chain.pem", chain.map(({ cert }) => cert).join(""))}; ssl_certificate_key ${chain[0].file}.key;`;
    const nginx = await startNginx(
      `server { listen 127.0.0.1:${port} ssl; ${files} location / { proxy_pass ${server.url}; } }`,
      port,
    );
    const { said } = await examine(server, ...(isInUserdata ? [] : ["--ca-file", caFile]));
    const way = ["--noproxy", "*", "--resolve", `wait.test:${port}:127.0.0.1`, `${url}/healthz`];
    const { code } = await run("curl", [...(ca ? ["--cacert", caFile] : []), ...way]);
    expect([said.tls, code]).toEqual([said.tls, said.tls.startsWith("failed") ? 60 : 0]);
    expect(said.route).toMatch(/^passed/);
    await nginx.stop();
    await server.stop();
    return said.tls;
  }

  it("passes with its whole chain, and with its intermediate as the CA", async () => {
    const own = await certify(middle, "wait.test");
    expect(await judge([own, middle], root)).toMatch(/^passed: .*the CA that wrapped userdata carries/);
    expect(await judge([own], middle)).toMatch(/^passed/);
  });

  it("is good by --ca-file, which must then be handed to machines", async () => {
    const said = await judge([await certify(root, "wait.test")], root, { isInUserdata: false });
    expect(said).toMatch(/^warning: .*does not hand to machines.*WAITCOND_USERDATA_CA/);
  });

  it("fails from a private CA that machines are not given", async () => {
    const own = await certify(root, "wait.test");
    expect(await judge([own])).toMatch(/^failed: .*"Test CA".*private CA.*WAITCOND_USERDATA_CA/);
    expect(await judge([own, root])).toMatch(/^failed: .*the private CA "Test CA"/);
    expect(await judge([await certify(undefined, "wait.test")])).toMatch(/^failed: .*self-signed/);
    expect(await judge([own], await certify())).toMatch(/^failed: .*does not reach the CA in WAITCOND_USERDATA_CA/);
  });

  it("fails without its intermediate", async () => {
    const own = await issue(middle, [-1, 89], `${NAME}\nauthorityInfoAccess=caIssuers;URI:http://ca.test/issuer`);
    expect(await judge([own])).toMatch(/^failed: The intermediate certificate "Test issuing CA" is missing/);
    expect(await judge([own], root)).toMatch(/^failed: .*an intermediate is missing/);
  });

  it("is matched by its names as curl matches it", async () => {
    const named = (extensions: string) => issue(root, [-1, 89], extensions);
    expect(await judge([await named("subjectAltName=DNS:other.test")], root)).toMatch(
      /^failed: .*for other.test, and not for wait.test/,
    );
    expect(await judge([await named("subjectAltName=IP:127.0.0.1")], root)).toMatch(
      /^failed: .*for 127.0.0.1, and not/,
    );
    expect(await judge([await named("subjectAltName=IP:127.0.0.1")], root, { host: "127.0.0.1" })).toMatch(/^passed/);
    expect(await judge([await named("basicConstraints=CA:FALSE")], root)).toMatch(/^passed/);
  });

  it.each([
    [[-90, -1], /^failed: The certificate expired on/],
    [[1, 90], /^failed: The certificate is not valid until/],
    [[-85, 5.5], /^warning: The certificate expires in 5d/],
    [[-1, 5], /^passed/],
  ])("is judged for the days %j", async (days, text) => {
    expect(await judge([await issue(root, days)], root)).toMatch(text);
  });
});
