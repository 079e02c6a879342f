import { problemTypes } from "../../src/problems/problem.js";
import { workingLines } from "../../src/signals/hints.js";
import { mistakes } from "../../src/signals/json-diagnosis.js";

it("keeps fixed wording to plain ASCII without angle brackets, which PowerShell deletes", () => {
  expect(JSON.stringify([problemTypes, workingLines, mistakes])).not.toMatch(/[^ -~]|[<>]/);
});
