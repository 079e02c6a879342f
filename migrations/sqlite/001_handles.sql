-- Times are milliseconds since 1970. Senders' text is stored JSON-encoded, so both databases return the same.

CREATE TABLE handles (
  pk INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  generation INTEGER NOT NULL,
  state TEXT NOT NULL,
  settings TEXT NOT NULL, -- JSON
  tally TEXT NOT NULL, -- JSON
  last_seq INTEGER NOT NULL,
  lanes TEXT NOT NULL, -- JSON: events written so far, by lane
  created_ms INTEGER NOT NULL,
  touched_ms INTEGER NOT NULL,
  started_ms INTEGER,
  timeout_from_ms INTEGER,
  idle_from_ms INTEGER,
  deadline_ms INTEGER,
  settled_ms INTEGER,
  verdict TEXT,
  due_ms INTEGER, -- while pending: the deadline, or the end of time if the clock is held
  expires_ms INTEGER, -- once settled: when retention may delete it
  UNIQUE (project, name)
) STRICT;
CREATE INDEX handles_by_age ON handles (project, pk);
CREATE INDEX handles_by_state ON handles (project, state, pk);
CREATE INDEX handles_by_urgency ON handles (project, due_ms, pk) WHERE due_ms IS NOT NULL;
CREATE INDEX handles_due ON handles (due_ms) WHERE due_ms IS NOT NULL;
CREATE INDEX handles_expiring ON handles (expires_ms) WHERE expires_ms IS NOT NULL;

-- Differences in the number of handles, whose sums are the number in each project and state.
CREATE TABLE census (
  project TEXT NOT NULL,
  state TEXT NOT NULL,
  handles INTEGER NOT NULL
) STRICT;

CREATE TABLE labels (
  handle_pk INTEGER NOT NULL REFERENCES handles ON DELETE CASCADE,
  pair TEXT NOT NULL, -- JSON text of key=value
  PRIMARY KEY (handle_pk, pair)
) STRICT, WITHOUT ROWID;
CREATE INDEX labels_by_pair ON labels (pair, handle_pk);

CREATE TABLE expected (
  handle_pk INTEGER NOT NULL REFERENCES handles ON DELETE CASCADE,
  folded TEXT NOT NULL,
  id TEXT NOT NULL,
  position INTEGER NOT NULL,
  PRIMARY KEY (handle_pk, folded)
) STRICT, WITHOUT ROWID;
CREATE INDEX expected_in_order ON expected (handle_pk, position, id);

CREATE TABLE signals (
  handle_pk INTEGER NOT NULL REFERENCES handles ON DELETE CASCADE,
  id TEXT NOT NULL,
  status TEXT NOT NULL,
  at_ms INTEGER NOT NULL,
  late INTEGER NOT NULL,
  automatic INTEGER NOT NULL,
  stray INTEGER NOT NULL,
  source TEXT NOT NULL,
  reason TEXT NOT NULL, -- JSON
  notes TEXT NOT NULL, -- JSON
  data TEXT, -- JSON, as it was sent
  log TEXT, -- JSON
  UNIQUE (handle_pk, id)
) STRICT;
CREATE INDEX signals_without_success ON signals (handle_pk, status, at_ms, id) WHERE status <> 'SUCCESS';

CREATE TABLE events (
  handle_pk INTEGER NOT NULL REFERENCES handles ON DELETE CASCADE,
  seq INTEGER NOT NULL,
  lane TEXT NOT NULL,
  at_ms INTEGER NOT NULL,
  generation INTEGER NOT NULL,
  entry TEXT NOT NULL, -- JSON
  UNIQUE (handle_pk, seq)
) STRICT;
-- The lanes that senders can flood.
CREATE INDEX events_of_senders ON events (handle_pk, lane, seq) WHERE lane NOT IN ('life', 'result');
CREATE INDEX events_of_senders_by_age ON events (lane, at_ms) WHERE lane NOT IN ('life', 'result');

-- Lets a refusal name the handle that a machine was still signalling to.
CREATE TABLE deleted_handles (
  id TEXT PRIMARY KEY,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  deleted_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX deleted_handles_by_age ON deleted_handles (deleted_ms);

-- A rejection outlives its handle. handle_id, project and handle_name are empty when the URL named none.
CREATE TABLE rejections (
  fingerprint TEXT PRIMARY KEY, -- equal refusals have the same
  position INTEGER NOT NULL, -- the time in microseconds, made to rise with each refusal
  handle_id TEXT NOT NULL,
  project TEXT NOT NULL,
  handle_name TEXT NOT NULL,
  good_token INTEGER NOT NULL,
  code TEXT NOT NULL,
  at_ms INTEGER NOT NULL,
  times INTEGER NOT NULL,
  request_id TEXT NOT NULL,
  details TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX rejections_in_order ON rejections (position, fingerprint);
CREATE INDEX rejections_by_name ON rejections (project, handle_name, position, fingerprint);
CREATE INDEX rejections_by_handle ON rejections (handle_id, good_token, position);
CREATE INDEX rejections_by_trust ON rejections (good_token, position);
