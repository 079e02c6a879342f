// The doctor behind real proxies: the nginx examples as they are shipped, and broken in the usual ways.
import { startCaddy } from "../support/caddy.js";
import { certify } from "../support/certificates.js";
import { projectText, replacing } from "../support/files.js";
import { startNginx } from "../support/nginx.js";
import { freePort } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startServer } from "../support/server.js";
import { examine, readTraces } from "./support.js";

const TRUSTING = { WAITCOND_TRUSTED_PROXIES: "127.0.0.1" };
const HTTP_1_1 = "proxy_http_version 1.1;";
const SIGNAL_PASS = "location /waitcond/signal/ {\n      proxy_pass http://waitcond;";

describeWith("nginx", "openssl")("behind path-prefix.conf,", () => {
  let ca: Awaited<ReturnType<typeof certify>>, own: typeof ca;
  beforeAll(async () => void (own = await certify((ca = await certify()), "wait.test")));

  /** The command too goes through nginx, unless `isDirect`. */
  async function examineWith(changes: Record<string, string>, { settings = {}, wait = "0", isDirect = false } = {}) {
    const port = await freePort();
    const url = `https://wait.test:${port}/waitcond`;
    const server = await startServer({
      WAITCOND_PUBLIC_URL: url,
      WAITCOND_USERDATA_CA: `${ca.file}.pem`,
      ...TRUSTING,
      ...settings,
    });
    const site = replacing(replacing(projectText("integrations/nginx/path-prefix.conf"), changes), {
      "listen 443": `listen 127.0.0.1:${port}`,
      "/etc/ssl/wait.example/fullchain.pem": `${own.file}.pem`,
      "/etc/ssl/wait.example/key.pem": `${own.file}.key`,
    });
    const nginx = await startNginx(site.replace("127.0.0.1:8040", new URL(server.url).host), port);
    const before = await readTraces(server);
    const env = isDirect ? server.env : { ...server.env, WAITCOND_URL: url };
    const report = await examine({ env }, "--ca-file", `${ca.file}.pem`, "--wait", wait);
    expect(await readTraces(server)).toEqual(before);
    await nginx.stop();
    await server.stop();
    return report;
  }
  const adding = (directives: string) => ({ [HTTP_1_1]: `${HTTP_1_1} ${directives}` });
  const passingTo = (path: string) => ({ [SIGNAL_PASS]: SIGNAL_PASS.replace(/;$/, `${path};`) });
  const forSignals = (directives: string) => ({ [SIGNAL_PASS]: `${SIGNAL_PASS} ${directives}` });

  it("every check of the way passes", async () => {
    const { passed, failed } = await examineWith({}, { wait: "1" });
    expect(failed).toEqual([]);
    expect(passed.slice(-11)).toEqual([
      ...["connection", "tls", "route", "token", "signal", "size", "refusal", "beat", "sender"],
      ...["machine_wait", "client_wait"],
    ]);
  });

  it("a short proxy_read_timeout cuts both waits off", async () => {
    const { failed, said } = await examineWith({ "proxy_read_timeout 13h": "proxy_read_timeout 4s" }, { wait: "25" });
    expect(failed).toEqual(["machine_wait", "client_wait"]);
    for (const name of failed) expect(said[name]).toMatch(/wait of 25s was cut off after .*504.*proxy_read_timeout/);
  });

  const ERROR_PAGE = "proxy_intercept_errors on; error_page 400 401 404";
  const PAGE = "location @page { return 200 sorry; }\n  location /waitcond/ {";
  const SIZE = "client_max_body_size 0";

  it.each([
    ["a small client_max_body_size", { [SIZE]: "client_max_body_size 64k" }, ["size"], /refuses a body of 1 MiB/],
    [
      "a dropped X-Auth-Token",
      adding('proxy_set_header X-Auth-Token "";'),
      ["token", "beat"],
      /drops the header X-Auth/,
    ],
    ["a replaced User-Agent", adding("proxy_set_header User-Agent cdn;"), ["signal"], /curl_cli.*User-Agent/],
    ["a ban on PUT", forSignals("if ($request_method = PUT) { return 403; }"), ["signal"], /A PUT did not get through/],
    ["a changed method", forSignals("proxy_method POST;"), ["signal"], /A PUT arrives as a POST/],
    ["a dropped body", forSignals('proxy_set_body "";'), ["signal", "size", "beat"], /body changed/],
    ["a dropped query", forSignals("set $args '';"), ["beat"], /A beat loses its query/],
    ["a doubled prefix", passingTo("/waitcond/waitcond/signal/"), ["route"], /doubles the prefix/],
    ["a path that loses too much", passingTo("/"), ["route"], /\/waitcond\/signal\/ID comes to the server as \/ID/],
    [
      "a redirect",
      forSignals("return 301 https://new.test$request_uri;"),
      ["route"],
      /redirects to https:..new.test.waitcond,/,
    ],
    ["a password", forSignals("auth_basic x; auth_basic_user_file /dev/null;"), ["route"], /asks for a login/],
    ["a hidden X-Request-Id", adding("proxy_hide_header X-Request-Id;"), ["refusal"], /drops X-Request-Id/],
    ["error pages", { ...adding(`${ERROR_PAGE} @page;`), "  location /waitcond/ {": PAGE }, ["refusal"], /own page/],
    [
      "error pages with a 200",
      { ...adding(`${ERROR_PAGE} =200 @page;`), "  location /waitcond/ {": PAGE },
      ["refusal"],
      /looks accepted/,
    ],
  ])("%s is named", async (_, changes, names, text) => {
    const { failed, said } = await examineWith(changes);
    expect([failed, said[names[0]]]).toEqual([names, expect.stringMatching(text)]);
  });

  it("a location under another prefix, and an upstream that is down, are named", async () => {
    const astray = await examineWith({ "location /waitcond/": "location /wait/" }, { isDirect: true });
    expect(astray.said.route).toMatch(/^failed: Something other than waitcond answers \(HTTP 404/);
    const down = await examineWith({ "127.0.0.1:8040": `127.0.0.1:${await freePort()}` }, { isDirect: true });
    expect(down.said.route).toMatch(/^failed: A proxy cannot reach waitcond \(HTTP 502/);
  });

  const FORWARDING = "proxy_set_header X-Forwarded-For $remote_addr;";
  it.each([
    ["a prefix that is taken off", passingTo("/signal/"), {}, "route", /^passed: .*takes off \/waitcond/],
    ["nginx's own limit on bodies", { [`${SIZE};`]: "" }, {}, "size", /^warning: .*refuses a larger one/],
    ["its own Authorization", adding("proxy_set_header Authorization x;"), {}, "token", /^warning: .*Authorization/],
    ["no X-Forwarded-For", { [FORWARDING]: "" }, {}, "sender", /^warning: .*set X-Forwarded-For/],
    ["a proxy that is not trusted", {}, { WAITCOND_TRUSTED_PROXIES: "" }, "sender", /^warning: .*add 127.0.0.1 to/],
  ])("%s fails nothing", async (_, changes, settings, name, text) => {
    const { failed, said } = await examineWith(changes, { settings, isDirect: true });
    expect([failed, said[name]]).toEqual([[], expect.stringMatching(text)]);
  });
});

describeWith("caddy")("behind Caddy as it comes,", () => {
  it("only the address fails, which is on loopback", async () => {
    const port = await freePort();
    const server = await startServer({ WAITCOND_PUBLIC_URL: `http://127.0.0.1:${port}`, ...TRUSTING });
    await startCaddy(server.url, port);
    expect(await examine(server, "--wait", "1")).toMatchObject({ failed: ["address"], skipped: [] });
  });
});
