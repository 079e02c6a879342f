-- Rows with an empty state count the transactions that changed a project's lists.
ALTER TABLE census ADD COLUMN changes INTEGER NOT NULL DEFAULT 0;
CREATE INDEX census_by_project ON census (project, state);

-- For lists in the order of settling, of one project and of many.
CREATE INDEX handles_by_settling ON handles (project, state, settled_ms, pk) WHERE settled_ms IS NOT NULL;
CREATE INDEX handles_of_all_by_settling ON handles (state, settled_ms, pk) WHERE settled_ms IS NOT NULL;
