-- A probe stands in for a handle while `waitcond doctor` tests the way to the server. A node that finds the row has
-- this very database, and not a copy of it.
CREATE TABLE probes (
  id TEXT PRIMARY KEY,
  expires_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
