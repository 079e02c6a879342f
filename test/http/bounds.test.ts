// The OpenAPI document states the bounds that the server checks, so that a generated client or a gateway agrees with it.
import { z } from "zod";
import { buildOpenApiDocument } from "../../src/api/openapi.js";
import { settings } from "../../src/api/settings.js";

const { paths, components } = JSON.parse(JSON.stringify(buildOpenApiDocument("0", "https://wait.example")));
const documented = z.fromJSONSchema(components.schemas.Settings);

it.each([
  ["count", [1, 100_000, "7", " 7.0 "], [0, "0", 100_001, 1.5, "", "seven"]],
  ["timeout", [1, 604_800, "90", "1h 30m", "1.5H", "PT15M", "P1DT2H"], [0, 604_801, "", "soon", "-5"]],
  ["keep", [1, "Forever", "7d"], [0, "", "never"]],
  ["strict", [true, "TRUE", " false "], ["", "yes", 1]],
  ["expect", [["a", 7, "Zoë"], ["a".repeat(255)]], [[], [""], [1e17], ["a\u0001b"], ["a".repeat(256)]]],
  ["labels", [{ a: "b", n: 1, on: true }], [{ a: "b".repeat(256) }, { a: {} }]],
])("takes and refuses the same values of %s as the server", (name, good, bad) => {
  for (const schema of [settings, documented]) {
    const isTaken = (value: unknown) => schema.safeParse({ [name]: value }).success;
    expect([...good, ...bad].filter(isTaken)).toEqual(good);
  }
});

it("says which bodies are needed", () => {
  const isRequired = (action: string) => paths[`/v1/handles/{name}/${action}`].post.requestBody.required;
  expect(["extend", "userdata", "cancel"].map(isRequired)).toEqual([true, true, false]);
});

it("names the statuses by which a result tells how the wait stands", () => {
  expect(Object.keys(paths["/v1/handles/{name}/result"].get.responses)).toEqual(["200", "409", "503", "default"]);
});
