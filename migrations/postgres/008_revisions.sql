-- The owner's name for the machine, or the group of machines, that holds this token.
ALTER TABLE tokens ADD COLUMN revision TEXT COLLATE "C"; -- JSON

-- Such a key also reaches each project whose name is its own project's, a full stop, and more.
ALTER TABLE api_keys ADD COLUMN subprojects BIGINT NOT NULL DEFAULT 0;

-- For a list of one state over many projects.
CREATE INDEX handles_of_all_by_state ON handles (state, pk);
