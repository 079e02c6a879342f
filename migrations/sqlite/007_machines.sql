-- A machine that has beaten or sent progress. One that has only sent its result is in the signals table alone.
CREATE TABLE machines (
  pk TEXT PRIMARY KEY, -- its handle's pk, a full stop, and its number in that handle
  handle_pk INTEGER NOT NULL REFERENCES handles ON DELETE CASCADE,
  id TEXT NOT NULL,
  state TEXT NOT NULL,
  seq INTEGER NOT NULL, -- where its last change of state or stage stands in the handle's feed
  first_seen_ms INTEGER NOT NULL,
  last_seen_ms INTEGER NOT NULL,
  stage_ms INTEGER NOT NULL, -- since when it has been in its last stage
  rebooting INTEGER NOT NULL,
  due_ms INTEGER, -- while it is booting and beats: it is not lost before this
  lost_ms INTEGER,
  expires_ms INTEGER, -- when its output is to be deleted
  output_weight INTEGER NOT NULL,
  beats TEXT, -- JSON
  stages TEXT NOT NULL, -- JSON
  UNIQUE (handle_pk, id)
) STRICT;
-- Each of these has a condition, so that no planner takes it for a lookup by id.
CREATE INDEX machines_in_feed ON machines (handle_pk, seq) WHERE seq > 0;
CREATE INDEX machines_unfinished ON machines (handle_pk, state, id) WHERE state IN ('booting', 'lost');
CREATE INDEX machines_by_stage_age ON machines (handle_pk, state, stage_ms, id) WHERE state IN ('booting', 'lost') AND stage_ms >= 0;
CREATE INDEX machines_due ON machines (handle_pk, due_ms) WHERE due_ms IS NOT NULL;
CREATE INDEX machines_expiring ON machines (expires_ms) WHERE expires_ms IS NOT NULL;

-- Machines' live output, in pieces.
CREATE TABLE output (
  handle_pk INTEGER NOT NULL REFERENCES handles ON DELETE CASCADE,
  seq INTEGER NOT NULL, -- where it stands in the handle's feed
  previous_seq INTEGER NOT NULL, -- where the same machine's piece before it does
  machine_pk TEXT NOT NULL,
  weight INTEGER NOT NULL, -- the machine's stored bytes up to its end
  position INTEGER NOT NULL, -- the same with the dropped bytes
  dropped INTEGER NOT NULL,
  text TEXT NOT NULL, -- JSON
  UNIQUE (handle_pk, seq)
) STRICT;
CREATE INDEX output_by_machine ON output (machine_pk, weight);

-- The streams of machines that were forgotten, whose beats are ignored.
CREATE TABLE stopped_streams (
  handle_pk INTEGER NOT NULL REFERENCES handles ON DELETE CASCADE,
  stream TEXT NOT NULL, -- its name, a space, and the machine's folded id
  stopped_ms INTEGER NOT NULL,
  PRIMARY KEY (handle_pk, stream)
) STRICT, WITHOUT ROWID;
CREATE INDEX stopped_streams_by_age ON stopped_streams (stopped_ms);

-- The names in each handle's setting reads, which retention must keep.
CREATE TABLE reads (
  handle_pk INTEGER NOT NULL REFERENCES handles ON DELETE CASCADE,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  PRIMARY KEY (handle_pk, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX reads_by_name ON reads (project, name);

-- A run that is no longer seen, and has not stopped, may be stalled with beats that it has yet to hear.
ALTER TABLE runs ADD COLUMN stopped INTEGER NOT NULL DEFAULT 0;

ALTER TABLE handles ADD COLUMN machine_tally TEXT; -- JSON, once it has had a row in machines
ALTER TABLE handles ADD COLUMN silence_ms INTEGER; -- none of its machines is lost before this
CREATE INDEX handles_by_silence ON handles (silence_ms) WHERE silence_ms IS NOT NULL;
-- Its machines by state, which the metrics add up over pending handles.
ALTER TABLE handles ADD COLUMN missing INTEGER NOT NULL DEFAULT 0;
ALTER TABLE handles ADD COLUMN booting INTEGER NOT NULL DEFAULT 0;
ALTER TABLE handles ADD COLUMN lost INTEGER NOT NULL DEFAULT 0;
ALTER TABLE handles ADD COLUMN succeeded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE handles ADD COLUMN failed INTEGER NOT NULL DEFAULT 0;

-- An id whose last signal was progress is a booting machine, in the stage that this names.
INSERT INTO machines (pk, handle_pk, id, state, seq, first_seen_ms, last_seen_ms, stage_ms, rebooting, output_weight, stages)
SELECT CAST(handle_pk AS TEXT) || '.' || CAST(number AS TEXT), handle_pk, id, 'booting', number, at_ms, at_ms, at_ms, 0, 0,
       CASE WHEN reason = '"In progress"' THEN '[]' ELSE '[[' || reason || ',' || CAST(at_ms AS TEXT) || ']]' END
FROM (
  SELECT handle_pk, id, at_ms, reason, row_number() OVER (PARTITION BY handle_pk ORDER BY id) AS number
  FROM signals WHERE status <> 'SUCCESS' AND status = 'PROGRESS' AND id <> ''
) AS progress;

UPDATE handles SET booting = (SELECT count(*) FROM machines WHERE handle_pk = handles.pk)
WHERE pk IN (SELECT handle_pk FROM machines);
UPDATE handles SET machine_tally = replace('{"known":N,"booting":N,"seq":N}', 'N', CAST(booting AS TEXT)) WHERE booting > 0;
UPDATE handles SET
  succeeded = (SELECT count(*) FROM signals WHERE handle_pk = handles.pk AND status = 'SUCCESS'),
  failed = (SELECT count(*) FROM signals WHERE handle_pk = handles.pk AND status = 'FAILURE'),
  missing = (
    SELECT count(*) FROM expected WHERE handle_pk = handles.pk
    AND (SELECT 1 FROM signals WHERE signals.handle_pk = expected.handle_pk AND signals.id = expected.id) IS NULL
  )
WHERE due_ms IS NOT NULL;
