import { gunzipSync, gzipSync } from "node:zlib";
import { Client } from "../../src/client/index.js";
import { scratchFile } from "../support/processes.js";
import { useServer } from "../support/server.js";

const server = useServer();
const CONFIG = "#cloud-config\nruncmd: [a, b]\n";

const post = ({ name }, query: string, body: string | Buffer = CONFIG) =>
  server.api("POST", `/v1/handles/${name}/userdata?${query}`, body);

describe("the route", () => {
  it("gives the same bytes again, as text, as JSON and as gzip", async () => {
    const handle = await server.create();
    const { text } = await post(handle, "");
    expect((await post(handle, "as=json&format=&logs=&ready=")).body).toEqual({
      userdata: text,
      kind: "cloud-init",
      format: "mime",
      bytes: text.length,
      warnings: [{ code: "no_errexit", detail: expect.stringContaining("set -e") }],
    });
    const headers = { authorization: `Bearer ${server.adminKey}` };
    const packed = await fetch(`${server.url}/v1/handles/${handle.name}/userdata?encoding=gzip`, {
      method: "POST",
      headers,
      body: CONFIG,
    });
    expect(packed.headers.get("content-type")).toBe("application/gzip");
    expect(gunzipSync(await packed.arrayBuffer()).toString()).toBe(text);
    for (const plus of ["+", "%2B"]) {
      const encoded = await post(handle, `encoding=gzip${plus}base64`);
      expect(gunzipSync(Buffer.from(encoded.text, "base64")).toString()).toBe(text);
    }
  });

  it.each([
    ["ready=5432", "tcp:PORT"],
    ["ready=tcp:99999", "tcp:PORT"],
    ["ready=cmd:", "cmd:COMMAND"],
    ["ready=unit:a;b", "unit:NAME"],
    ["ready_timeout=0", "1 second"],
    ["ignore=a b", "module"],
    ["logs=all", "failure, none"],
    ["proxy=proxy.test:3128", "http://"],
    ["encoding=zip", "gzip"],
    ["encoding=gzip&as=json", "gzip"],
  ])("refuses %s", async (query, words) => {
    const detail = expect.stringContaining(words);
    expect((await post(await server.create(), query)).body).toMatchObject({ code: "invalid_request", detail });
  });

  it("checks userdata for the size that wrapping gives it", async () => {
    const large = `#cloud-config\n#${"a".repeat(20_000)}\n`;
    const size = ({ body }) => Number(/is ([\d,]+) bytes/.exec(body.warnings[0].detail)[1].replace(",", ""));
    const checked = size(await server.api("POST", "/v1/userdata/check", large));
    expect(Math.abs(checked - size(await post(await server.create(), "as=json", large)))).toBeLessThan(50);
  });
});

it("the client carries bytes both ways, and every parameter", async () => {
  const client = new Client({ url: server.url, apiKey: server.adminKey });
  const handle = await server.create();
  const query = {
    ready: ["tcp:80", "cmd:a + b"],
    ready_timeout: "1m",
    ignore: "ntp",
    logs: "none",
    proxy: "none",
  } as const;
  const { text } = await post(
    handle,
    "ready=tcp:80&ready=cmd:a %2B b&ready_timeout=60&ignore=ntp&logs=none&proxy=none",
  );
  expect(await client.wrapUserdata(handle.name, CONFIG, query)).toBe(text);
  expect(
    gunzipSync(await client.wrapUserdata(handle.name, gzipSync(CONFIG), { ...query, encoding: "gzip" })).toString(),
  ).toBe(text);
  expect(await client.wrapUserdata(handle.name, CONFIG, { ...query, as: "json" })).toMatchObject({ userdata: text });
  expect(await client.checkUserdata(CONFIG)).toMatchObject({ kind: "cloud-init", warnings: [{ code: "no_errexit" }] });
});

describe("the command", () => {
  it("takes every parameter, and warns on standard error", async () => {
    const handle = await server.create();
    const flags =
      "--id a --ready tcp:80 --ready unit:b --ready-timeout 1m --ignore ntp,snap --logs none --proxy none --encoding base64";
    const { text } = await post(
      handle,
      "id=a&ready=tcp:80&ready=unit:b&ready_timeout=60&ignore=ntp&ignore=snap&logs=none&proxy=none&encoding=base64",
    );
    expect(await server.cli(["userdata", handle.name, ...flags.split(" ")], { input: CONFIG })).toEqual({
      code: 0,
      stdout: text,
      stderr: expect.stringMatching(/^Warning \(no_errexit\): .*\n$/),
    });
  });

  it.each([
    ["Setup.PS1", "echo a", "powershell"],
    ["win.ps1.tpl", "echo a", "powershell"],
    ["ec2.ps1", "<powershell>\necho a\n</powershell>", "ec2-windows"],
    ["setup", "echo a", "script"],
  ])("finds the kind of %s", async (name, text, kind) => {
    expect((await server.cli(["check-userdata", scratchFile(name, text), "--field", "kind"])).stdout).toBe(`${kind}\n`);
  });

  it("exits with 2 and the line of a mistake", async () => {
    expect(await server.cli(["check-userdata"], { input: "#cloud-config\na: [\n" })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("line 2"),
    });
  });
});
