-- A handle as it stood just before a fresh verdict was undone, for waiters that have yet to hear it.
CREATE TABLE snapshots (
  handle_pk INTEGER PRIMARY KEY REFERENCES handles ON DELETE CASCADE, -- the row that holds the snapshot
  handle_id TEXT NOT NULL, -- the handle that it is of
  seq INTEGER NOT NULL, -- that handle's last event at the time
  taken_ms INTEGER NOT NULL,
  until_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX snapshots_by_handle ON snapshots (handle_id, seq);
CREATE INDEX snapshots_by_age ON snapshots (until_ms);

-- Each run of a server, with the last time that it is known to have been up.
CREATE TABLE runs (
  id TEXT PRIMARY KEY,
  seen_ms INTEGER NOT NULL
) STRICT;

-- Times in which signals could be lost without a trace on their handles.
CREATE TABLE outages (
  id TEXT PRIMARY KEY,
  cause TEXT NOT NULL,
  from_ms INTEGER NOT NULL,
  to_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX outages_by_end ON outages (to_ms);
