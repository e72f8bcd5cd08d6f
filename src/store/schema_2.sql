-- Version 2, from version 1. Released databases were made by this text: change the schema by adding
-- a step to schema.c. kt_identity() is encode_identity().
-- A new public view yields to a table or view of that name that a user has added.

-- 2 and 2.0 are two values now. If both were measured, the one that counted still does.
UPDATE kt_measurement SET config_key = kt_identity(config) WHERE config GLOB '*[0-9][.e]*';
UPDATE kt_current SET config_key = m.config_key
FROM kt_measurement AS m WHERE m.id = measurement_id AND m.config_key != kt_current.config_key;

-- Devices of one name differ by their shape, which is device_info_shape().
CREATE TEMP TABLE old_target AS SELECT * FROM kt_target;
CREATE TEMP TABLE revision_shape (id INTEGER PRIMARY KEY, target_id INTEGER, shape TEXT);
INSERT INTO revision_shape
SELECT id, target_id, iif(device_info IS NULL, '', printf('%04d %03d %05d %09d %04d',
    json_extract(device_info, '$.compute_units'), json_extract(device_info, '$.subgroup_size'),
    json_extract(device_info, '$.max_block'), json_extract(device_info, '$.shared_memory'),
    (json_extract(device_info, '$.memory') + (1 << 29)) >> 30))
FROM kt_revision;

DROP TABLE kt_target;

-- What can have a winner.
CREATE TABLE kt_target (
    id INTEGER PRIMARY KEY,
    name_id INTEGER NOT NULL REFERENCES kt_name,
    backend TEXT NOT NULL,
    device TEXT NOT NULL,
    shape TEXT NOT NULL,
    problem_key BLOB NOT NULL,
    problem TEXT NOT NULL,
    shown_revision_id INTEGER REFERENCES kt_revision,
    UNIQUE (name_id, problem_key, backend, device, shape)
);

-- A target keeps its id for the shape that was shown. NAME_results relies on name_id alone.
INSERT INTO kt_target
SELECT t.id, name_id, backend, device, s.shape, kt_identity(problem), problem, shown_revision_id
FROM old_target AS t JOIN revision_shape AS s ON s.id = t.shown_revision_id;

INSERT OR IGNORE INTO kt_target (name_id, backend, device, shape, problem_key, problem)
SELECT name_id, backend, device, s.shape, kt_identity(problem), problem
FROM revision_shape AS s JOIN old_target AS t ON t.id = s.target_id ORDER BY s.id;

-- Through negative ids, so that no two revisions meet in one target on the way.
UPDATE kt_revision SET target_id = -t.id
FROM revision_shape AS s JOIN old_target AS o ON o.id = s.target_id
JOIN kt_target AS t ON (t.name_id, t.problem_key, t.backend, t.device, t.shape)
    = (o.name_id, kt_identity(o.problem), o.backend, o.device, s.shape)
WHERE s.id = kt_revision.id;
UPDATE kt_revision SET target_id = -target_id;

DROP TABLE old_target;
DROP TABLE revision_shape;

-- The hash of what the command and C references gave; NULL if there are none, or it is unknown.
ALTER TABLE kt_revision ADD COLUMN reference BLOB;

-- Where the spec lay: from the database's folder, and as an absolute path. The route is NULL for
-- a build that a check restored from the database, to compare with.
ALTER TABLE kt_build ADD COLUMN spec_route BLOB;
ALTER TABLE kt_build ADD COLUMN spec_file BLOB;
UPDATE kt_build SET spec_route = spec_path
WHERE run_id IN (SELECT id FROM kt_run WHERE searcher IS NOT NULL);

-- In kt_content: a JSON object of the hashes of the files that were read, but are not kept.
ALTER TABLE kt_build ADD COLUMN files_key BLOB;

-- The commit around the run's spec, and 1 if a file that it read differs. See store/origin.h.
ALTER TABLE kt_run ADD COLUMN git_commit TEXT;
ALTER TABLE kt_run ADD COLUMN git_dirty INTEGER;

CREATE INDEX kt_build_by_run ON kt_build (run_id, files_key);

CREATE VIEW kt_toolchain AS
SELECT id AS revision_id, nullif(json_extract(device_info, '$.driver'), '') AS driver,
       nullif(json_extract(device_info, '$.compiler'), '') AS compiler
FROM kt_revision;

