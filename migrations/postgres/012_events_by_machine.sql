ALTER TABLE events ADD COLUMN machine TEXT COLLATE "C"; -- the id of the machine that it is about

-- Only the id is read as JSON, since PostgreSQL refuses the NUL that a sender's other text may hold.
UPDATE events SET machine = CAST(
  substring(entry FROM CASE WHEN lane = 'read' THEN '"by"' ELSE '"id"' END || ':("(?:[^"\\]|\\.)*")') AS json
) #>> '{}'
WHERE entry LIKE '%"id":%';
