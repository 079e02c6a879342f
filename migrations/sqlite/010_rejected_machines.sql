ALTER TABLE rejections ADD COLUMN generation INTEGER NOT NULL DEFAULT 0; -- its handle's round, or 0 if that is not known
ALTER TABLE rejections ADD COLUMN cause TEXT NOT NULL DEFAULT '';
ALTER TABLE rejections ADD COLUMN sender_id TEXT; -- the id that it came under
ALTER TABLE rejections ADD COLUMN machine TEXT; -- that id folded, until it is forgotten or replaced
CREATE INDEX rejections_by_machine ON rejections (handle_id, generation, machine, position) WHERE machine IS NOT NULL;

UPDATE rejections SET cause = coalesce(details ->> 'cause', '');

WITH rounds AS MATERIALIZED (
  SELECT id, generation,
         CASE WHEN generation = 1 THEN 0 ELSE (
           SELECT min(at_ms) FROM events WHERE handle_pk = handles.pk AND events.generation = handles.generation
         ) END AS from_ms
  FROM handles WHERE id IN (SELECT handle_id FROM rejections)
)
UPDATE rejections SET generation = rounds.generation FROM rounds WHERE handle_id = rounds.id AND at_ms >= rounds.from_ms;