-- `measurements` and `best` take their columns from this.
DROP VIEW kt_row;
CREATE VIEW kt_row AS
SELECT m.id, m.run_id, n.name, t.backend, t.device, t.problem, m.config, m.phase, m.status,
       m.time_ms, m.objective, coalesce(m.metrics, '{}') AS metrics, m.message, m.compile_ms,
       m.measured_at, m.device_uuid, m.revision_id, r.objective AS objective_name, r.maximize,
       c.driver, c.compiler, run.git_commit, run.git_dirty
FROM kt_measurement AS m
CROSS JOIN kt_revision AS r ON r.id = m.revision_id
CROSS JOIN kt_target AS t ON t.id = r.target_id
CROSS JOIN kt_name AS n ON n.id = t.name_id
LEFT JOIN kt_toolchain AS c ON c.revision_id = r.id
LEFT JOIN kt_run AS run ON run.id = m.run_id
WHERE NOT m.retracted;

-- A run is on one kind of device, so any of its revisions tells the driver.
DROP VIEW runs;
CREATE VIEW runs AS
SELECT r.id, r.name, r.command, r.searcher, r.seed, r.started_at, r.finished_at, r.host,
       n.results_view, c.driver, c.compiler, r.git_commit, r.git_dirty
FROM kt_run AS r LEFT JOIN kt_name AS n ON n.name = r.name
LEFT JOIN kt_toolchain AS c
    ON c.revision_id = (SELECT revision_id FROM kt_build WHERE run_id = r.id LIMIT 1)
ORDER BY r.id;

-- `costs` keeps its place.
DROP VIEW pareto;
CREATE VIEW pareto AS
SELECT m.id, run_id, name, m.backend, m.device, m.problem, config, phase, status, time_ms, objective,
       metrics, message, compile_ms, measured_at, device_uuid, m.revision_id, objective_name, maximize,
       (SELECT costs FROM kt_measurement WHERE id = m.id) AS costs,
       driver, compiler, git_commit, git_dirty
FROM kt_target AS t
CROSS JOIN kt_front AS f ON f.revision_id = t.shown_revision_id
CROSS JOIN kt_row AS m ON m.id = f.measurement_id
ORDER BY m.name, m.backend, m.device, t.id, iif(m.maximize, -m.objective, m.objective), m.id;

-- A check that restores a revision, to compare with, has not read it from the spec's folder.
CREATE VIEW kt_revision_row AS
SELECT r.id, n.name, t.backend, t.device, t.problem, r.id IS t.shown_revision_id AS shown,
       r.tuned_at, run.id AS run_id, c.driver, c.compiler, run.git_commit, run.git_dirty
FROM kt_revision AS r
CROSS JOIN kt_target AS t ON t.id = r.target_id
CROSS JOIN kt_name AS n ON n.id = t.name_id
LEFT JOIN kt_toolchain AS c ON c.revision_id = r.id
LEFT JOIN kt_run AS run ON run.id = (
    SELECT b.run_id FROM kt_build AS b CROSS JOIN kt_run AS x ON x.id = b.run_id
    WHERE b.revision_id = r.id AND (b.spec_route IS NOT NULL OR b.spec_path IS NULL)
    ORDER BY x.started_at DESC, x.id DESC LIMIT 1);

CREATE VIEW IF NOT EXISTS revisions AS SELECT * FROM kt_revision_row ORDER BY id;

-- 1 for a check row that counts: a failure, or the pass of a check that has passed as a whole.
-- -1 for a final row that settles nothing, as another configuration set the device's clocks.
ALTER TABLE kt_measurement ADD COLUMN decisive INTEGER NOT NULL DEFAULT 0;
UPDATE kt_measurement SET decisive = -1
WHERE phase = 'final' AND message = 'timed while another configuration led';

-- 1 if the row may not ship for the spec as it was last tuned.
ALTER TABLE kt_current ADD COLUMN excluded INTEGER NOT NULL DEFAULT 0;

-- 1 if the row ships only once its configuration has a verdict. Rows of version 1 need none.
ALTER TABLE kt_measurement ADD COLUMN needs_trials INTEGER NOT NULL DEFAULT 0;
ALTER TABLE kt_measurement ADD COLUMN failed_trial TEXT;

-- The objective at the row's back-to-back time, if it has one. kt_current.cost follows this in
-- place of the objective for a near-tie; see store/ties.h.
ALTER TABLE kt_measurement ADD COLUMN sustained_objective REAL;
CREATE INDEX kt_measurement_sustained ON kt_measurement (revision_id)
WHERE sustained_objective IS NOT NULL;

