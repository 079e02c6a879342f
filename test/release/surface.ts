// What programs are written against, as lists of facts. A later release must still have every one.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { parse } from "yaml";
import { projectPath, projectText } from "../support/files.js";
import { run } from "../support/processes.js";
import { bin } from "../support/server.js";

/** Each route, parameter, field, type and listed value of an OpenAPI document. */
export function apiFacts(document) {
  const facts = new Set<string>();
  /** What a request must hold. A later release may demand nothing more. */
  const demands = new Set<string>();

  function walk(schema, at: string, isRequest: boolean, within: string[] = []) {
    if (typeof schema !== "object") return;
    if (schema.$ref !== undefined) {
      const name = schema.$ref.split("/").at(-1);
      if (!within.includes(name)) walk(document.components.schemas[name], at, isRequest, [...within, name]);
      return;
    }
    facts.add(at);
    for (const type of [schema.type ?? []].flat()) facts.add(`${at} is ${type}`);
    for (const value of [schema.enum ?? schema.const ?? []].flat()) facts.add(`${at} = ${value}`);
    for (const name of schema.required ?? []) (isRequest ? demands : facts).add(`${at}.${name} is required`);
    const parts = [
      ...Object.entries(schema.properties ?? {}).map(([name, part]) => [part, `${at}.${name}`]),
      ...[schema.anyOf, schema.oneOf, schema.allOf].flatMap((each) => each ?? []).map((part) => [part, at]),
      [schema.items, `${at}[]`],
      [schema.additionalProperties, `${at}.*`],
    ];
    for (const [part, place] of parts) walk(part, place, isRequest, within);
  }

  function walkContent(content = {}, at: string, isRequest: boolean) {
    for (const [type, { schema }] of Object.entries(content)) walk(schema, `${at} ${type}`, isRequest);
  }

  for (const [path, item] of Object.entries(document.paths)) {
    for (const [method, { parameters = [], requestBody, responses }] of Object.entries(item)) {
      const route = `${method.toUpperCase()} ${path}`;
      facts.add(route);
      for (const { name, schema, required } of parameters) {
        walk(schema, `${route} ?${name}`, true);
        if (required) demands.add(`${route} ?${name} is required`);
      }
      walkContent(requestBody?.content, `${route} takes`, true);
      for (const [status, { content }] of Object.entries(responses)) walkContent(content, `${route} ${status}`, false);
    }
  }
  return { facts, demands };
}

/** What a program written against `before` could trip over. */
export function apiBreaks(before, after): string[] {
  const [old, now] = [apiFacts(before), apiFacts(after)];
  const isOfOldPart = (demand: string) => old.facts.has(demand.replace(/(\.\w+| \?\w+) is required$/, ""));
  return [
    ...[...old.facts].filter((fact) => !now.facts.has(fact)).map((fact) => `gone: ${fact}`),
    ...[...now.demands].filter((each) => !old.demands.has(each) && isOfOldPart(each)).map((each) => `new: ${each}`),
  ];
}

async function commandFacts(words: string[]): Promise<string[]> {
  const { stdout } = await run(process.execPath, [bin, ...words, "--help"]);
  const help = stdout.replace(/^Examples:[^]*/m, "");
  const command = ["waitcond", ...words].join(" ");
  const flags = [...help.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)/gm)].flatMap(([, ...names]) => names.filter(Boolean));
  const variables = help.match(/WAITCOND_[A-Z_]+/g) ?? [];
  const facts = [command, ...[...flags, ...variables].map((each) => `${command} ${each}`)];
  const listed = /^Usage: .*\[command\]/.test(help) ? [...help.matchAll(/^ {2}([a-z][\w-]*)/gm)] : [];
  const below = listed.filter(([, name]) => name !== "help").map(([, name]) => commandFacts([...words, name]));
  return [...facts, ...(await Promise.all(below)).flat()];
}

const listFiles = (folder: string, ending: string) =>
  readdirSync(projectPath(folder), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(ending))
    .sort();

/** The provider's attributes, from the pages that are generated from its schema. */
function providerFacts(): string[] {
  const folder = "integrations/terraform-provider/docs";
  return listFiles(folder, ".md").flatMap((file) => {
    const [, schema] = projectText(`${folder}/${file}`).split("\n## Schema\n");
    return schema.split("\n### ").flatMap((section) =>
      [...section.matchAll(/^- `(\w+)` \(([^,)]+)/gm)].flatMap(([, name, type]) => {
        const attribute = `provider ${file.slice(0, -".md".length)} ${name}`;
        return [`${attribute} is ${type}`, ...(section.startsWith("Optional") ? [`${attribute} is optional`] : [])];
      }),
    );
  });
}

/** The options and results of Ansible's modules, from their own documentation. */
function ansibleFacts(): string[] {
  const folder = "integrations/ansible/plugins";
  return listFiles(folder, ".py").flatMap((file) => {
    const source = projectText(`${folder}/${file}`);
    const readBlock = (name: string) => parse(new RegExp(`${name} = """([^]*?)"""`).exec(source)?.[1] ?? "") ?? {};
    const options = Object.entries<{ required?: boolean }>(readBlock("DOCUMENTATION").options ?? {})
      .filter(([name]) => !name.startsWith("_"))
      .flatMap(([name, { required }]) => [`takes ${name}`, ...(required ? [] : [`needs no ${name}`])]);
    const results = Object.keys(readBlock("RETURN")).map((name) => `gives ${name}`);
    return [...options, ...results].map((fact) => `ansible ${basename(file, ".py")} ${fact}`);
  });
}

/** Commands, flags, variables, the client's exports, error codes with their statuses, and the engines' names. */
export async function otherFacts(): Promise<string[]> {
  const client = await import("../../src/client/index.js");
  const { problemTypes } = await import("../../src/problems/problem.js");
  const facts = [
    ...(await commandFacts([])),
    ...Object.keys(client).map((name) => `export ${name}`),
    ...Object.getOwnPropertyNames(client.Client.prototype).map((name) => `Client.${name}`),
    ...Object.entries(problemTypes).map(([code, { status }]) => `${status} ${code}`),
    ...providerFacts(),
    ...ansibleFacts(),
  ];
  return [...new Set(facts)];
}
