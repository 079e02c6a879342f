// Calls to every route of the API. Names and fields come from the route table, so a new one is fuzzed at once.
import { userdataFormats } from "../../src/userdata/vocabulary.js";
import { routes, type OperationId, type Route } from "../../src/api/routes.js";
import { AWKWARD, type Dice } from "./fuzz.js";
import { signalRequest } from "./signals.js";

export const NAMES = ["a", "b", "c", "d"];
const OPERATIONS = Object.keys(routes) as OperationId[];
const IDS = ["web-1", "WEB-1", "1", "2", "cloud-init"];

/** Values that a field takes, so that a call gets past its other fields. */
const GOOD = new Map<string, unknown[]>(
  Object.entries({
    name: NAMES,
    project: ["default", "other"],
    id: IDS,
    count: [1, 2, "3", 100_000],
    timeout: [1, 1.0005, "10m", "PT1H", 604_800],
    by: [1, "5m", 604_800],
    remove_labels: [IDS],
    idle_timeout: [1.5, "1h"],
    keep: ["forever", 1, 2 ** 53 - 1, "99999999d"],
    start: ["now", "manual"],
    max_failures: [0, 2, 100_000],
    generation: [1, 2 ** 31, 2 ** 53 - 1],
    after: [0, 3, 2 ** 53 - 1],
    offset: [0, 3, 2 ** 53 - 1],
    limit: [1, 2, 1000],
    include: ["handle", "events,machines,output"],
    role: ["read", "write", "admin"],
    state: ["pending", "failed,succeeded", "delivered"],
    status: ["SUCCESS", "failure"],
    sort: ["newest", "deadline"],
    order: ["asc", "desc"],
    since: ["10m", "0000-01-01", "9999-12-31T23:59:59-23:59", "9".repeat(400)],
    format: userdataFormats,
    ready: ["tcp:80", "cmd:true", "unit:a", "http://a/b"],
    proxy: ["none", "http://a:3128"],
    events: [["signal.rejected"], ["handle.failed"]],
    ...Object.fromEntries(["handle", "prefix", "code"].map((name) => [name, ["a", "invalid_json"]])),
    ...Object.fromEntries(
      ["strict", "fail_on_malformed", "keep_token", "brief", "create", "reset", "refuse_settled", "slow", "logs"].map(
        (name) => [name, [true, "false"]],
      ),
    ),
  }),
);

const NUMBERS = [0, -1, 0.5, 2 ** 31, 2 ** 53 - 1, -(2 ** 53 - 1), 2 ** 63, 1e308, 5e-324];

function awkward(dice: Dice, depth = 0): unknown {
  const { chance, pick, some } = dice;
  if (depth > 2 || chance(0.8)) return chance(0.7) ? pick(AWKWARD) : pick([...NUMBERS, null, true]);
  const inner = () => awkward(dice, depth + 1);
  return chance(0.5) ? some(3, inner) : Object.fromEntries(some(3, () => [pick(AWKWARD), inner()]));
}

function valueFor(dice: Dice, field: string): unknown {
  const { chance, pick, some } = dice;
  const text = () => pick(chance(0.5) ? IDS : AWKWARD);
  if (chance(0.12)) return awkward(dice);
  if (field === "expect") return some(3, text);
  if (field === "labels" || field === "add_labels") return Object.fromEntries(some(3, () => [text(), text()]));
  if (field === "label") return `${text()}=${text()}`;
  if (field !== "cursor") return pick(GOOD.get(field) ?? AWKWARD);
  const position = pick([text(), pick(NUMBERS), [pick(NUMBERS), pick(NUMBERS)], [pick(NUMBERS), text()]]);
  return Buffer.from(JSON.stringify(position)).toString("base64url");
}

/** A lone surrogate is escaped as the three bytes that a careless encoder makes of it. */
const escape = (value: unknown) =>
  encodeURIComponent((typeof value === "string" ? value : JSON.stringify(value)).toWellFormed()).replaceAll(
    "%EF%BF%BD",
    "%ED%A0%80",
  );

function fieldsFor(dice: Dice, schema: Route["query"]): [string, unknown][] {
  const names = Object.keys(schema.shape).filter((name) => dice.chance(name === "project" ? 0.1 : 0.3));
  return [...names, ...(dice.chance(0.04) ? [dice.pick([...AWKWARD, ...names])] : [])].map((name) => [
    name,
    valueFor(dice, name),
  ]);
}

/** Its bytes are never mutated, and it never has a socket's path, so no delivery can go anywhere but to `receiver`. */
function webhookBody(dice: Dice, receiver: string): Buffer {
  const url = dice.chance(0.8) ? `${receiver}/${dice.pick(AWKWARD)}` : awkward(dice);
  const more = dice.pick([{}, { events: valueFor(dice, "events") }, { socket_path: awkward(dice) }]);
  return Buffer.from(JSON.stringify({ url, ...more }));
}

const USERDATA_HEADS = [
  "echo ",
  "#cloud-config\nruncmd:\n- ",
  "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=a\n\n--a\n",
  '{"ignition": ',
  "<powershell>",
];

/** A longer wait would hold the run up. */
const SHORT_WAITS = [0, 0, 0.002, "0s", -1, "1e3", "13h", "\0"];

function bodyFor(dice: Dice, { body }: Route): Buffer {
  if (body === undefined) return Buffer.alloc(0);
  if (body === "signal") return signalRequest(dice).body;
  if (body === routes.awaitVerdict.body)
    return Buffer.from(
      JSON.stringify({ ...Object.fromEntries(fieldsFor(dice, body as never)), timeout: dice.pick(SHORT_WAITS) }),
    );
  const needed = typeof body === "object" && "role" in body.shape ? ["name", "role"] : [];
  const fields = () => [...needed.map((name) => [name, valueFor(dice, name)]), ...fieldsFor(dice, body as never)];
  const text =
    body === "userdata"
      ? `${dice.pick(USERDATA_HEADS)}${dice.pick(AWKWARD)}\n`
      : JSON.stringify(Object.fromEntries(fields()));
  return dice.chance(0.1) ? dice.mutate(Buffer.from(text), AWKWARD) : Buffer.from(text);
}

export function apiCall(dice: Dice, receiver: string) {
  const { chance, pick } = dice;
  const operation = chance(0.15) ? "putHandle" : pick(OPERATIONS);
  const route: Route = routes[operation];
  const waits = "timeout" in route.query.shape;
  const query = fieldsFor(dice, route.query).filter(([name]) => name !== "timeout");
  if (waits) query.push(["timeout", pick(SHORT_WAITS)]);
  const path = route.path.replace(/\{(\w+)\}/g, (_, field) => escape(valueFor(dice, field)));
  // An empty name at the end leaves the path of the list, whose answer is then due.
  const list = OPERATIONS.find((id) => routes[id].method === route.method && `${routes[id].path}/` === path);
  const target = `${path}?${query.map((pair) => pair.map(escape).join("=")).join("&")}`;
  // A wait that lost its timeout would hold the run up.
  const isSpoiled = !waits && chance(0.05);
  const spoiled = isSpoiled ? `/${dice.mutate(Buffer.from(target.slice(1)), AWKWARD).toString("latin1")}` : target;
  return {
    /** Undefined when the target may have become another route's. */
    operation: isSpoiled ? undefined : (list ?? operation),
    method: route.method.toUpperCase(),
    path: spoiled.replace(/[^!-~]/g, ""),
    body: operation === "putWebhook" ? webhookBody(dice, receiver) : bodyFor(dice, route),
  };
}
