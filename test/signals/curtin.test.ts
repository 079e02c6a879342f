import { read, signalOf, verdictOf } from "./support.js";

/** As curtin's webhook writes it. A step that has only started has no result. */
function event(name: string, result?: string, more = {}) {
  const [event_type, level] = [result ? "finish" : "start", result === "FAIL" ? "ERROR" : "DEBUG"];
  const description = "curtin command install";
  return JSON.stringify({ name, description, event_type, origin: "curtin", timestamp: 1.5, level, result, ...more });
}

const IN_SUBIQUITY = "subiquity/Install/install/curtin_install/run_curtin_step/cmd-install";

it.each([
  ["cmd-install", undefined, "PROGRESS"],
  ["cmd-install", "SUCCESS", "SUCCESS"],
  ["cmd-install", "WARN", "SUCCESS"],
  ["cmd-install", "FAIL", "FAILURE"],
  ["cmd-install", "FIAL", "invalid_status"],
  ["cmd-install/stage-late", "SUCCESS", "PROGRESS"],
  ["cmd-install/stage-late/mine/cmd-install", "SUCCESS", "PROGRESS"],
  ["cmd-block-meta", "SUCCESS", "PROGRESS"],
  ["modules-final", "SUCCESS", "PROGRESS"],
  ["cmd-install/stage-partitioning/builtin/cmd-block-meta", "FAIL", "FAILURE"],
  ["cmd-install/stage-late/mine/cmd-in-target", "FAIL", "PROGRESS"],
  ["cmd-install/stage-late/mine", "FAIL", "FAILURE"],
  [IN_SUBIQUITY, "SUCCESS", "PROGRESS"],
  ["subiquity/Install/install", "SUCCESS", "PROGRESS"],
  ["subiquity/Shutdown/copy_logs_to_target", undefined, "PROGRESS"],
  ["subiquity/Shutdown/copy_logs_to_target", "SUCCESS", "SUCCESS"],
  ["subiquity/Shutdown/copy_logs_to_target", "FAIL", "FAILURE"],
  ["subiquity/Install/install/postinstall/install_vim/retrieving", "FAIL", "PROGRESS"],
  ["subiquity/Meta/status_GET", "FAIL", "PROGRESS"],
  ["subiquity/Install/install", "FAIL", "FAILURE"],
  ["subiquity/apply_autoinstall_config", "FAIL", "FAILURE"],
  ["subiquity/Late/run/command_0", "FAIL", "FAILURE"],
  ["subiquity/Late/run_user_supplied/command_0", "FAIL", "FAILURE"],
  ["subiquity/Error/run", undefined, "FAILURE"],
])("the step %s with the result %s reads as %s, with accept=boot or without", async (name, result, verdict) => {
  for (const query of ["", "accept=boot"]) expect(verdictOf(await read(event(name, result), { query }))).toBe(verdict);
});

it("takes no success from cmd-install under cloud-init's origin, or beside a failure", async () => {
  expect(verdictOf(await read(event("cmd-install", "SUCCESS", { origin: "cloudinit" })))).toBe("PROGRESS");
  expect(await read(event("cmd-install", "SUCCESS"), { query: "exit_code=1" })).toMatchObject({
    refusal: { code: "conflicting_fields" },
    failure: { status: "FAILURE" },
  });
});

it("takes subiquity's messages for progress", async () => {
  const message = event("subiquity/Mirror", undefined, { event_type: "error", level: "ERROR" });
  expect(verdictOf(await read(message))).toBe("PROGRESS");
});

it("names the step and the program, and passes over the files that come along", async () => {
  const files = [{ path: "/var/log/curtin/install.log", content: "aGk=", encoding: "base64" }];
  expect(await signalOf(event("cmd-install", "SUCCESS", { files }))).toMatchObject({
    reason: "cmd-install: curtin command install",
    fallbackIds: ["curtin"],
    codes: [],
  });
});

it.each([
  ["cmd-install/stage-late/mine", "running 'login hunter2'"],
  ["subiquity/Late/run/command_0", "login hunter2"],
  ["subiquity/Install/install", "Command 'login hunter2' returned non-zero exit status 1."],
])("keeps the command line of %s out of the reason, which read keys see", async (name, description) => {
  expect(await signalOf(event(name, "FAIL", { description }))).toMatchObject({ reason: name, log: description });
  if (name.endsWith("install")) return;
  expect(await signalOf(event(name, undefined, { description }))).toMatchObject({ reason: name, log: null });
});
