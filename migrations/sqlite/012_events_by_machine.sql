ALTER TABLE events ADD COLUMN machine TEXT; -- the id of the machine that it is about

UPDATE events SET machine = entry ->> (CASE entry ->> 'type' WHEN 'read' THEN 'by' ELSE 'id' END)
WHERE entry LIKE '%"id":%';

-- A change of expect can change the letter case of an id.
CREATE INDEX events_by_machine ON events (handle_pk, lower(machine), seq) WHERE machine IS NOT NULL;
