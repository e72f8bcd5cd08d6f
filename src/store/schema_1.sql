-- Version 1, from an empty file. Released databases were made by this text: change the schema by
-- adding a step to schema.c. All that starts with kt_ is private. Times are ISO 8601 in UTC.

CREATE TABLE kt_name (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    results_view TEXT -- what NAME_results is called, once it exists
);

CREATE TABLE kt_run (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE, -- the same in every database that holds a copy of the run
    name TEXT,
    command TEXT,
    searcher TEXT,
    seed, -- text, if it is too large for an integer
    host TEXT,
    started_at TEXT NOT NULL,
    finished_at TEXT
);

-- What can have a winner.
CREATE TABLE kt_target (
    id INTEGER PRIMARY KEY,
    name_id INTEGER NOT NULL REFERENCES kt_name,
    backend TEXT NOT NULL,
    device TEXT NOT NULL,
    problem_key BLOB NOT NULL,
    problem TEXT NOT NULL,
    shown_revision_id INTEGER REFERENCES kt_revision,
    UNIQUE (name_id, backend, device, problem_key)
);

CREATE TABLE kt_revision (
    id INTEGER PRIMARY KEY,
    target_id INTEGER NOT NULL REFERENCES kt_target,
    key BLOB NOT NULL,
    device_info TEXT, -- a JSON object; NULL for a recording
    objective TEXT NOT NULL,
    maximize INTEGER NOT NULL,
    objectives TEXT, -- a JSON array, if there are several
    scoring BLOB, -- stands for the formulas that scored every row; NULL if they were not the same
    tuned_at TEXT, -- NULL if it was only checked
    UNIQUE (target_id, key)
);

CREATE TABLE kt_column (
    id INTEGER PRIMARY KEY,
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    kind INTEGER NOT NULL, -- 0 parameter, 1 problem value, 2 metric
    name TEXT NOT NULL,
    position INTEGER, -- in the spec; NULL if only rows have it
    UNIQUE (revision_id, kind, name)
);

-- What a run built a revision from. Runs of one revision may have read different specs.
CREATE TABLE kt_build (
    id INTEGER PRIMARY KEY,
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    run_id INTEGER NOT NULL REFERENCES kt_run,
    spec_path BLOB,
    overrides TEXT,
    UNIQUE (revision_id, run_id)
);

CREATE TABLE kt_content (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,
    bytes BLOB NOT NULL
);

CREATE TABLE kt_source (
    build_id INTEGER NOT NULL REFERENCES kt_build,
    path BLOB NOT NULL,
    content_id INTEGER NOT NULL REFERENCES kt_content,
    UNIQUE (build_id, path)
);

CREATE TABLE kt_measurement (
    id INTEGER PRIMARY KEY,
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    run_id INTEGER NOT NULL REFERENCES kt_run,
    serial INTEGER NOT NULL, -- with the run's key, it identifies the row in every copy
    retracted INTEGER NOT NULL DEFAULT 0,
    config_key BLOB NOT NULL,
    phase TEXT NOT NULL,
    status TEXT NOT NULL,
    time_ms REAL,
    compile_ms REAL,
    objective REAL,
    costs TEXT,
    config TEXT NOT NULL,
    metrics TEXT,
    observed TEXT,
    device_uuid TEXT,
    measured_at TEXT NOT NULL,
    message TEXT,
    UNIQUE (revision_id, run_id, serial)
);

CREATE TABLE kt_sample (
    measurement_id INTEGER NOT NULL REFERENCES kt_measurement,
    position INTEGER NOT NULL,
    time_ms REAL,
    throttled INTEGER NOT NULL,
    PRIMARY KEY (measurement_id, position)
) WITHOUT ROWID;

-- The row that counts for each configuration. This table and kt_front follow from kt_measurement.
CREATE TABLE kt_current (
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    first_id INTEGER NOT NULL, -- of the configuration's first measurement
    config_key BLOB NOT NULL,
    measurement_id INTEGER NOT NULL REFERENCES kt_measurement,
    cost REAL, -- the objective, negated if it is maximised; NULL if the row cannot win
    PRIMARY KEY (revision_id, first_id),
    UNIQUE (revision_id, config_key)
) WITHOUT ROWID;

CREATE INDEX kt_current_by_cost ON kt_current (revision_id, cost, first_id) WHERE cost IS NOT NULL;

CREATE TABLE kt_front (
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    measurement_id INTEGER NOT NULL REFERENCES kt_measurement,
    costs BLOB NOT NULL, -- little-endian doubles
    PRIMARY KEY (revision_id, measurement_id)
) WITHOUT ROWID;

-- CROSS JOIN fixes the order of the loops, so that no plan depends on statistics.
CREATE VIEW kt_row AS
SELECT m.id, m.run_id, n.name, t.backend, t.device, t.problem, m.config, m.phase, m.status,
       m.time_ms, m.objective, coalesce(m.metrics, '{}') AS metrics, m.message, m.compile_ms,
       m.measured_at, m.device_uuid, m.revision_id, r.objective AS objective_name, r.maximize
FROM kt_measurement AS m
CROSS JOIN kt_revision AS r ON r.id = m.revision_id
CROSS JOIN kt_target AS t ON t.id = r.target_id
CROSS JOIN kt_name AS n ON n.id = t.name_id
WHERE NOT m.retracted;

CREATE VIEW runs AS
SELECT r.id, r.name, r.command, r.searcher, r.seed, r.started_at, r.finished_at, r.host,
       n.results_view
FROM kt_run AS r LEFT JOIN kt_name AS n ON n.name = r.name
ORDER BY r.id;

CREATE VIEW measurements AS
SELECT * FROM kt_row ORDER BY id;

CREATE VIEW samples AS
SELECT s.measurement_id, s.time_ms, s.throttled, s.position
FROM kt_sample AS s CROSS JOIN kt_measurement AS m ON m.id = s.measurement_id
WHERE NOT m.retracted;

CREATE VIEW best AS
SELECT m.*
FROM kt_target AS t
CROSS JOIN kt_row AS m ON m.id = (
    SELECT measurement_id FROM kt_current
    WHERE revision_id = t.shown_revision_id AND cost IS NOT NULL
    ORDER BY cost, first_id LIMIT 1)
ORDER BY m.name, m.backend, m.device, t.id;

CREATE VIEW pareto AS
SELECT m.*, (SELECT costs FROM kt_measurement WHERE id = m.id) AS costs
FROM kt_target AS t
CROSS JOIN kt_front AS f ON f.revision_id = t.shown_revision_id
CROSS JOIN kt_row AS m ON m.id = f.measurement_id
ORDER BY m.name, m.backend, m.device, t.id, iif(m.maximize, -m.objective, m.objective), m.id;
