-- Copies the attached database `other` into this one. Ids differ between the two, so each table
-- that others refer to gets a map from theirs to ours.

INSERT OR IGNORE INTO kt_name (name) SELECT name FROM other.kt_name ORDER BY id;

INSERT INTO kt_run (key, name, command, searcher, seed, host, started_at, finished_at, git_commit, git_dirty)
SELECT key, name, command, searcher, seed, host, started_at, finished_at, git_commit, git_dirty
FROM other.kt_run WHERE true ORDER BY id
ON CONFLICT (key) DO UPDATE SET finished_at = coalesce(finished_at, excluded.finished_at),
    git_commit = coalesce(git_commit, excluded.git_commit),
    git_dirty = coalesce(max(git_dirty, excluded.git_dirty), git_dirty, excluded.git_dirty);

CREATE TEMP TABLE run_map (theirs INTEGER PRIMARY KEY, ours INTEGER);
INSERT INTO run_map SELECT o.id, r.id FROM other.kt_run AS o JOIN main.kt_run AS r USING (key);

INSERT OR IGNORE INTO kt_target (name_id, backend, device, shape, problem_key, problem)
SELECT n.id, t.backend, t.device, t.shape, t.problem_key, t.problem
FROM other.kt_target AS t JOIN other.kt_name AS o ON o.id = t.name_id
JOIN main.kt_name AS n ON n.name = o.name ORDER BY t.id;

CREATE TEMP TABLE target_map (theirs INTEGER PRIMARY KEY, ours INTEGER, diverges INTEGER);
INSERT INTO target_map SELECT o.id, t.id,
    (SELECT key FROM other.kt_revision WHERE id = o.shown_revision_id)
    != (SELECT key FROM main.kt_revision WHERE id = t.shown_revision_id)
FROM other.kt_target AS o JOIN other.kt_name AS their_name ON their_name.id = o.name_id
JOIN main.kt_name AS n ON n.name = their_name.name
JOIN main.kt_target AS t ON (t.name_id, t.problem_key, t.backend, t.device, t.shape)
    = (n.id, o.problem_key, o.backend, o.device, o.shape);

-- A revision that has been tuned here keeps its objective.
INSERT INTO kt_revision (target_id, key, device_info, objective, maximize, objectives, scoring, tuned_at, reference)
SELECT t.ours, key, device_info, objective, maximize, objectives, scoring, tuned_at, reference
FROM other.kt_revision AS r JOIN target_map AS t ON t.theirs = r.target_id WHERE true ORDER BY r.id
ON CONFLICT (target_id, key) DO UPDATE SET
    objective = iif(tuned_at IS NULL, excluded.objective, objective),
    maximize = iif(tuned_at IS NULL, excluded.maximize, maximize),
    objectives = iif(tuned_at IS NULL, excluded.objectives, objectives),
    scoring = iif(tuned_at IS NULL, excluded.scoring, scoring),
    tuned_at = coalesce(max(tuned_at, excluded.tuned_at), tuned_at, excluded.tuned_at);

CREATE TEMP TABLE revision_map (
    theirs INTEGER PRIMARY KEY, ours INTEGER, same_objective INTEGER, same_scoring INTEGER);
INSERT INTO revision_map
SELECT o.id, r.id,
    -- One name may stand for different formulas; only time_ms is the same everywhere.
    (o.objective, o.maximize) = (r.objective, r.maximize)
        AND (o.scoring IS r.scoring OR (r.objective = 'time_ms' AND r.objectives IS NULL)),
    o.scoring IS r.scoring
FROM other.kt_revision AS o JOIN target_map AS t ON t.theirs = o.target_id
JOIN main.kt_revision AS r ON (r.target_id, r.key) = (t.ours, o.key);

INSERT OR IGNORE INTO kt_column (revision_id, kind, name, position)
SELECT r.ours, kind, name, position
FROM other.kt_column AS c JOIN revision_map AS r ON r.theirs = c.revision_id ORDER BY c.id;

INSERT OR IGNORE INTO kt_content (key, bytes) SELECT key, bytes FROM other.kt_content;