-- The configurations that have passed the trials at their own size. See store/verdict.h.
CREATE TABLE kt_verdict (
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    config_key BLOB NOT NULL,
    trials TEXT NOT NULL, -- a JSON array of their names
    other_sizes TEXT, -- 'passed', 'unknown' or 'failed'; NULL until they are tried
    size_rules TEXT,
    sizes_passed TEXT,
    size_message TEXT,
    size_constraint TEXT,
    tried_at TEXT NOT NULL,
    PRIMARY KEY (revision_id, config_key)
) WITHOUT ROWID;

CREATE TABLE kt_binary (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,
    bytes BLOB NOT NULL
);

-- The kernels of the configurations that have a verdict. See store/binaries.h.
CREATE TABLE kt_kernel (
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    config_key BLOB NOT NULL,
    name TEXT NOT NULL,
    binary_id INTEGER REFERENCES kt_binary, -- NULL for a host function
    PRIMARY KEY (revision_id, config_key, name)
) WITHOUT ROWID;

CREATE INDEX kt_kernel_by_binary ON kt_kernel (binary_id);

CREATE TRIGGER kt_drop_kernels AFTER DELETE ON kt_verdict BEGIN
    DELETE FROM kt_kernel WHERE revision_id = old.revision_id AND config_key = old.config_key;
END;

CREATE TRIGGER kt_drop_binary AFTER DELETE ON kt_kernel
WHEN NOT EXISTS (SELECT 1 FROM kt_kernel WHERE binary_id = old.binary_id) BEGIN
    DELETE FROM kt_binary WHERE id = old.binary_id;
END;

CREATE VIEW IF NOT EXISTS trials AS
SELECT c.measurement_id, v.trials AS passed, v.other_sizes, v.sizes_passed, v.size_message,
       v.size_constraint, v.tried_at
FROM kt_verdict AS v CROSS JOIN kt_current AS c USING (revision_id, config_key)
CROSS JOIN kt_measurement AS m ON m.id = c.measurement_id
WHERE m.status = 'ok' ORDER BY c.measurement_id;

-- Where a configuration has failed, without a look at every problem.
CREATE INDEX kt_current_failed ON kt_current (config_key) WHERE cost IS NULL;
CREATE INDEX kt_verdict_failed ON kt_verdict (config_key) WHERE other_sizes = 'failed';

-- See store/dispatch.h. One that has ended keeps this row alone, so that a merge does not bring it
-- back. Positions count from 0, and `variant` and `size` are positions.
CREATE TABLE kt_dispatch (
    id INTEGER PRIMARY KEY,
    name_id INTEGER NOT NULL REFERENCES kt_name,
    backend TEXT NOT NULL,
    device TEXT NOT NULL,
    shape TEXT NOT NULL,
    sets TEXT NOT NULL, -- a sorted JSON array of the run's --set options
    run_id INTEGER NOT NULL REFERENCES kt_run,
    most_variants INTEGER NOT NULL, -- 0 if it has ended
    made_at TEXT NOT NULL, -- or ended
    UNIQUE (name_id, backend, device, shape, sets)
);

CREATE TABLE kt_dispatch_variant (
    dispatch_id INTEGER NOT NULL REFERENCES kt_dispatch,
    position INTEGER NOT NULL,
    config_key BLOB NOT NULL,
    config TEXT NOT NULL,
    share REAL,
    PRIMARY KEY (dispatch_id, position)
) WITHOUT ROWID;

CREATE TABLE kt_dispatch_estimate (
    dispatch_id INTEGER NOT NULL REFERENCES kt_dispatch,
    position INTEGER NOT NULL,
    variant INTEGER NOT NULL,
    size INTEGER NOT NULL,
    cost TEXT NOT NULL,
    PRIMARY KEY (dispatch_id, position)
) WITHOUT ROWID;

CREATE TABLE kt_dispatch_size (
    dispatch_id INTEGER NOT NULL REFERENCES kt_dispatch,
    position INTEGER NOT NULL,
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    weight REAL,
    variant INTEGER,
    loss REAL,
    unseen_loss REAL,
    PRIMARY KEY (dispatch_id, position)
) WITHOUT ROWID;

CREATE INDEX kt_dispatch_size_by_revision ON kt_dispatch_size (revision_id);

