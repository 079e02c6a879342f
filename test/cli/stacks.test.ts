import { useServer } from "../support/server.js";
import { createStacks, MASTER, MINION, STACK_ID, TENANT } from "../support/stacks.js";
import { runHere } from "./in-process.js";

const server = useServer();
let keys: Awaited<ReturnType<typeof createStacks>>;
beforeAll(async () => void (keys = await createStacks(server)));

const waitcond = (words: string, key = server.adminKey) =>
  runHere(words.split(" "), { ...server.env, WAITCOND_API_KEY: key });
const names = async (words: string, key?: string) =>
  (await waitcond(`${words} --field name`, key)).stdout.split("\n").slice(0, -1);
const suggestions = (text: string) => [...text.matchAll(/waitcond (.+)$/gm)].map(([, words]) => words);

it("finds a stack by name or id, in every project that the key reaches", async () => {
  const all = [MINION, MASTER, "theirs", "old"];
  expect(await names("list --stack prod-k8s")).toEqual(all);
  expect(await names("list --stack prod-k8s", keys.heat)).toEqual(all);
  expect(await names("list --stack prod-k8s", keys.tenant)).toEqual([MINION, MASTER]);
  expect(await names(`list --stack ${STACK_ID.toUpperCase()}`)).toEqual([MINION, MASTER]);
  expect(await names("list --stack prod-k8s --state failed")).toEqual([MINION]);
  expect(await names("list --stack prod-k8s --project heat")).toEqual(["old"]);
});

it("shows stack and resource, each with a command that works as pasted", async () => {
  const { stdout } = await waitcond("list --stack prod-k8s", keys.heat);
  expect(stdout).toMatch(/^prod-k8s \/ minions\/0\/handle \(rolled back\) +failed /m);
  expect(stdout).toMatch(/^prod-k8s \/ old_handle +pending .*\n {2}waitcond show old$/m);
  expect(suggestions(stdout)).toHaveLength(4);
  for (const words of suggestions(stdout)) expect(await waitcond(words, keys.heat)).toMatchObject({ code: 0 });
});

it("lists all projects, with a column for the project and no control code from a label", async () => {
  expect(await waitcond("list")).toMatchObject({ stdout: "", stderr: expect.stringContaining("--all-projects") });
  const { stdout } = await waitcond("list --all-projects");
  expect(stdout).toMatch(new RegExp(`^${TENANT} +<b>db</b> / db +pending `, "m"));
  expect(stdout).not.toContain("\u001b");
});

it("heads a handle with its stack and resource, and keeps its project in what it suggests", async () => {
  const { stdout } = await waitcond(`show ${MINION} --project ${TENANT}`);
  expect(stdout).toMatch(/^prod-k8s \/ minions\/0\/handle \(rolled back\) failed: /);
  expect(stdout).toMatch(new RegExp(`Name +${MINION}`));
  expect(suggestions(stdout)).toEqual([`data ${MINION} 1 --project ${TENANT}`]);
  expect(await waitcond(suggestions(stdout)[0])).toMatchObject({ code: 0 });
});

it("names the likely causes when a handle is not there", async () => {
  expect((await waitcond(`show ${MINION}`)).stderr).toMatch(/another project.*its owner.*retention/);
});

it("makes a key with subprojects, and shows that it has them", async () => {
  const key = (await waitcond("key create ops --role read --project heat --subprojects")).stdout.trim();
  expect(await names(`list --project ${TENANT} --state failed`, key)).toEqual([MINION]);
  expect((await waitcond("key list")).stdout).toMatch(/^ops +read +heat and its subprojects /m);
  expect((await waitcond("whoami", key)).stdout).toMatch(/Reaches +heat and its subprojects/);
});
