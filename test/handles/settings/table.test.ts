import { buildOpenApiDocument } from "../../../src/api/openapi.js";
import { readSettings, settings } from "../../../src/api/settings.js";
import { defaultSettings } from "../../../src/handles/handle.js";
import { defaultValues, formatSettings, settingRows } from "../../../src/handles/settings/table.js";

const defaults = Object.fromEntries(settingRows.map(([name, row]) => [name, row.default]));

it("keeps the stored keys and the defaults of 0.1.0", () => {
  expect(defaultSettings).toMatchObject({
    count: null,
    timeoutSeconds: 1800,
    start: "now",
    expected: null,
    maxFailures: 0,
    idleTimeoutSeconds: null,
    strict: false,
    failOnMalformed: false,
    keepSeconds: 2_592_000,
    labels: {},
  });
});

it("takes each default in a request, and null in its place", () => {
  const nulls = Object.fromEntries(settingRows.map(([name]) => [name, null]));
  for (const given of [defaults, nulls]) expect(readSettings(settings.parse(given))).toEqual(defaultValues);
});

it("gives the defaults in the OpenAPI document, but not for a PATCH, which leaves other settings alone", () => {
  const { components, paths } = buildOpenApiDocument("0", "https://wait.example");
  const { Settings, Changes } = components.schemas;
  for (const [name, value] of Object.entries(defaults)) {
    expect(Settings.properties[name].default).toEqual(value);
    expect(Changes.properties[name]).not.toHaveProperty("default");
  }
  const { parameters } = paths["/v1/handles/{name}/wait"].get;
  expect(parameters.find(({ name }) => name === "timeout").schema.default).toBe(25);
});

it("formats each kind of setting for people", () => {
  const given = { ...defaults, expect: ["a", "b"], max_failures: 1200, strict: true, keep: "forever" };
  expect(formatSettings(given)).toMatchObject({
    Timeout: "30m",
    "Expected ids": "a, b",
    "Failures tolerated": "1,200",
    "Idle timeout": null,
    Strict: "yes",
    "Fails on malformed": null,
    "Kept once settled": "forever",
  });
});
