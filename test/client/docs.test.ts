// Runs the examples of docs/typescript.md.
import { codeBlocks } from "../support/files.js";
import { run } from "../support/processes.js";
import { useServer } from "../support/server.js";

const server = useServer();
const page = codeBlocks("docs/typescript.md");
const [first, printed] = page["The TypeScript client"];

const runModule = (text: string) => run(process.execPath, ["--input-type=module", "-e", text], { env: server.env });

it("the first example prints what the page shows, even on a handle that has failed before", async () => {
  await server.signal(await server.ok("PUT", "/v1/handles/web?reset=true"), { status: "FAILURE" });
  expect(await runModule(first)).toEqual({ code: 0, stdout: printed, stderr: "" });
});

it("the examples of wrapping and of retrying go on from the first", async () => {
  const [[wrapping], [retrying]] = [page["Give a machine its userdata"], page["Handle errors and outages"]];
  const ran = await runModule(`${first}${wrapping}${retrying}console.log(userdata);`);
  expect(ran).toEqual({ code: 0, stdout: expect.stringContaining("packages: [nginx]"), stderr: "" });
});

it("the example of following machines prints their states and output", async () => {
  const handle = await server.ok("PUT", "/v1/handles/web?reset=true");
  await server.signal(handle, { status: "FAILURE", id: "a", log: "oops" });
  const ran = await runModule(page["Follow the machines' output"][0]);
  expect(ran).toEqual({ code: 0, stdout: expect.stringMatching(/^a failed\na "oops.*"\n$/), stderr: "" });
});
