// Runs userdata-cases.jsonl: one request to the userdata route a line. Its expected results are model-labelled.
import { readFileSync } from "node:fs";
import { splitMime } from "../../src/userdata/mime.js";
import { projectPath } from "../support/files.js";
import { describeWith } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { bashCurl, machine } from "./machine.js";

const cases = readFileSync(projectPath("test/userdata/userdata-cases.jsonl"), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

const server = useServer();

async function submit({ body, body_base64, query = "" }) {
  const handle = await server.create();
  const bytes = body_base64 === undefined ? Buffer.from(body) : Buffer.from(body_base64, "base64");
  const wrapped = await server.api("POST", `/v1/handles/${handle.name}/userdata?as=json&${query}`, bytes);
  const checked = await server.api("POST", `/v1/userdata/check?${query}`, bytes);
  return { handle, wrapped, checked };
}

it.each(cases.filter(({ want }) => want.cause))("refuses: $name", async (each) => {
  const { wrapped, checked } = await submit(each);
  const { cause, mentions = "" } = each.want;
  expect(wrapped).toMatchObject({ status: 400, body: { code: "invalid_request", cause } });
  expect(wrapped.body.detail + wrapped.body.hint).toContain(mentions);
  expect(checked).toMatchObject({ status: 400, body: { cause, detail: wrapped.body.detail } });
});

it.each(cases.filter(({ want }) => want.kind))("wraps: $name", async (each) => {
  const { wrapped, checked } = await submit(each);
  const { kind, format = "sh", warnings = [], keeps = [], parts } = each.want;
  const { userdata } = wrapped.body;
  expect(wrapped.body).toMatchObject({ kind, format, bytes: Buffer.byteLength(userdata) });
  expect(wrapped.body.warnings.map(({ code }) => code)).toEqual(expect.arrayContaining(warnings));
  expect(checked.body).toEqual({ kind, format, warnings: wrapped.body.warnings });
  for (const text of keeps) expect(userdata).toContain(text);
  if (parts === undefined) return;
  const contents = (await splitMime(userdata)).map(({ content }) => content.toString());
  expect(contents).toEqual([
    ...parts.map((text) => expect.stringContaining(text)),
    expect.stringMatching(/^#cloud-boothook/),
  ]);
});

describeWith("bash", "curl")("run on a machine", () => {
  it.each(cases.filter(({ run }) => run))("$name", async (each) => {
    const { handle, wrapped } = await submit(each);
    const host = machine({ ...bashCurl, shell: ["sh"] });
    await host.boot(wrapped.body.userdata, { env: { READY_DIR: host.path() } }).finished;
    const { state, reason = "", file = "userdata" } = each.run;
    expect(await server.read(handle)).toMatchObject({ state, reason: expect.stringContaining(reason) });
    expect(() => readFileSync(host.path(file))).not.toThrow();
  });
});
