-- A machine that has beaten or sent progress. One that has only sent its result is in the signals table alone.
CREATE TABLE machines (
  pk TEXT COLLATE "C" PRIMARY KEY, -- its handle's pk, a full stop, and its number in that handle
  handle_pk BIGINT NOT NULL REFERENCES handles ON DELETE CASCADE,
  id TEXT COLLATE "C" NOT NULL,
  state TEXT COLLATE "C" NOT NULL,
  seq BIGINT NOT NULL, -- where its last change of state or stage stands in the handle's feed
  first_seen_ms BIGINT NOT NULL,
  last_seen_ms BIGINT NOT NULL,
  stage_ms BIGINT NOT NULL, -- since when it has been in its last stage
  rebooting BIGINT NOT NULL,
  due_ms BIGINT, -- while it is booting and beats: it is not lost before this
  lost_ms BIGINT,
  expires_ms BIGINT, -- when its output is to be deleted
  output_weight BIGINT NOT NULL,
  beats TEXT COLLATE "C", -- JSON
  stages TEXT COLLATE "C" NOT NULL, -- JSON
  UNIQUE (handle_pk, id)
);
-- Each of these has a condition, so that no planner takes it for a lookup by id.
CREATE INDEX machines_in_feed ON machines (handle_pk, seq) WHERE seq > 0;
CREATE INDEX machines_unfinished ON machines (handle_pk, state, id) WHERE state IN ('booting', 'lost');
CREATE INDEX machines_by_stage_age ON machines (handle_pk, state, stage_ms, id) WHERE state IN ('booting', 'lost') AND stage_ms >= 0;
CREATE INDEX machines_due ON machines (handle_pk, due_ms) WHERE due_ms IS NOT NULL;
CREATE INDEX machines_expiring ON machines (expires_ms) WHERE expires_ms IS NOT NULL;

-- Machines' live output, in pieces.
CREATE TABLE output (
  handle_pk BIGINT NOT NULL REFERENCES handles ON DELETE CASCADE,
  seq BIGINT NOT NULL, -- where it stands in the handle's feed
  previous_seq BIGINT NOT NULL, -- where the same machine's piece before it does
  machine_pk TEXT COLLATE "C" NOT NULL,
  weight BIGINT NOT NULL, -- the machine's stored bytes up to its end
  position BIGINT NOT NULL, -- the same with the dropped bytes
  dropped BIGINT NOT NULL,
  text TEXT COLLATE "C" NOT NULL, -- JSON
  UNIQUE (handle_pk, seq)
);
CREATE INDEX output_by_machine ON output (machine_pk, weight);

-- The streams of machines that were forgotten, whose beats are ignored.
CREATE TABLE stopped_streams (
  handle_pk BIGINT NOT NULL REFERENCES handles ON DELETE CASCADE,
  stream TEXT COLLATE "C" NOT NULL, -- its name, a space, and the machine's folded id
  stopped_ms BIGINT NOT NULL,
  PRIMARY KEY (handle_pk, stream)
);
CREATE INDEX stopped_streams_by_age ON stopped_streams (stopped_ms);

-- The names in each handle's setting reads, which retention must keep.
CREATE TABLE reads (
  handle_pk BIGINT NOT NULL REFERENCES handles ON DELETE CASCADE,
  project TEXT COLLATE "C" NOT NULL,
  name TEXT COLLATE "C" NOT NULL,
  PRIMARY KEY (handle_pk, name)
);
CREATE INDEX reads_by_name ON reads (project, name);

-- A run that is no longer seen, and has not stopped, may be stalled with beats that it has yet to hear.
ALTER TABLE runs ADD COLUMN stopped BIGINT NOT NULL DEFAULT 0;

ALTER TABLE handles ADD COLUMN machine_tally TEXT COLLATE "C"; -- JSON, once it has had a row in machines
ALTER TABLE handles ADD COLUMN silence_ms BIGINT; -- none of its machines is lost before this
CREATE INDEX handles_by_silence ON handles (silence_ms) WHERE silence_ms IS NOT NULL;
-- Its machines by state, which the metrics add up over pending handles.
ALTER TABLE handles ADD COLUMN missing BIGINT NOT NULL DEFAULT 0;
ALTER TABLE handles ADD COLUMN booting BIGINT NOT NULL DEFAULT 0;
ALTER TABLE handles ADD COLUMN lost BIGINT NOT NULL DEFAULT 0;
ALTER TABLE handles ADD COLUMN succeeded BIGINT NOT NULL DEFAULT 0;
ALTER TABLE handles ADD COLUMN failed BIGINT NOT NULL DEFAULT 0;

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
