// The Pulumi program of docs/pulumi.md with the real SDK and its mocks. pulumi.slow.ts has the real engine.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { codeBlocks, projectPath, projectText } from "../support/files.js";
import { run } from "../support/processes.js";
import { describeUnlessMissing } from "../support/programs.js";
import { useServer } from "../support/server.js";
import { copyProject, missingPackages } from "./pulumi/project.js";
import { tellStory, type Stack } from "./pulumi/story.js";

it.each(["cloud-config.yaml", "index.ts"])("docs/pulumi.md shows integrations/pulumi/%s as it is", (file) => {
  expect(Object.values(codeBlocks("docs/pulumi.md")).flat()).toContain(projectText(`integrations/pulumi/${file}`));
});

describeUnlessMissing(missingPackages)("the Pulumi program under the SDK's mocks", () => {
  const server = useServer();
  const config: Record<string, string> = {};

  function runProgram(...args: string[]) {
    const { cwd, env } = stack.project;
    const options = { cwd, env: { ...env, PULUMI_CONFIG: JSON.stringify(config) } };
    return run(process.execPath, [projectPath("test/client/pulumi/mock-engine.cjs"), ...args], options);
  }

  const stack: Stack = {
    project: undefined,
    configure: (key, value) => void (config[`waitcond-example:${key}`] = value),
    preview: () => runProgram("preview"),
    up: (replace) => runProgram("up", ...(replace ? [replace] : [])),
    readOutputs: () => JSON.parse(readFileSync(join(stack.project.cwd, "outputs.json"), "utf8")),
  };

  beforeAll(async () => {
    stack.project = copyProject(server);
    const compiled = await run(process.execPath, ["node_modules/typescript/bin/tsc"], stack.project);
    expect(compiled).toEqual({ code: 0, stdout: "", stderr: "" });
  });

  tellStory(server, stack);
});
