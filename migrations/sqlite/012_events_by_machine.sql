ALTER TABLE events ADD COLUMN machine TEXT; -- the id of the machine that it is about

UPDATE events SET machine = entry ->> (CASE entry ->> 'type' WHEN 'read' THEN 'by' ELSE 'id' END)
WHERE entry LIKE '%"id":%';
