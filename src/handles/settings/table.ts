// The one table of a handle's settings. The API's schemas, the stored form, the defaults, the command's flags, the
// client's types and the dashboard's card and forms are all made from it. The command and the dashboard bundle this file.
import { formatDuration } from "../../text/time.js";
import { formatCount } from "../../text/wording.js";

/** The values that a setting takes. Durations are in seconds, and the bounds of a list are on its length. */
export type SettingKind =
  | { readonly kind: "integer" | "duration"; readonly min: number; readonly max: number }
  | { readonly kind: "durationOrForever"; readonly min: number }
  | { readonly kind: "boolean" }
  | { readonly kind: "choice"; readonly choices: readonly string[] }
  | { readonly kind: "list"; readonly of: "ids" | "names"; readonly min: number; readonly max: number }
  | { readonly kind: "labels" };

export type SettingRow = SettingKind & {
  /** The key in the stored JSON. It is part of the data format, so it never changes. */
  readonly key: string;
  /** A setting whose default is null can be unset again. */
  readonly default: unknown;
  /** The flag of `waitcond create` and `waitcond update`, and its help. */
  readonly flag: string;
  readonly help: string;
  /** Tells a default that is no one value. */
  readonly defaultHelp?: string;
  /** With this help, the command also has a --no- flag, which sets a boolean to false and any other setting to null. */
  readonly negatedHelp?: string;
  /** The setting's name in `waitcond show` and on the dashboard. Without a title, it gets no line of its own. */
  readonly title?: string;
  /** The field in the dashboard's forms. `blank` says what an empty one means, where the default does not. */
  readonly field: { readonly label: string; readonly help: string; readonly blank?: string };
};

const DAY_SECONDS = 86_400;
const COUNT_LIMIT = 100_000;

/** The rows are keyed by the settings' names in the API, and stand in the order of the help and the answers. */
export const settingsTable = {
  /** Null follows the length of `expect`. */
  count: {
    key: "count",
    kind: "integer",
    min: 1,
    max: COUNT_LIMIT,
    default: null,
    flag: "-c, --count <n>",
    help: "successes that are needed",
    defaultHelp: "1, or all of --expect",
    negatedHelp: "let the count follow --expect",
    field: { label: "Count", help: "How many machines must succeed. Left empty, it is 1, or all of the expected ids." },
  },
  timeout: {
    key: "timeoutSeconds",
    kind: "duration",
    min: 1,
    max: 7 * DAY_SECONDS,
    default: 1800,
    flag: "-t, --timeout <duration>",
    help: "time from the start, as 600, 10m or 1h30m",
    title: "Timeout",
    field: { label: "Timeout", help: "How long to wait, as 90s, 10m or 1h30m." },
  },
  start: {
    key: "start",
    kind: "choice",
    choices: ["now", "manual"],
    default: "now",
    flag: "--start <when>",
    help: '"now", or "manual" to hold the clock until it is started',
    field: { label: "Start", help: "With manual, the clock is held until you start it." },
  },
  /** Null lets any id signal. */
  expect: {
    key: "expect",
    kind: "list",
    of: "ids",
    min: 1,
    max: 10_000,
    default: null,
    flag: "--expect <ids>",
    help: "the ids that may signal, with commas between; repeatable",
    negatedHelp: "let any id signal",
    title: "Expected ids",
    field: {
      label: "Expected ids",
      help: "The machines that may report, usually by host name, so that a timeout can name the missing. One a line, or with commas between.",
      blank: "Any id",
    },
  },
  max_failures: {
    key: "maxFailures",
    kind: "integer",
    min: 0,
    max: COUNT_LIMIT,
    default: 0,
    flag: "--max-failures <n>",
    help: "failures that are tolerated",
    title: "Failures tolerated",
    field: { label: "Failures tolerated", help: "The wait fails when more machines than this have failed." },
  },
  idle_timeout: {
    key: "idleTimeoutSeconds",
    kind: "duration",
    min: 1,
    max: 7 * DAY_SECONDS,
    default: null,
    flag: "--idle-timeout <duration>",
    help: "time out after this long between signals",
    negatedHelp: "drop the idle timeout",
    title: "Idle timeout",
    field: {
      label: "Idle timeout",
      help: "Once a signal has come, time out after this long without another.",
      blank: "None",
    },
  },
  lost_after: {
    key: "lostAfterSeconds",
    kind: "duration",
    min: 1,
    max: 7 * DAY_SECONDS,
    default: null,
    flag: "--lost-after <duration>",
    help: "time out when a machine has stopped beating for this long",
    negatedHelp: "wait for lost machines until the timeout",
    title: "Lost after",
    field: {
      label: "Lost after",
      help: "Time out when a machine that was booting has been silent for this long.",
      blank: "Never",
    },
  },
  reads: {
    key: "reads",
    kind: "list",
    of: "names",
    min: 0,
    max: 32,
    default: null,
    flag: "--reads <names>",
    help: "handles whose data its machines may read, with commas between; repeatable",
    negatedHelp: "let its machines read no other handle",
    title: "Reads",
    field: {
      label: "Reads",
      help: "Other handles whose data these machines may read. One a line, or with commas between.",
      blank: "None",
    },
  },
  strict: {
    key: "strict",
    kind: "boolean",
    default: false,
    flag: "--strict",
    help: "refuse a signal that is not spelled exactly",
    negatedHelp: "accept other spellings again",
    title: "Strict",
    field: { label: "Strict", help: "Refuse a signal that is not spelled exactly." },
  },
  fail_on_malformed: {
    key: "failOnMalformed",
    kind: "boolean",
    default: false,
    flag: "--fail-on-malformed",
    help: "fail at once when a signal cannot be read",
    negatedHelp: "wait on after a signal that cannot be read",
    title: "Fails on malformed",
    field: { label: "Fail on malformed", help: "Fail at once when a signal cannot be read." },
  },
  /** A duration, or "forever". */
  keep: {
    key: "keepSeconds",
    kind: "durationOrForever",
    min: 1,
    default: 30 * DAY_SECONDS,
    flag: "--keep <duration>",
    help: 'how long it stays once settled, or "forever"',
    title: "Kept once settled",
    field: { label: "Keep", help: "How long it stays once settled, as 7d or forever." },
  },
  labels: {
    key: "labels",
    kind: "labels",
    default: {},
    flag: "-l, --label <key=value>",
    help: "a label to filter by; repeatable",
    field: { label: "Labels", help: "To filter by, as key=value. One a line, or with commas between.", blank: "None" },
  },
} as const satisfies Record<string, SettingRow>;