INSERT OR IGNORE INTO kt_build (
    revision_id, run_id, spec_path, overrides, spec_route, spec_file, files_key)
SELECT r.ours, run.ours, spec_path, overrides, spec_route, spec_file, files_key FROM other.kt_build AS b
JOIN revision_map AS r ON r.theirs = b.revision_id JOIN run_map AS run ON run.theirs = b.run_id;

INSERT OR IGNORE INTO kt_source (build_id, path, content_id)
SELECT b.id, s.path, c.id FROM other.kt_source AS s JOIN other.kt_build AS o ON o.id = s.build_id
JOIN revision_map AS r ON r.theirs = o.revision_id JOIN run_map AS run ON run.theirs = o.run_id
JOIN main.kt_build AS b ON (b.revision_id, b.run_id) = (r.ours, run.ours)
JOIN other.kt_content AS their_content ON their_content.id = s.content_id
JOIN main.kt_content AS c ON c.key = their_content.key;

CREATE TEMP TABLE row_map (theirs INTEGER PRIMARY KEY, ours INTEGER, is_new INTEGER);
INSERT INTO row_map
SELECT o.id, coalesce(m.id, (SELECT coalesce(max(id), 0) FROM main.kt_measurement)
                            + sum(m.id IS NULL) OVER (ORDER BY o.id)), m.id IS NULL
FROM other.kt_measurement AS o
JOIN revision_map AS r ON r.theirs = o.revision_id JOIN run_map AS run ON run.theirs = o.run_id
LEFT JOIN main.kt_measurement AS m
    ON (m.revision_id, m.run_id, m.serial) = (r.ours, run.ours, o.serial);

INSERT INTO kt_measurement (id, revision_id, run_id, serial, retracted, config_key, phase, status,
    time_ms, compile_ms, objective, costs, config, metrics, observed, device_uuid, measured_at, message,
    decisive, needs_trials, failed_trial, sustained_objective)
SELECT map.ours, r.ours, run.ours, serial, retracted, config_key, phase, status,
    time_ms, compile_ms, iif(r.same_objective, objective, NULL), iif(r.same_scoring, costs, NULL),
    config, metrics, observed, device_uuid, measured_at, message, decisive, needs_trials, failed_trial,
    iif(r.same_objective, sustained_objective, NULL)
FROM row_map AS map JOIN other.kt_measurement AS o ON o.id = map.theirs
JOIN revision_map AS r ON r.theirs = o.revision_id JOIN run_map AS run ON run.theirs = o.run_id
WHERE map.is_new;

-- A row that is here already may have lost its samples, or most of its log, to pruning.
INSERT OR IGNORE INTO kt_sample (measurement_id, position, time_ms, throttled)
SELECT map.ours, position, time_ms, throttled
FROM row_map AS map JOIN other.kt_sample AS s ON s.measurement_id = map.theirs;

UPDATE kt_measurement AS m SET message = o.message
FROM row_map AS map JOIN other.kt_measurement AS o ON o.id = map.theirs
WHERE m.id = map.ours AND length(o.message) > length(m.message);

UPDATE kt_measurement SET retracted = 1 WHERE id IN (
    SELECT ours FROM row_map JOIN other.kt_measurement AS o ON o.id = theirs WHERE o.retracted);

UPDATE kt_measurement SET decisive = 1 WHERE id IN (
    SELECT ours FROM row_map JOIN other.kt_measurement AS o ON o.id = theirs WHERE o.decisive = 1);

-- The later verdict counts, unless it knows less of other sizes: it has tried none, or has passed
-- under more rules than the other. A failed trial ends an earlier verdict.
INSERT OR REPLACE INTO kt_verdict
SELECT r.ours, o.config_key, o.trials, o.other_sizes, o.size_rules, o.sizes_passed, o.size_message,
    o.size_constraint, o.tried_at
FROM other.kt_verdict AS o JOIN revision_map AS r ON r.theirs = o.revision_id
LEFT JOIN main.kt_verdict AS v ON (v.revision_id, v.config_key) = (r.ours, o.config_key)
WHERE v.tried_at IS NULL OR iif(o.other_sizes = 'passed' AND v.other_sizes = 'passed',
    (-json_array_length(o.size_rules), o.tried_at) > (-json_array_length(v.size_rules), v.tried_at),
    (o.other_sizes IS NOT NULL, o.tried_at) > (v.other_sizes IS NOT NULL, v.tried_at));

