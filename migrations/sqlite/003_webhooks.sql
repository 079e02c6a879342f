CREATE TABLE webhooks (
  id TEXT PRIMARY KEY,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  target TEXT NOT NULL, -- JSON: url, socket_path and events
  secret TEXT NOT NULL,
  created_ms INTEGER NOT NULL,
  UNIQUE (project, name)
) STRICT;

-- A delivery outlives its handle. It has no foreign key, so that deleting a webhook cannot fail a signal's transaction.
CREATE TABLE deliveries (
  id TEXT PRIMARY KEY,
  webhook_id TEXT NOT NULL,
  handle_id TEXT NOT NULL,
  handle_name TEXT NOT NULL,
  event TEXT NOT NULL,
  payload TEXT NOT NULL, -- JSON, as it is sent
  state TEXT NOT NULL,
  attempts INTEGER NOT NULL,
  last_error TEXT, -- JSON
  position INTEGER NOT NULL, -- the time in microseconds, made to rise with each delivery
  created_ms INTEGER NOT NULL,
  next_attempt_ms INTEGER -- while pending
) STRICT;
CREATE INDEX deliveries_in_order ON deliveries (webhook_id, position, id);
CREATE INDEX deliveries_by_state ON deliveries (webhook_id, state, position);
CREATE INDEX deliveries_due ON deliveries (webhook_id, next_attempt_ms, position) WHERE next_attempt_ms IS NOT NULL;
CREATE INDEX deliveries_of_refusals ON deliveries (handle_id, webhook_id, position) WHERE event = 'signal.rejected';
