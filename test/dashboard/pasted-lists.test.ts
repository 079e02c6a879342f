import { formatLabels, formatList, parseLabels, parseList } from "../../src/dashboard/forms/lists.js";

it.each([
  ["", []],
  [" ,\n", []],
  ["a,b , c,", ["a", "b", "c"]],
  ["\ufeffa\r\n\r\n b \r\n", ["a", "b"]],
  ["a  b c\n", ["a", "b", "c"]],
  ["a\tb", ["a", "b"]],
  ["my vm 1\nmy vm 2", ["my vm 1", "my vm 2"]],
  ['"a,b", "say ""hi""", 5" disk', ["a,b", 'say "hi"', '5" disk']],
  ['[\n  "a",\n  "b",\n]', ["a", "b"]],
  ["[::1]", ["[::1]"]],
])("reads the pasted list %j", (text, items) => expect(parseList(text)).toEqual(items));

it.each([[["my vm"]], [["a,b", '"']], [['["a"]']], [["[", "a b", "]"]]])("writes %j so that it reads back", (items) =>
  expect(parseList(formatList(items))).toEqual(items),
);

it("reads labels by lines and commas, and leaves those that a handle has as they are", () => {
  expect(parseLabels("a=1, b = 2,\r\n\r\nc=x,y\nd=", {})).toEqual({ a: "1", b: "2", c: "x,y", d: "" });
  const known = { " a": "1,b=2", c: "two\nlines " };
  expect(parseLabels(formatLabels(known), known)).toEqual(known);
});
