import { buildOpenApiDocument } from "../../src/api/openapi.js";
import { code, escapeText, renderPage, renderTable } from "./markdown.js";

const document = buildOpenApiDocument("", "");
const findSchema = (content) => content?.["application/json"]?.schema;
const nameOf = (schema) => schema?.$ref?.split("/").at(-1);
const resolve = (schema) => document.components.schemas[nameOf(schema)] ?? schema;

function renderField(name, given, isRequired) {
  const schema = resolve(given);
  const choices = [schema, schema.items, ...(schema.anyOf ?? [])].flatMap((each) => each?.enum ?? []);
  const meaning = [schema.description, choices.length > 0 && `Takes ${choices.map(code).join(", ")}`];
  const hasDefault = schema.default !== undefined && schema.default?.length !== 0 && schema.default !== null;
  const fallback = hasDefault ? [schema.default].flat().map(code).join(", ") : "";
  return [code(name), isRequired ? "Required" : fallback, escapeText(meaning.filter(Boolean).join(". "))];
}

function renderQuery({ parameters = [] }) {
  const rows = parameters
    .filter((parameter) => parameter.in === "query" && parameter.name !== "project")
    .map(({ name, schema, required }) => renderField(name, schema, required));
  return renderTable(["In the query", "Default", "Meaning"], rows);
}

/** These bodies have a page of their own. */
const BODIES = {
  Settings: "The body has the handle's [settings](settings.md#settings-of-a-handle).",
  Changes: "The body has the [settings](settings.md#settings-of-a-handle) to change, `add_labels` or `remove_labels`.",
  SignalFields: "The body is [a signal](../signalling.md).",
};

function renderBody({ requestBody }) {
  const schema = findSchema(requestBody?.content);
  const { properties = {}, required = [] } = resolve(schema) ?? {};
  const rows = Object.entries(properties).map(([name, field]) => renderField(name, field, required.includes(name)));
  return BODIES[nameOf(schema)] ?? renderTable(["In the body", "Default", "Meaning"], rows);
}

function renderOperation(operation) {
  const { route, operationId, summary, description } = operation;
  const text = [`${summary}.`, description].filter(Boolean).join(" ");
  return [`### ${operationId}`, code(route), text, renderQuery(operation), renderBody(operation)];
}

export function renderRoutes() {
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, route: `${method.toUpperCase()} ${path}` })),
  );
  const renderTag = ({ name }) => {
    const tagged = operations.filter(({ tags }) => tags.includes(name));
    const rows = tagged.map(({ route, operationId, summary }) => [
      `[${code(route)}](#${operationId.toLowerCase()})`,
      summary,
    ]);
    return [`## ${name}`, renderTable(["Route", "Does"], rows), tagged.map(renderOperation)];
  };
  return renderPage("Routes", "the tables in src/api/routes", [
    "[Call the API](../api.md) explains requests, lists, errors and waits. A running server describes the fields of every answer at `/openapi.json`. The routes under `/v1` are also methods of the [TypeScript client](../typescript.md), mostly under the names that head them here, and each takes `project` in its query.",
    document.tags.map(renderTag),
  ]);
}
