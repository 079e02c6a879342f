// Builds the OpenAPI 3.1 document from the route table and the schemas that validate requests.
import { z } from "zod";
import { STREAM } from "../signals/signal.js";
import * as answers from "./responses.js";
import { pathParameters, routeGroups, type Route } from "./routes.js";
import { changes, settings } from "./settings.js";

const freeText = z.union([z.string(), z.unknown()]).optional().describe("Text. Any other value is taken as its JSON");

/** This schema is for the document alone: the signal reader takes much that no schema can describe. */
const signalFields = z
  .object({
    status: z
      .string()
      .min(1)
      .optional()
      .meta({ description: "SUCCESS, FAILURE or PROGRESS", examples: ["SUCCESS"] }),
    exit_code: z
      .union([z.int(), z.string().min(1)])
      .optional()
      .describe("In place of status: 0 is success, all else failure"),
    id: z.union([z.string(), z.number()]).nullish(),
    reason: freeText,
    data: z.unknown().optional(),
    log: freeText,
  })
  .describe("Give a status or an exit_code, here or in the query. A failure may count even if another field is wrong");

type Defaults = Record<string, unknown>;

/** The heading of the routes that take a token in place of a key. */
const FROM_MACHINES = "Requests from machines";

const WAIT_OUTCOMES = {
  409: "The wait ended badly",
  503: "The wait is not over yet, or the server cannot tell: ask again",
};

const capitalize = (text: string) => text.replace(/^./, (first) => first.toUpperCase());
const toSchemaUri = (id: string) => `#/components/schemas/${id}`;
const toJsonSchema = (schema: z.ZodType) => ({ ...z.toJSONSchema(schema, { io: "input" }), $schema: undefined });
const plainText = { "text/plain": { schema: { type: "string" } } };

class Components {
  readonly #registry = z.registry<{ id: string }>();
  readonly #defaults = new Map<string | undefined, Defaults>();

  constructor(named: Record<string, unknown>) {
    for (const [id, schema] of Object.entries(named)) if (schema instanceof z.ZodType) this.content(schema, id);
  }