CREATE TABLE kt_dispatch_loss (
    dispatch_id INTEGER NOT NULL REFERENCES kt_dispatch,
    variants INTEGER NOT NULL, -- from 1
    mean REAL,
    p95 REAL,
    worst REAL,
    unseen_mean REAL,
    unseen_p95 REAL,
    unseen_worst REAL,
    PRIMARY KEY (dispatch_id, variants)
) WITHOUT ROWID;

-- A dispatch that is deleted, or ends, loses its parts.
CREATE TRIGGER kt_dispatch_deleted AFTER DELETE ON kt_dispatch BEGIN
    DELETE FROM kt_dispatch_variant WHERE dispatch_id = old.id;
    DELETE FROM kt_dispatch_estimate WHERE dispatch_id = old.id;
    DELETE FROM kt_dispatch_size WHERE dispatch_id = old.id;
    DELETE FROM kt_dispatch_loss WHERE dispatch_id = old.id;
END;

CREATE TRIGGER kt_dispatch_ended AFTER UPDATE ON kt_dispatch WHEN NOT new.most_variants BEGIN
    DELETE FROM kt_dispatch_variant WHERE dispatch_id = old.id;
    DELETE FROM kt_dispatch_estimate WHERE dispatch_id = old.id;
    DELETE FROM kt_dispatch_size WHERE dispatch_id = old.id;
    DELETE FROM kt_dispatch_loss WHERE dispatch_id = old.id;
END;

CREATE VIEW kt_dispatch_row AS
SELECT d.id AS dispatch_id, d.run_id, n.name, d.backend, d.device, d.sets
FROM kt_dispatch AS d CROSS JOIN kt_name AS n ON n.id = d.name_id;

CREATE VIEW kt_dispatch_problem AS
SELECT s.*, t.problem FROM kt_dispatch_size AS s
CROSS JOIN kt_revision AS r ON r.id = s.revision_id CROSS JOIN kt_target AS t ON t.id = r.target_id;

CREATE VIEW IF NOT EXISTS dispatch AS
SELECT d.*, v.position AS variant, v.config, v.share, e.cost AS estimate,
       (SELECT problem FROM kt_dispatch_problem
        WHERE dispatch_id = d.dispatch_id AND position = e.size) AS tried_problem
FROM kt_dispatch_row AS d CROSS JOIN kt_dispatch_variant AS v USING (dispatch_id)
LEFT JOIN kt_dispatch_estimate AS e ON (e.dispatch_id, e.variant) = (v.dispatch_id, v.position)
ORDER BY d.name, d.backend, d.device, d.dispatch_id, v.position, e.position;

CREATE VIEW IF NOT EXISTS dispatch_sizes AS
SELECT d.*, s.problem, s.weight, s.variant, v.config, s.loss, s.unseen_loss, s.revision_id
FROM kt_dispatch_row AS d CROSS JOIN kt_dispatch_problem AS s USING (dispatch_id)
LEFT JOIN kt_dispatch_variant AS v ON (v.dispatch_id, v.position) = (s.dispatch_id, s.variant)
ORDER BY d.name, d.backend, d.device, d.dispatch_id, s.position;

CREATE VIEW IF NOT EXISTS dispatch_losses AS
SELECT d.*, l.variants,
       l.variants = (SELECT count(*) FROM kt_dispatch_variant WHERE dispatch_id = d.dispatch_id)
           AS chosen,
       l.mean, l.p95, l.worst, l.unseen_mean, l.unseen_p95, l.unseen_worst
FROM kt_dispatch_row AS d CROSS JOIN kt_dispatch_loss AS l USING (dispatch_id)
ORDER BY d.name, d.backend, d.device, d.dispatch_id, l.variants;

-- The rows that may ship by themselves, as far as the database can tell.
CREATE VIEW kt_shippable AS
SELECT * FROM kt_current AS c
WHERE cost IS NOT NULL AND NOT excluded
    AND (NOT (SELECT needs_trials FROM kt_measurement WHERE id = c.measurement_id) OR EXISTS (
        SELECT 1 FROM kt_verdict WHERE revision_id = c.revision_id AND config_key = c.config_key));

