// Users' text stays text: in a generated script, a header, a log line and a terminal.
import { gunzipSync } from "node:zlib";
import { ask } from "../support/api.js";
import { useServer } from "../support/server.js";
import { eventually } from "../support/processes.js";

const FOR_A_SHELL = `planted'"; $(planted) \`planted\` '@ END \\`;
const FOR_A_LOG = 'planted"}\u2028{"event":"planted\u202e';
const WITH_CONTROLS = 'a\r\nX-Planted: 1\n{"event":"planted"}\n\u001b]0;planted\u0007\u009b2J\0';

const server = useServer();

it.each([FOR_A_SHELL, FOR_A_LOG, WITH_CONTROLS, "-rf", "../a", "a b"])("refuses the name %j", async (name) => {
  const escaped = encodeURIComponent(name);
  const answers = await Promise.all([
    server.api("POST", "/v1/handles", { name }),
    server.api("POST", "/v1/keys", { name, role: "read" }),
    server.api("PUT", `/v1/handles/${escaped}`),
    server.api("PUT", `/v1/handles/a?project=${escaped}`),
  ]);
  for (const { body } of answers) expect(body.detail).toMatch(/must be 1 to 200 of A-Z/);
});

it("refuses an id with control characters, wherever it is given", async () => {
  const handle = await server.create();
  const [path, id] = [`/v1/handles/${handle.name}`, encodeURIComponent(WITH_CONTROLS)];
  const answers = await Promise.all([
    server.signal(handle, { id: WITH_CONTROLS }),
    server.api("PATCH", path, { expect: [WITH_CONTROLS] }),
    server.api("PUT", `${path}/tokens/${id}`),
    server.api("POST", `${path}/userdata?id=${id}`, "true"),
  ]);
  for (const { status, statusText, headers, body } of answers) {
    expect([status, statusText, headers.get("x-planted")]).toEqual([400, body.title, null]);
    expect(body.detail).toMatch(/^\P{Cc}*control character\P{Cc}*$/u);
  }
});

it("puts no name, id or label into credentials or userdata", async () => {
  const { name } = await server.create({ name: "planted", expect: [FOR_A_SHELL], labels: { a: FOR_A_SHELL } });
  const id = encodeURIComponent(FOR_A_SHELL);
  const { id: bound, ...credentials } = await server.ok("PUT", `/v1/handles/${name}/tokens/${id}`);
  expect(bound).toBe(FOR_A_SHELL);
  for (const each of Object.values(credentials)) expect(each).toMatch(/^(?!.*planted)[\w .:/-]+$/);
  for (const format of ["sh", "powershell", "cloud-config"]) {
    const { text } = await server.api("POST", `/v1/handles/${name}/userdata?format=${format}&id=${id}`, "true");
    const [packed] = /^ *H4sI[\w+/=\s]+?(?=END\n|')/m.exec(text);
    const whole = text + gunzipSync(Buffer.from(packed, "base64"));
    expect(whole).toContain(credentials.token);
    expect(whole).not.toContain("planted");
  }
});

it("keeps each log line whole, and control codes off the terminal", async () => {
  const handle = await server.create({ count: 9, max_failures: 9, labels: { [WITH_CONTROLS]: WITH_CONTROLS } });
  await ask(handle.signal_url, { method: "POST", headers: { "user-agent": "\u009b2J" }, body: WITH_CONTROLS });
  await server.signal(handle, { [WITH_CONTROLS]: 1, status: WITH_CONTROLS });
  const texts = { reason: WITH_CONTROLS, log: WITH_CONTROLS, data: WITH_CONTROLS };
  await server.signal(handle, { status: "FAILURE", id: FOR_A_LOG, ...texts });
  await server.ok("POST", `/v1/handles/${handle.name}/cancel`, { reason: WITH_CONTROLS });

  await eventually(() => server.logged("signal_accepted").some(({ id }) => id === FOR_A_LOG));
  expect(server.logged("planted")).toEqual([]);
  const commands = [
    ["list"],
    ["rejections"],
    ...["show", "signals", "events", "wait"].map((each) => [each, handle.name]),
  ];
  for (const command of commands) {
    const { stdout, stderr } = await server.cli(command);
    expect(stdout + stderr).toContain("planted");
    expect(stdout + stderr).not.toMatch(/(?!\n)[\p{Cc}\p{Zl}\p{Bidi_Control}]/u);
  }
});