DELETE FROM kt_verdict WHERE (revision_id, config_key) IN (
    SELECT revision_id, config_key
    FROM main.kt_measurement AS m CROSS JOIN main.kt_verdict AS v USING (revision_id, config_key)
    WHERE revision_id IN (SELECT ours FROM revision_map) AND failed_trial IS NOT NULL
        AND NOT retracted AND measured_at >= tried_at);

-- Binaries that belong to a verdict end with it.
CREATE TEMP TABLE new_kernel AS
SELECT r.ours AS revision_id, k.config_key, k.name, k.binary_id
FROM other.kt_kernel AS k JOIN revision_map AS r ON r.theirs = k.revision_id
LEFT JOIN other.kt_verdict AS o ON (o.revision_id, o.config_key) = (r.theirs, k.config_key)
LEFT JOIN main.kt_verdict AS v ON (v.revision_id, v.config_key) = (r.ours, k.config_key)
WHERE (o.tried_at IS NULL OR v.tried_at IS NOT NULL) AND NOT EXISTS (
    SELECT 1 FROM main.kt_kernel WHERE (revision_id, config_key) = (r.ours, k.config_key));

INSERT OR IGNORE INTO kt_binary (key, bytes)
SELECT key, bytes FROM other.kt_binary WHERE id IN (SELECT binary_id FROM new_kernel);

INSERT INTO kt_kernel (revision_id, config_key, name, binary_id)
SELECT k.revision_id, k.config_key, k.name, b.id
FROM new_kernel AS k LEFT JOIN other.kt_binary AS o ON o.id = k.binary_id
LEFT JOIN main.kt_binary AS b ON b.key = o.key;

DROP TABLE new_kernel;

-- The later of two rounds with a yardstick counts. So does its later text, or a later failure.
INSERT OR REPLACE INTO kt_yardstick
SELECT r.ours, o.config_key, o.name, o.position, o.key, o.files, o.status, o.message,
    o.time_ms, o.winner_ms, o.speed_up_low, o.speed_up_high, o.metrics, o.measured_at
FROM other.kt_yardstick AS o JOIN revision_map AS r ON r.theirs = o.revision_id
LEFT JOIN main.kt_yardstick AS y
    ON (y.revision_id, y.config_key, y.name) = (r.ours, o.config_key, o.name)
WHERE y.name IS NULL OR (o.measured_at, o.position < 0) > (y.measured_at, y.position < 0);

DELETE FROM kt_yardstick AS y
WHERE revision_id IN (SELECT ours FROM revision_map) AND EXISTS (
    SELECT 1 FROM main.kt_yardstick WHERE (revision_id, name) = (y.revision_id, y.name)
        AND (key != y.key OR status != y.status) AND measured_at > y.measured_at);

-- Of a device's limits, those of an idle device stay, and of a configuration's counters the fuller.
-- Else the later do.
INSERT OR REPLACE INTO kt_limits
SELECT o.* FROM other.kt_limits AS o
LEFT JOIN main.kt_limits AS l USING (backend, device, shape, driver)
WHERE l.measured_at IS NULL OR (-o.was_busy, o.measured_at) > (-l.was_busy, l.measured_at);

INSERT OR REPLACE INTO kt_counters
SELECT r.ours, o.config_key, o.has_all, o.counters, o.counted_at
FROM other.kt_counters AS o JOIN revision_map AS r ON r.theirs = o.revision_id
LEFT JOIN main.kt_counters AS c ON (c.revision_id, c.config_key) = (r.ours, o.config_key)
WHERE c.counted_at IS NULL OR (o.has_all, o.counted_at) > (c.has_all, c.counted_at);

-- Of two dispatches for one name, device and --set, the later one stays, even if it has ended.
CREATE TEMP TABLE dispatch_map AS
SELECT o.id AS theirs, n.id AS name_id, d.id AS replaced,
    (SELECT coalesce(max(id), 0) FROM main.kt_dispatch) + row_number() OVER (ORDER BY o.id) AS ours
