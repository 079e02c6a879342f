CREATE TABLE webhooks (
  id TEXT COLLATE "C" PRIMARY KEY,
  project TEXT COLLATE "C" NOT NULL,
  name TEXT COLLATE "C" NOT NULL,
  target TEXT COLLATE "C" NOT NULL, -- JSON: url, socket_path and events
  secret TEXT COLLATE "C" NOT NULL,
  created_ms BIGINT NOT NULL,
  UNIQUE (project, name)
);

-- A delivery outlives its handle. It has no foreign key, so that deleting a webhook cannot fail a signal's transaction.
CREATE TABLE deliveries (
  id TEXT COLLATE "C" PRIMARY KEY,
  webhook_id TEXT COLLATE "C" NOT NULL,
  handle_id TEXT COLLATE "C" NOT NULL,
  handle_name TEXT COLLATE "C" NOT NULL,
  event TEXT COLLATE "C" NOT NULL,
  payload TEXT COLLATE "C" NOT NULL, -- JSON, as it is sent
  state TEXT COLLATE "C" NOT NULL,
  attempts BIGINT NOT NULL,
  last_error TEXT COLLATE "C", -- JSON
  position BIGINT NOT NULL, -- the time in microseconds, made to rise with each delivery
  created_ms BIGINT NOT NULL,
  next_attempt_ms BIGINT -- while pending
);
CREATE INDEX deliveries_in_order ON deliveries (webhook_id, position, id);
CREATE INDEX deliveries_by_state ON deliveries (webhook_id, state, position);
CREATE INDEX deliveries_due ON deliveries (webhook_id, next_attempt_ms, position) WHERE next_attempt_ms IS NOT NULL;
CREATE INDEX deliveries_of_refusals ON deliveries (handle_id, webhook_id, position) WHERE event = 'signal.rejected';
