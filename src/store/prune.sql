-- Works out which rows stay; prune.c then deletes the others. The table `kept` has each revision
-- that may lose any, with its enum retention: 0 nothing, 1 winners, 2 binaries, 3 configurations,
-- 4 everything.

UPDATE kept SET retention = 3, reason = 'a dispatch rests on it'
WHERE retention < 3 AND id IN (SELECT revision_id FROM kt_dispatch_size);

UPDATE kept SET retention = 4, reason = 'an import cannot be measured again'
WHERE id IN (SELECT r.id FROM kt_revision AS r JOIN kt_target AS t ON t.id = r.target_id
             WHERE t.backend = 'import');

-- Nothing tells a run that was killed from one that is idle, perhaps on another machine. So its
-- revisions always stay, for it to add to.
UPDATE kept SET retention = 1, reason = 'a run has not finished'
WHERE retention < 1 AND id IN (
    SELECT revision_id FROM kt_build WHERE run_id IN (SELECT id FROM kt_run WHERE finished_at IS NULL));

UPDATE kept SET retention = 4, reason = 'a run may still be going on'
WHERE retention < 4 AND id IN (
    SELECT revision_id FROM kt_build WHERE run_id IN (
        SELECT id FROM kt_run WHERE finished_at IS NULL AND (
            julianday(started_at) > julianday('now', '-1 day') OR id IN (
                SELECT run_id FROM kt_measurement
                WHERE julianday(measured_at) > julianday('now', '-1 day')))));

CREATE TEMP VIEW thinned AS SELECT id, retention FROM kept WHERE retention BETWEEN 1 AND 3;

-- The rows that keep their samples. Five is as many as a summary lists.
CREATE TEMP TABLE leading_row (id INTEGER PRIMARY KEY);
INSERT INTO leading_row
SELECT measurement_id FROM (
    SELECT c.*, row_number() OVER (
        PARTITION BY revision_id ORDER BY cost IS NULL, excluded, cost, first_id) AS place
    FROM thinned CROSS JOIN kt_current AS c ON c.revision_id = thinned.id) AS c
CROSS JOIN kt_measurement AS m ON m.id = c.measurement_id
WHERE place <= 5 OR m.phase != 'search' OR m.sustained_objective IS NOT NULL
    OR c.config_key IN (SELECT config_key FROM kt_dispatch_variant)
    OR EXISTS (SELECT 1 FROM kt_verdict WHERE (revision_id, config_key) = (c.revision_id, c.config_key))
    OR EXISTS (SELECT 1 FROM kt_front WHERE (revision_id, measurement_id) = (c.revision_id, m.id));

-- So do both sides of each revision's latest check, which ktune diff reads.
INSERT OR IGNORE INTO leading_row
SELECT m.id FROM thinned CROSS JOIN kt_measurement AS m ON m.revision_id = thinned.id
WHERE phase = 'check' AND +run_id IN (SELECT run_id FROM (
    SELECT run_id, max(measured_at) FROM thinned CROSS JOIN kt_measurement ON revision_id = thinned.id
    WHERE phase = 'check' GROUP BY revision_id));

-- Without a withdrawn row or a failed trial, a merge could bring back what that has ended.
CREATE TEMP TABLE kept_row (id INTEGER PRIMARY KEY);
INSERT INTO kept_row
SELECT m.id FROM thinned CROSS JOIN kt_measurement AS m ON m.revision_id = thinned.id
WHERE retracted OR failed_trial IS NOT NULL OR m.id IN leading_row;

-- What has had its trials in one revision keeps its time in the others, to be compared with.
CREATE TEMP TABLE tried_config (target_id INTEGER, config_key BLOB, PRIMARY KEY (target_id, config_key));
INSERT OR IGNORE INTO tried_config
SELECT target_id, config_key FROM kt_verdict JOIN kt_revision AS r ON r.id = revision_id
WHERE revision_id IN (SELECT id FROM kept WHERE retention);

CREATE TEMP TABLE kept_config (revision_id INTEGER, config_key BLOB, PRIMARY KEY (revision_id, config_key));
INSERT OR IGNORE INTO kept_config
SELECT revision_id, config_key FROM kt_measurement WHERE id IN kept_row
UNION ALL
SELECT c.revision_id, c.config_key
FROM thinned CROSS JOIN kt_revision AS r ON r.id = thinned.id
CROSS JOIN kt_current AS c ON c.revision_id = r.id
CROSS JOIN kt_measurement AS m ON m.id = c.measurement_id
WHERE retention = 3 OR m.status != 'ok' OR NOT m.needs_trials OR EXISTS (
    SELECT 1 FROM tried_config WHERE (target_id, config_key) = (r.target_id, c.config_key));

-- A configuration's first row gives its place in the search, and decides between equals.
INSERT OR IGNORE INTO kept_row
SELECT measurement_id FROM kept_config CROSS JOIN kt_current USING (revision_id, config_key)
UNION ALL
SELECT first_id FROM kept_config CROSS JOIN kt_current USING (revision_id, config_key);

-- Builds that a later one repeats in all but its run, as each check of unchanged sources does.
CREATE TEMP TABLE repeated_build (id INTEGER PRIMARY KEY);
INSERT INTO repeated_build
SELECT id FROM (
    SELECT b.id, run.finished_at, row_number() OVER (
        PARTITION BY revision_id, spec_path, spec_route, spec_file, overrides, files_key,
                     (SELECT group_concat(content_id) FROM kt_source WHERE build_id = b.id)
        ORDER BY run.started_at DESC, run.id DESC) AS age
    FROM thinned CROSS JOIN kt_build AS b ON b.revision_id = thinned.id
    CROSS JOIN kt_run AS run ON run.id = b.run_id)
WHERE age > 1 AND finished_at IS NOT NULL;
