-- Version 2: the driver, the compiler and the git commit that results came from.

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
