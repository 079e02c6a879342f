// Every piece of heavy work, by the name that selects it.
import { dataReaders, idleReaders, waiters } from "./crowds.js";
import { deadlines, webhooks } from "./deadlines.js";
import { lockedRow } from "./locked-row.js";
import { backup, labelFilters, retention } from "./many-handles.js";
import { failureFilter, nearlyFullList, newExpect, reset, results } from "./many-signals.js";
import { cloudConfig, defineUserdataCalls, userdataBesideSignalListener } from "./userdata.js";
import type { HeavyWork } from "./work.js";

export const cases: Record<string, HeavyWork> = {
  waiters,
  data: dataReaders,
  deadlines,
  labels: labelFilters,
  retention,
  backup,
  userdata: defineUserdataCalls(false),
  "userdata-connected": defineUserdataCalls(true),
  "userdata-signal-listen": userdataBesideSignalListener,
  lock: lockedRow,
  unread: idleReaders,
  list: nearlyFullList,
  webhooks,
  results,
  failures: failureFilter,
  expect: newExpect,
  reset,
  "cloud-config": cloudConfig,
};
