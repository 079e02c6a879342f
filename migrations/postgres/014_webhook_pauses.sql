-- A receiver that is overloaded has its whole webhook paused, on every node.
ALTER TABLE webhooks ADD COLUMN pauses BIGINT NOT NULL DEFAULT 0; -- since the last success
ALTER TABLE webhooks ADD COLUMN paused_until_ms BIGINT;
