CREATE TABLE signing_keys (
  id INTEGER PRIMARY KEY,
  material TEXT NOT NULL,
  secret_check TEXT, -- set when WAITCOND_SECRET is mixed in, to tell a wrong one
  created_ms INTEGER NOT NULL
) STRICT;

-- What it takes to sign a token again, never its text. A token is good for as long as its row is here.
CREATE TABLE tokens (
  id TEXT PRIMARY KEY,
  handle_pk INTEGER NOT NULL REFERENCES handles ON DELETE CASCADE,
  bound_id TEXT NOT NULL, -- empty for the handle's own token
  signing_key_id INTEGER NOT NULL REFERENCES signing_keys,
  UNIQUE (handle_pk, bound_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE api_keys (
  name TEXT PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,
  role TEXT NOT NULL,
  project TEXT NOT NULL,
  created_ms INTEGER NOT NULL
) STRICT;
