-- A handle as it stood just before a fresh verdict was undone, for waiters that have yet to hear it.
CREATE TABLE snapshots (
  handle_pk BIGINT PRIMARY KEY REFERENCES handles ON DELETE CASCADE, -- the row that holds the snapshot
  handle_id TEXT COLLATE "C" NOT NULL, -- the handle that it is of
  seq BIGINT NOT NULL, -- that handle's last event at the time
  taken_ms BIGINT NOT NULL,
  until_ms BIGINT NOT NULL
);
CREATE INDEX snapshots_by_handle ON snapshots (handle_id, seq);
CREATE INDEX snapshots_by_age ON snapshots (until_ms);

-- Each run of a server, with the last time that it is known to have been up.
CREATE TABLE runs (
  id TEXT COLLATE "C" PRIMARY KEY,
  seen_ms BIGINT NOT NULL
);

-- Times in which signals could be lost without a trace on their handles.
CREATE TABLE outages (
  id TEXT COLLATE "C" PRIMARY KEY,
  cause TEXT COLLATE "C" NOT NULL,
  from_ms BIGINT NOT NULL,
  to_ms BIGINT NOT NULL
);
CREATE INDEX outages_by_end ON outages (to_ms);
