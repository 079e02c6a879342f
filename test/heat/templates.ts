// Pieces of templates, and what the tests ask of any stack.
import { soon, type Stack } from "./stacks.js";

export const handle = { type: "OS::Heat::WaitConditionHandle" };
export const condition = (properties = {}) => ({
  type: "OS::Heat::WaitCondition",
  properties: { handle: { get_resource: "handle" }, timeout: 600, ...properties },
});
export const cfnCondition = (properties = {}) => ({
  type: "AWS::CloudFormation::WaitCondition",
  properties: { Handle: { get_resource: "handle" }, Timeout: "600", ...properties },
});
export const value = (value: unknown) => ({ type: "OS::Heat::Value", properties: { value } });
export const plain = (properties = {}) => ({ handle, condition: condition(properties) });

/** A script in which `wc_notify` is the handle's curl_cli. */
export const script = (text = "wc_notify", curl: object = { get_attr: ["handle", "curl_cli"] }) => ({
  str_replace: { template: `#!/bin/sh\n${text}\n`, params: { wc_notify: curl } },
});

export const server = (user_data: unknown = script(), properties = {}) => ({
  type: "OS::Nova::Server",
  properties: { user_data_format: "RAW", user_data, ...properties },
});

export const group = (count: number, resource_def: object) => ({
  type: "OS::Heat::ResourceGroup",
  properties: { count, resource_def },
});

export const nestedTemplate = (resources: object, parameters: string[] = []) =>
  JSON.stringify({
    heat_template_version: "2018-08-31",
    parameters: Object.fromEntries(parameters.map((name) => [name, { type: "string" }])),
    resources,
  });

export const attributes = async (stack: Stack, name: string) =>
  soon(async () => {
    const found = await stack.resource(name);
    return /^(?!INIT).*_COMPLETE$/.test(found.resource_status) && found.attributes;
  });

export const ends = async (stack: Stack, status: string) => expect(await stack.outcome()).toMatchObject({ status });

/** Gives the condition's reason once it waits with one like this. */
export const reasonShown = (stack: Stack, pattern: RegExp, name = "condition") =>
  soon(async () => {
    const found = (await stack.resources()).filter((each) => each.resource_name === name);
    const waiting = found.find((each) => each.resource_status.endsWith("IN_PROGRESS"));
    return pattern.test(waiting?.resource_status_reason ?? "") && waiting.resource_status_reason;
  });

export const eventShown = (stack: Stack, text: string) =>
  soon(async () => (await stack.events()).find((event) => event.resource_status_reason.includes(text)));

/** Changes if any resource is replaced. */
export async function physicalIds(stack: Stack) {
  return (await stack.resources()).map((each) => `${each.resource_name} ${each.physical_resource_id}`).sort();
}

/** Runs the command that a failure's event gives, and gives its output. */
export async function followPointer(stack: Stack, waitcond: { cli(args: string[]): Promise<{ stdout: string }> }) {
  const { resource_status_reason: text } = await eventShown(stack, "To see why: waitcond ");
  return (await waitcond.cli(text.replace("To see why: waitcond ", "").split(" "))).stdout;
}
