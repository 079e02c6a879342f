// The first promise: programs written against a release keep working. Anything may be added, and nothing taken away.
import { buildOpenApiDocument } from "../../src/api/openapi.js";
import { releases, savedBy } from "./frozen.js";
import { apiBreaks, otherFacts } from "./surface.js";

const current = () => JSON.parse(JSON.stringify(buildOpenApiDocument("0", "https://wait.example")));

it("would notice a route, field or value that has gone, and a field that has become required", () => {
  const changed = current();
  delete changed.paths["/v1/handles/{name}/cancel"];
  const { Handle, CreateKeyRequest } = changed.components.schemas;
  delete Handle.properties.late;
  Handle.properties.state.enum.pop();
  CreateKeyRequest.required.push("owner");
  expect(apiBreaks(current(), changed)).toEqual(
    expect.arrayContaining([
      "gone: POST /v1/handles/{name}/cancel",
      expect.stringMatching(/^gone: .*\.late$/),
      expect.stringMatching(/^gone: .*\.state = cancelled$/),
      "new: POST /v1/keys takes application/json.owner is required",
    ]),
  );
});

it("would let a route, an optional field and a value be added", () => {
  const changed = current();
  changed.paths["/v1/handles/{name}/other"] = changed.paths["/v1/handles/{name}/cancel"];
  const { Handle, CreateKeyRequest } = changed.components.schemas;
  Handle.properties.owner = CreateKeyRequest.properties.owner = { type: "string" };
  Handle.required.push("owner");
  CreateKeyRequest.properties.role.enum.push("audit");
  expect(apiBreaks(current(), changed)).toEqual([]);
});

describe.each(releases)("release %s", (release) => {
  it("has lost no route or field", () => expect(apiBreaks(savedBy(release, "openapi"), current())).toEqual([]));

  it("has lost no command, flag, variable, export or code", async () => {
    const now = await otherFacts();
    expect(savedBy(release, "surface").filter((fact) => !now.includes(fact))).toEqual([]);
  });
});
