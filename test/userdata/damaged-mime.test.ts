// Of each of these, cloud-init's parser and ours would make different parts, so a script could be lost unseen.
import { splitMime } from "../../src/userdata/mime.js";
import { mimeOf, refusalOf, wrap } from "./wrapping.js";

const SCRIPT = "#!/bin/sh\nexit 3";
const plain = mimeOf(["text/x-shellscript", SCRIPT]);
const encoded = mimeOf(
  ["text/x-shellscript\nContent-Transfer-Encoding: base64", btoa("#!/bin/sh")],
  ["text/x-shellscript", SCRIPT],
);

it.each([
  ["a misspelt multipart", plain.replace("multipart", "mulitpart"), "misspelt"],
  ["text after the boundary's name", plain.replace('"B"\n', '"B" '), "no valid boundary"],
  [
    "a mistyped boundary after base64",
    encoded.replace("\n--B\nContent-Type: text/x-shellscript\n\n", "\n-B\n"),
    "not base64",
  ],
  ["plain text that is declared as base64", encoded.replace(btoa("#!/bin/sh"), SCRIPT), "part 1"],
  [
    "raw UTF-8 that is declared as quoted-printable",
    mimeOf(["text/x-shellscript\nContent-Transfer-Encoding: quoted-printable", "#!/bin/sh\necho é==\nexit 3"]),
    "not ASCII",
  ],
  [
    "an inner multipart with no part",
    mimeOf(["text/plain", "a"], ["multipart/mixed; boundary=C", `--D\n\n${SCRIPT}`]),
    "within",
  ],
  ["a closing boundary at the top", plain.replace("--B\n", "--B--\n--B\n"), "closing boundary"],
  ["a lone carriage return after a boundary", encoded.replace(/--B\n(?=.*\n\n)/, "--B\r"), "carriage return"],
  ["a lone carriage return in a header", plain.replace("shellscript\n", "shellscript\rA: b\n"), "carriage return"],
  ["a stray line among headers", plain.replace("shellscript\n", "shellscript\nFrom a\nb\n"), "no header"],
])("refuses MIME with %s", async (_, body, said) => {
  expect(await refusalOf(wrap(undefined, body))).toMatchObject({
    cause: "unsupported_kind",
    detail: expect.stringContaining(said),
  });
});

it("takes a boundary on a header's second line, with no blank line after the headers", async () => {
  const body = plain.replace("; boundary", ";\n boundary").replaceAll("\n\n", "\n");
  expect((await splitMime(await wrap(undefined, body)))[0].content.toString()).toBe(SCRIPT);
});

it("adds no line to a part in which another header names a boundary", async () => {
  const text = "--C\n#!/bin/sh";
  const [part] = await splitMime(await wrap(undefined, mimeOf(["application/x-own\nX-Own: a; boundary=C", text])));
  expect(part.content.toString()).toBe(text);
});

describe("MIME as people and their tools write it is not damaged", () => {
  const listScripts = async (body: string) =>
    (await splitMime(await wrap(undefined, body)))
      .filter(({ type }) => type === "text/x-shellscript")
      .map(({ content }) => content.toString().replaceAll("\r\n", "\n").trim());

  it("with the mixed line ends of Terraform's cloudinit_config", async () => {
    const head = 'Content-Type: multipart/mixed; boundary="MIMEBOUNDARY"\nMIME-Version: 1.0\r\n\r\n';
    const headers = "Content-Transfer-Encoding: 7bit\r\nContent-Type: text/x-shellscript\r\nMime-Version: 1.0\r\n";
    const part = `--MIMEBOUNDARY\r\n${headers}\r\n${SCRIPT}\n\r\n`;
    expect(await listScripts(`${head}${part}${part}--MIMEBOUNDARY--\r\n`)).toEqual([SCRIPT, SCRIPT]);
  });

  it.each(["\n--//--\n", "\n--//--", "\n--//-- \n", "\n", ""])("with // and the ending %j", async (ending) => {
    const body =
      'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="//"\n\n' +
      `--//\nContent-Type: text/x-shellscript; charset="us-ascii"\n\n${SCRIPT}\n` +
      `--//\nContent-Type: text/x-shellscript\nContent-Transfer-Encoding: base64\n\n${btoa(SCRIPT)}${ending}`;
    for (const text of [body, body.replaceAll("\n", "\r\n")]) expect(await listScripts(text)).toEqual([SCRIPT, SCRIPT]);
  });
});