type Table = typeof settingsTable;
export type SettingName = keyof Table;

export const settingRows = Object.entries(settingsTable) as readonly [SettingName, SettingRow][];

interface ValueByKind<Row> {
  integer: number;
  duration: number;
  durationOrForever: number | "forever";
  boolean: boolean;
  choice: Row extends { choices: readonly (infer Choice)[] } ? Choice : never;
  list: readonly string[];
  labels: Readonly<Record<string, string>>;
}

/** Every setting's value, under its name in the API. */
export type SettingValues = {
  -readonly [Name in keyof Table]:
    ValueByKind<Table[Name]>[Table[Name]["kind"]] | Extract<Table[Name]["default"], null>;
};

/** Every setting's value, under its stored key. */
export type StoredValues = { readonly [Name in SettingName as Table[Name]["key"]]: SettingValues[Name] };

/** The settings as a client may give them: each can be left out, and a duration can be text. */
export type SettingInputs = {
  -readonly [Name in keyof Table]?: Table[Name]["kind"] extends "duration" | "durationOrForever"
    ? Exclude<SettingValues[Name], "forever"> | string
    : SettingValues[Name];
};

/** An answer is the caller's own copy, so its lists and labels are not read-only. */
type Writable<Value> = { -readonly [Key in keyof Value]: Value[Key] };

/** The settings in a handle's summary. `count` is the one in effect, and `expect` is too long to be there. */
export type SummarySettings = { count: number } & {
  [Name in Exclude<SettingName, "count" | "expect">]: Writable<SettingValues[Name]>;
};

export const defaultValues = Object.fromEntries(settingRows.map(([, row]) => [row.key, row.default])) as StoredValues;

export function formatSetting({ kind }: SettingRow, value: SettingValues[SettingName]): string | null {
  if (value === null || value === false) return null;
  if (value === true) return "yes";
  if (typeof value === "string") return value;
  if (typeof value === "number") return kind === "integer" ? formatCount(value) : formatDuration(value);
  const items = kind === "labels" ? Object.entries(value).map((pair) => pair.join("=")) : Object.values(value);
  return items.join(", ") || null;
}

/** Formats the settings for people, by their titles. The text is null for a setting that is unset, off or empty. */
export function formatSettings(
  values: SettingValues,
  leftOut: readonly SettingName[] = [],
): Record<string, string | null> {
  return Object.fromEntries(
    settingRows.flatMap(([name, row]) =>
      row.title === undefined || leftOut.includes(name) ? [] : [[row.title, formatSetting(row, values[name])]],
    ),
  );
}
