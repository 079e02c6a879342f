-- A probe stands in for a handle while `waitcond doctor` tests the way to the server. A node that finds the row has
-- this very database, and not a copy of it.
CREATE TABLE probes (
  id TEXT COLLATE "C" PRIMARY KEY,
  expires_ms BIGINT NOT NULL
);
