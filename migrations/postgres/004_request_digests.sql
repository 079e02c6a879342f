-- A failure that was taken from a refused request holds a hash of it, so that a retry stores no second failure.
ALTER TABLE signals ADD COLUMN request_digest TEXT COLLATE "C";
CREATE INDEX signals_by_request ON signals (handle_pk, request_digest) WHERE request_digest IS NOT NULL;