  /** `id` names the schema, unless it has a name already. */
  content(schema: z.ZodType, id = "", type = "application/json") {
    if (!this.#registry.has(schema)) this.#registry.add(schema, { id: capitalize(id) });
    return { [type]: { schema: { $ref: toSchemaUri(this.#registry.get(schema)?.id ?? id) } } };
  }

  /** `schema` must have its name already. */
  addDefaults(schema: z.ZodType, defaults: Defaults): void {
    this.#defaults.set(this.#registry.get(schema)?.id, defaults);
  }

  schemas() {
    const schemas = Object.entries(z.toJSONSchema(this.#registry, { io: "input", uri: toSchemaUri }).schemas);
    for (const [id, { properties = {} }] of schemas)
      for (const [name, value] of Object.entries(this.#defaults.get(id) ?? {}))
        if (name in properties) properties[name] = { ...(properties[name] as object), default: value };
    return Object.fromEntries(schemas.map(([id, schema]) => [id, { ...schema, $schema: undefined, $id: undefined }]));
  }
}

function describeParameters(shape: Record<string, z.ZodType>, place: "path" | "query", defaults: Defaults = {}) {
  return Object.entries(shape).map(([name, schema]) => ({
    name,
    in: place,
    required: place === "path",
    allowEmptyValue: (place === "query" && schema.safeParse("").success) || undefined,
    // zod leaves out the default of a schema that transforms its input, so the schema is asked for it.
    schema: {
      ...toJsonSchema(schema),
      default: place === "query" ? (defaults[name] ?? schema.safeParse(undefined).data) : undefined,
    },
  }));
}

/** `outcomes` are the statuses other than 200 that tell how a wait stands, and are no fault. */
function describeResponses(components: Components, content: object, outcomes: Record<number, string> = {}) {
  const problem = components.content(answers.problemDocument, "", "application/problem+json");
  return {
    200: { description: "Success", content },
    ...Object.fromEntries(
      Object.entries(outcomes).map(([status, description]) => [status, { description, content: problem }]),
    ),
    default: { description: "A problem, as RFC 9457 has it", content: problem },
  };
}

function describeApiOperation(
  components: Components,
  operationId: string,
  { path, role, summary, details, query, body, defaults, answer }: Route,
) {
  const inPath = Object.entries(pathParameters.shape).filter(([name]) => path.includes(`{${name}}`));
  const content = (schema: z.ZodType | "signal" | "userdata" | "text", suffix: "Request" | "Answer") => {
    if (schema === "text") return plainText;
    if (schema === "userdata")
      return {
        "text/plain": { schema: { type: "string", minLength: 1 }, example: "#!/bin/sh\necho ready\n" },
        "application/gzip": {},
        ...(suffix === "Answer" && components.content(answers.wrappedUserdata)),
      };
    return components.content(schema === "signal" ? signalFields : schema, operationId + suffix);
  };
  const requestBody = body && {
    required: typeof body === "object" ? !body.safeParse({}).success : body === "userdata",
    content: content(body, "Request"),
  };
  if (typeof body === "object" && defaults !== undefined) components.addDefaults(body, defaults);
  return {
    operationId,
    summary,
    description: `${details ?? ""} It needs a key with the role ${role}${role === "admin" ? "" : " or higher"}.`.trim(),
    parameters: [
      ...describeParameters(Object.fromEntries(inPath.map(([name, schema]) => [name, schema.unwrap()])), "path"),
      ...describeParameters(query.shape, "query", defaults),
    ],
    requestBody,
    responses: describeResponses(
      components,
      content(answer, "Answer"),
      operationId === "getResult" ? WAIT_OUTCOMES : {},
    ),
  };
}

function describeSignalOperations(components: Components, suffix: string, inPath: string[], security: object[]) {
  const describeMethod = (method: string) => ({
    tags: [FROM_MACHINES],
    operationId: `${method}Signal${suffix}`,
    summary: "Signal as a machine. The fields may also come as a form or in the query",
    security,
    parameters: describeParameters(Object.fromEntries(inPath.map((name) => [name, z.string()])), "path"),
    requestBody: { content: components.content(signalFields) },
    responses: describeResponses(components, components.content(answers.signalAnswer)),
  });
  return { post: describeMethod("post"), put: describeMethod("put") };
}

/** These schemas too are for the document alone. */
function describeCallOperations(components: Components) {
  const security = [{ token: [] }, { bearerToken: [] }];
  const inPath = (...names: string[]) =>
    describeParameters(Object.fromEntries(names.map((name) => [name, z.string()])), "path");
  const beatQuery = {
    id: z.string().optional().describe("The machine. A bound token names it"),
    offset: z
      .int()
      .min(0)
      .lt(1e15)
      .optional()
      .describe("Where the body begins in the stream. Without it, the body is appended"),
    stream: z.string().regex(STREAM).optional().describe("Random for each boot"),
    logs: z.enum(["live", "keep"]).default("live").describe("`keep` keeps the output after the machine's success"),
    body: z
      .enum(["log"])
      .optional()
      .describe("Keeps release 0.1.0, which has no beats, from reading the body as a signal"),
  };
  const dataQuery = {
    id: z.string().min(1).optional().describe("One of that handle's machines"),
    field: z.string().min(1).max(255).optional().describe("One key of the data"),
    timeout: z.number().min(0).max(43_200).default(25).describe("For how many seconds to wait"),
  };
  const beat = {
    tags: [FROM_MACHINES],
    operationId: "postBeat",
    summary: "Beat as a machine, with its output since the last beat",
    security,
    parameters: [...inPath("id"), ...describeParameters(beatQuery, "query")],
    requestBody: { content: plainText },
    responses: describeResponses(components, components.content(answers.beatAnswer)),
  };
  const data = {
    tags: [FROM_MACHINES],
    operationId: "getOthersData",
    summary: "Wait, as a machine, for the data of a handle that the setting `reads` names",
    security,
    parameters: [...inPath("id", "name"), ...describeParameters(dataQuery, "query")],
    responses: describeResponses(components, { ...plainText, "application/json": { schema: {} } }, WAIT_OUTCOMES),
  };
  return { "/signal/{id}/beat": { post: beat }, "/signal/{id}/data/{name}": { get: data } };
}

export function buildOpenApiDocument(version: string, publicUrl: string) {
  const components = new Components({ ...answers, settings, changes, signalFields });
  const describeOpenRoute = (operationId: string, summary: string, content: object) => ({
    get: { tags: ["Server"], operationId, summary, security: [], responses: describeResponses(components, content) },
  });
  const paths: Record<string, object> = {
    "/signal/{id}": describeSignalOperations(components, "", ["id"], [{ token: [] }, { bearerToken: [] }]),
    "/signal/{id}/{token}": describeSignalOperations(components, "ToUrl", ["id", "token"], []),
    ...describeCallOperations(components),
    "/healthz": describeOpenRoute("getHealth", "Whether the process is up", components.content(answers.health)),
    "/readyz": describeOpenRoute("getReadiness", "Whether signals can be stored", components.content(answers.health)),
    "/openapi.json": describeOpenRoute("getOpenApi", "The OpenAPI document", {
      "application/json": { schema: { type: "object" } },
    }),
  };
  for (const [tag, group] of Object.entries(routeGroups)) {
    for (const [operationId, route] of Object.entries<Route>(group)) {
      const operation = { tags: [tag], ...describeApiOperation(components, operationId, route) };
      paths[route.path] = { ...paths[route.path], [route.method]: operation };
    }
  }
  return {
    openapi: "3.1.0",
    info: { title: "waitcond", version, summary: "A wait-condition signal server" },
    servers: [{ url: publicUrl }],
    security: [{ apiKey: [] }],
    tags: [...Object.keys(routeGroups), FROM_MACHINES].map((name) => ({ name })),
    paths,
    components: {
      schemas: components.schemas(),
      securitySchemes: {
        apiKey: { type: "http", scheme: "bearer", description: "An API key" },
        token: { type: "apiKey", in: "header", name: "X-Auth-Token", description: "A handle's token" },
        bearerToken: { type: "http", scheme: "bearer", bearerFormat: "JWT", description: "A handle's token" },
      },
    },
  };
}
