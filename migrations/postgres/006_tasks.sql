-- What is left of a change that is too large for one transaction. Nothing else may use the handle until it is done.
ALTER TABLE handles ADD COLUMN tasks TEXT COLLATE "C"; -- JSON
CREATE INDEX handles_with_tasks ON handles (pk) WHERE tasks IS NOT NULL;

-- Lists a large handle's failures or progress without reading its successes.
CREATE INDEX signals_by_status ON signals (handle_pk, status, id) WHERE status <> 'SUCCESS';

-- An outage that only one handle has met names that handle.
ALTER TABLE outages ADD COLUMN handle_id TEXT COLLATE "C";

-- Finds the oldest of an owner's changes without reading a large handle's results.
CREATE INDEX events_of_owners ON events (handle_pk, seq) WHERE lane = 'life';