FROM other.kt_dispatch AS o JOIN other.kt_name AS their_name ON their_name.id = o.name_id
JOIN main.kt_name AS n ON n.name = their_name.name
LEFT JOIN main.kt_dispatch AS d ON (d.name_id, d.backend, d.device, d.shape, d.sets)
    = (n.id, o.backend, o.device, o.shape, o.sets)
WHERE d.id IS NULL OR o.made_at > d.made_at;

DELETE FROM kt_dispatch WHERE id IN (SELECT replaced FROM dispatch_map);

INSERT INTO kt_dispatch (id, name_id, backend, device, shape, sets, run_id, most_variants, made_at)
SELECT map.ours, map.name_id, backend, device, shape, sets, run.ours, most_variants, made_at
FROM dispatch_map AS map JOIN other.kt_dispatch AS o ON o.id = map.theirs
JOIN run_map AS run ON run.theirs = o.run_id;

INSERT INTO kt_dispatch_variant (dispatch_id, position, config_key, config, share)
SELECT ours, position, config_key, config, share
FROM dispatch_map JOIN other.kt_dispatch_variant ON dispatch_id = theirs;

INSERT INTO kt_dispatch_estimate (dispatch_id, position, variant, size, cost)
SELECT ours, position, variant, size, cost
FROM dispatch_map JOIN other.kt_dispatch_estimate ON dispatch_id = theirs;

INSERT INTO kt_dispatch_size (dispatch_id, position, revision_id, weight, variant, loss, unseen_loss)
SELECT map.ours, position, r.ours, weight, variant, loss, unseen_loss
FROM dispatch_map AS map JOIN other.kt_dispatch_size AS s ON s.dispatch_id = map.theirs
JOIN revision_map AS r ON r.theirs = s.revision_id;

INSERT INTO kt_dispatch_loss (
    dispatch_id, variants, mean, p95, worst, unseen_mean, unseen_p95, unseen_worst)
SELECT ours, variants, mean, p95, worst, unseen_mean, unseen_p95, unseen_worst
FROM dispatch_map JOIN other.kt_dispatch_loss ON dispatch_id = theirs;

-- The next run on such a revision scores all its rows again.
UPDATE kt_revision SET scoring = NULL WHERE id IN (
    SELECT ours FROM revision_map WHERE NOT same_scoring);

UPDATE kt_target SET shown_revision_id = (
    SELECT id FROM main.kt_revision WHERE target_id = kt_target.id AND tuned_at IS NOT NULL
    ORDER BY tuned_at DESC, id DESC LIMIT 1)
WHERE id IN (SELECT ours FROM target_map);

-- A revision that an edit has outdated cannot be judged again, so its rows stay as they were.
CREATE TEMP TABLE excluded_row AS
SELECT measurement_id FROM main.kt_current WHERE excluded
UNION ALL
SELECT ours FROM other.kt_current JOIN row_map ON theirs = measurement_id WHERE excluded AND is_new;

DELETE FROM kt_current WHERE revision_id IN (SELECT ours FROM revision_map);
INSERT INTO kt_current (revision_id, first_id, config_key, measurement_id, cost, excluded)
SELECT revision_id, first_id, config_key, id, cost, id IN excluded_row FROM (
    SELECT m.id, revision_id, config_key, iif(r.maximize, -m.objective, m.objective) AS cost,
        min(m.id) OVER config AS first_id,
        -- A pass that cannot be ranked displaces no row that can.
        row_number() OVER (config ORDER BY status = 'ok' AND m.objective IS NULL,
                                           measured_at DESC, m.id DESC) AS age
    FROM main.kt_measurement AS m JOIN main.kt_revision AS r ON r.id = m.revision_id
    WHERE r.id IN (SELECT ours FROM revision_map) AND NOT retracted AND (phase != 'check' OR decisive)
    WINDOW config AS (PARTITION BY revision_id, config_key))
WHERE age = 1;

DROP TABLE excluded_row;