-- The row of each size's variant, or NULL. The variant has had its trials here, or else at the
-- size of an estimate.
CREATE VIEW kt_dispatched AS
SELECT s.revision_id, d.sets, d.made_at, (
    SELECT c.measurement_id FROM kt_dispatch_variant AS v
    CROSS JOIN kt_current AS c ON (c.revision_id, c.config_key) = (s.revision_id, v.config_key)
    WHERE (v.dispatch_id, v.position) = (d.id, s.variant) AND c.cost IS NOT NULL AND NOT c.excluded
        AND (EXISTS (
            SELECT 1 FROM kt_shippable WHERE (revision_id, config_key) = (s.revision_id, v.config_key))
        OR EXISTS (
            SELECT 1 FROM kt_dispatch_estimate AS e
            CROSS JOIN kt_dispatch_size AS at ON (at.dispatch_id, at.position) = (d.id, e.size)
            CROSS JOIN kt_shippable AS tried
                ON (tried.revision_id, tried.config_key) = (at.revision_id, v.config_key)
            WHERE (e.dispatch_id, e.variant) = (d.id, s.variant)))) AS measurement_id
FROM kt_dispatch_size AS s CROSS JOIN kt_dispatch AS d ON d.id = s.dispatch_id;

DROP VIEW best;
CREATE VIEW best AS
SELECT m.* FROM kt_target AS t CROSS JOIN kt_row AS m ON m.id = iif(
    EXISTS (SELECT 1 FROM kt_dispatch_size WHERE revision_id = t.shown_revision_id),
    (SELECT measurement_id FROM kt_dispatched WHERE revision_id = t.shown_revision_id
     ORDER BY sets != '[]', made_at DESC LIMIT 1),
    (SELECT measurement_id FROM kt_shippable WHERE revision_id = t.shown_revision_id
     ORDER BY cost, first_id LIMIT 1))
ORDER BY m.name, m.backend, m.device, t.id;

-- How each yardstick fared in the latest round that it shared with a configuration. See
-- store/yardstick.h.
CREATE TABLE kt_yardstick (
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    config_key BLOB NOT NULL, -- all zeros for a failure, which holds whatever the winner is
    name TEXT NOT NULL,
    position INTEGER NOT NULL, -- in the spec; -1 once the spec has it no longer, or has edited it
    key BLOB NOT NULL,
    files TEXT,
    status TEXT NOT NULL,
    message TEXT,
    time_ms REAL,
    winner_ms REAL,
    speed_up_low REAL,
    speed_up_high REAL,
    metrics TEXT,
    measured_at TEXT NOT NULL,
    PRIMARY KEY (revision_id, config_key, name)
) WITHOUT ROWID;

CREATE VIEW IF NOT EXISTS yardsticks AS
SELECT b.name, b.backend, b.device, b.problem, y.name AS yardstick, y.status,
       y.time_ms AS yardstick_ms, y.winner_ms, y.time_ms / y.winner_ms AS speed_up, y.speed_up_low,
       y.speed_up_high, coalesce(y.metrics, '{}') AS metrics, y.message, y.measured_at, b.config,
       b.id AS measurement_id, b.revision_id
FROM best AS b CROSS JOIN kt_measurement AS m ON m.id = b.id
CROSS JOIN kt_yardstick AS y
    ON y.revision_id = m.revision_id AND y.config_key IN (m.config_key, zeroblob(16))
WHERE y.position >= 0
ORDER BY b.name, b.backend, b.device, b.revision_id, y.position;

-- See store/limits.h.
CREATE TABLE kt_limits (
    backend TEXT NOT NULL,
    device TEXT NOT NULL,
    shape TEXT NOT NULL,
    driver TEXT NOT NULL,
    memory_bytes_per_s REAL,
    float_flop_per_s REAL,
    double_flop_per_s REAL,
    launch_ms REAL,
    sustained_launch_ms REAL,
    caches TEXT NOT NULL,
    measured_at TEXT NOT NULL,
    PRIMARY KEY (backend, device, shape, driver)
) WITHOUT ROWID;

CREATE TABLE kt_counters (
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    config_key BLOB NOT NULL,
    has_all INTEGER NOT NULL, -- 0 for only those that give the work
    counters TEXT NOT NULL,
    counted_at TEXT NOT NULL,
    PRIMARY KEY (revision_id, config_key)
) WITHOUT ROWID;

CREATE VIEW IF NOT EXISTS limits AS
SELECT backend, device, driver, memory_bytes_per_s, float_flop_per_s, double_flop_per_s, launch_ms,
       sustained_launch_ms, caches, measured_at
FROM kt_limits ORDER BY backend, device, shape, driver;

CREATE VIEW IF NOT EXISTS counters AS
SELECT c.measurement_id, k.counters, k.counted_at
FROM kt_counters AS k CROSS JOIN kt_current AS c USING (revision_id, config_key)
ORDER BY c.measurement_id;
