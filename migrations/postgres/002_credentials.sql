CREATE TABLE signing_keys (
  id BIGINT PRIMARY KEY,
  material TEXT COLLATE "C" NOT NULL,
  secret_check TEXT COLLATE "C", -- set when WAITCOND_SECRET is mixed in, to tell a wrong one
  created_ms BIGINT NOT NULL
);

-- What it takes to sign a token again, never its text. A token is good for as long as its row is here.
CREATE TABLE tokens (
  id TEXT COLLATE "C" PRIMARY KEY,
  handle_pk BIGINT NOT NULL REFERENCES handles ON DELETE CASCADE,
  bound_id TEXT COLLATE "C" NOT NULL, -- empty for the handle's own token
  signing_key_id BIGINT NOT NULL REFERENCES signing_keys,
  UNIQUE (handle_pk, bound_id)
);

CREATE TABLE api_keys (
  name TEXT COLLATE "C" PRIMARY KEY,
  hash TEXT COLLATE "C" NOT NULL UNIQUE,
  role TEXT COLLATE "C" NOT NULL,
  project TEXT COLLATE "C" NOT NULL,
  created_ms BIGINT NOT NULL
);
