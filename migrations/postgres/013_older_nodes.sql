-- A node that was started before a migration would go on judging signals by its old rules. Class 57 makes every
-- release answer 503 with this message, so that senders try again and load balancers choose another node.
CREATE FUNCTION waitcond_require_schema(known integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF (SELECT version FROM waitcond_schema) > known THEN
    RAISE 'a newer waitcond has migrated the database, so this node must be upgraded' USING ERRCODE = '57000';
  END IF;
END $$;

CREATE FUNCTION waitcond_refuse_first_release() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM waitcond_require_schema(3);
  RETURN NULL;
END $$;

-- Release 0.1.0 looks at the schema only as it starts, so each table that it writes refuses it. It is known by the
-- three limits that it sets in every transaction, which leaves psql and pg_restore alone and works through a pooler.
DO $$
DECLARE name text;
BEGIN
  FOREACH name IN ARRAY ARRAY[
    'waitcond_schema', 'handles', 'census', 'labels', 'expected', 'signals', 'events', 'deleted_handles', 'rejections',
    'signing_keys', 'tokens', 'api_keys', 'webhooks', 'deliveries'
  ] LOOP
    EXECUTE format($trigger$
      CREATE TRIGGER refuse_first_release BEFORE INSERT OR UPDATE OR DELETE ON %I FOR EACH STATEMENT
      WHEN (current_setting('lock_timeout') = '5s' AND current_setting('statement_timeout') = '30s'
            AND current_setting('idle_in_transaction_session_timeout') = '10s')
      EXECUTE FUNCTION waitcond_refuse_first_release()
    $trigger$, name);
  END LOOP;
END $$;
