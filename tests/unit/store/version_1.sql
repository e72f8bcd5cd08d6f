-- A database as schema version 1 wrote it, dumped by sqlite3. Every release must open it, so it
-- never changes.
PRAGMA application_id = 1802794350;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE kt_name (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    results_view TEXT -- what NAME_results is called, once it exists
);
INSERT INTO kt_name VALUES(1,'saxpy','saxpy_results');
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
INSERT INTO kt_run VALUES(1,X'be22f48e6801bb5c9238b47312355c97','saxpy','ktune spec.yaml','auto',7,'node1','2026-12-25T10:15:34.380Z','2026-12-25T10:15:34.390Z');
INSERT INTO kt_run VALUES(2,X'f5fbefb310d48e24a29d989a497643ea','saxpy','ktune spec.yaml','auto',7,'node1','2026-12-25T10:15:34.390Z','2026-12-25T10:15:34.392Z');
INSERT INTO kt_run VALUES(3,X'a5aac251380dc2c454d2c323cfb61f0f','saxpy','ktune spec.yaml','auto',7,'node1','2026-12-25T10:15:34.392Z',NULL);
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
INSERT INTO kt_target VALUES(1,1,'cuda','Big GPU',X'90c49158a30d4712960f2ba3f35c9add','{"n":8}',2);
INSERT INTO kt_target VALUES(2,1,'cuda','Small GPU',X'90c49158a30d4712960f2ba3f35c9add','{"n":8}',3);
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
INSERT INTO kt_revision VALUES(1,1,X'09000000000000000000000000000000','{"vendor":"Maker","arch":"sm_90","driver":"1.0","compiler":"2.0","is_gpu":true,"is_cpu":false,"compute_units":8,"subgroup_size":32,"max_block":1024,"shared_memory":0,"memory":0,"cache_size":0}','time_ms',0,'[{"minimize":"time_ms"},{"minimize":"energy"}]',X'00000000000000000000000000000000','2026-12-25T10:15:34.389Z');
INSERT INTO kt_revision VALUES(2,1,X'01000000000000000000000000000000','{"vendor":"Maker","arch":"sm_90","driver":"1.0","compiler":"2.0","is_gpu":true,"is_cpu":false,"compute_units":8,"subgroup_size":32,"max_block":1024,"shared_memory":0,"memory":0,"cache_size":0}','time_ms',0,'[{"minimize":"time_ms"},{"minimize":"energy"}]',X'00000000000000000000000000000000','2026-12-25T10:15:34.391Z');
INSERT INTO kt_revision VALUES(3,2,X'03000000000000000000000000000000','{"vendor":"Maker","arch":"sm_90","driver":"1.0","compiler":"2.0","is_gpu":true,"is_cpu":false,"compute_units":8,"subgroup_size":32,"max_block":1024,"shared_memory":0,"memory":0,"cache_size":0}','time_ms',0,'[{"minimize":"time_ms"},{"minimize":"energy"}]',X'00000000000000000000000000000000','2026-12-25T10:15:34.392Z');
CREATE TABLE kt_column (
    id INTEGER PRIMARY KEY,
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    kind INTEGER NOT NULL, -- 0 parameter, 1 problem value, 2 metric
    name TEXT NOT NULL,
    position INTEGER, -- in the spec; NULL if only rows have it
    UNIQUE (revision_id, kind, name)
);
INSERT INTO kt_column VALUES(1,1,0,'BLOCK',0);
INSERT INTO kt_column VALUES(2,1,0,'ITEMS',1);
INSERT INTO kt_column VALUES(3,1,0,'TYPE',2);
INSERT INTO kt_column VALUES(4,1,0,'SCALE',3);
INSERT INTO kt_column VALUES(5,1,2,'gb_per_s',0);
INSERT INTO kt_column VALUES(6,1,1,'n',0);
INSERT INTO kt_column VALUES(7,1,2,'energy',NULL);
INSERT INTO kt_column VALUES(8,2,0,'BLOCK',0);
INSERT INTO kt_column VALUES(9,2,0,'ITEMS',1);
INSERT INTO kt_column VALUES(10,2,0,'TYPE',2);
INSERT INTO kt_column VALUES(11,2,0,'SCALE',3);
INSERT INTO kt_column VALUES(12,2,2,'gb_per_s',0);
INSERT INTO kt_column VALUES(13,2,1,'n',0);
INSERT INTO kt_column VALUES(14,2,2,'energy',NULL);
INSERT INTO kt_column VALUES(15,3,0,'BLOCK',0);
INSERT INTO kt_column VALUES(16,3,0,'ITEMS',1);
INSERT INTO kt_column VALUES(17,3,0,'TYPE',2);
INSERT INTO kt_column VALUES(18,3,0,'SCALE',3);
INSERT INTO kt_column VALUES(19,3,2,'gb_per_s',0);
INSERT INTO kt_column VALUES(20,3,1,'n',0);
INSERT INTO kt_column VALUES(21,3,2,'energy',NULL);
CREATE TABLE kt_build (
    id INTEGER PRIMARY KEY,
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    run_id INTEGER NOT NULL REFERENCES kt_run,
    spec_path BLOB,
    overrides TEXT,
    UNIQUE (revision_id, run_id)
);
INSERT INTO kt_build VALUES(1,1,1,X'737065632e79616d6c',NULL);
INSERT INTO kt_build VALUES(2,2,2,X'737065632e79616d6c',NULL);
INSERT INTO kt_build VALUES(3,3,3,X'737065632e79616d6c',NULL);
CREATE TABLE kt_content (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,
    bytes BLOB NOT NULL
);
INSERT INTO kt_content VALUES(1,X'08d3f499cd956b764185ce8ee904ccc0',X'6e616d653a2073617870790a');
CREATE TABLE kt_source (
    build_id INTEGER NOT NULL REFERENCES kt_build,
    path BLOB NOT NULL,
    content_id INTEGER NOT NULL REFERENCES kt_content,
    UNIQUE (build_id, path)
);
INSERT INTO kt_source VALUES(1,X'737065632e79616d6c',1);
INSERT INTO kt_source VALUES(2,X'737065632e79616d6c',1);
INSERT INTO kt_source VALUES(3,X'737065632e79616d6c',1);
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
INSERT INTO kt_measurement VALUES(1,1,1,1,0,X'52e3e238d2a06fe81150cbfd5f0bd8a3','search','ok',4.0,30.0,4.0,'[4.0,9.0]','{"BLOCK":64,"ITEMS":1,"TYPE":"half","SCALE":0.5}','{"energy":9.0,"gb_per_s":25.0}','{"energy":9.0}','uuid-1','2026-12-25T10:15:34.390Z',NULL);
INSERT INTO kt_measurement VALUES(2,2,2,2,0,X'52e3e238d2a06fe81150cbfd5f0bd8a3','search','ok',2.0,30.0,2.0,'[2.0,3.0]','{"BLOCK":64,"ITEMS":1,"TYPE":"half","SCALE":0.5}','{"energy":3.0,"gb_per_s":50.0}','{"energy":3.0}','uuid-1','2026-12-25T10:15:34.391Z',NULL);
INSERT INTO kt_measurement VALUES(3,2,2,3,0,X'76ae77923aad7a9caed0928ef0d4c2ca','search','ok',1.0,30.0,1.0,'[1.0,5.0]','{"BLOCK":128,"ITEMS":2,"TYPE":"half","SCALE":0.5}','{"energy":5.0,"gb_per_s":100.0}','{"energy":5.0}','uuid-1','2026-12-25T10:15:34.391Z',NULL);
INSERT INTO kt_measurement VALUES(4,2,2,4,0,X'337ebb2d7cf905027f054ec10994545b','search','compile_failed',NULL,NULL,NULL,NULL,'{"BLOCK":256,"ITEMS":1,"TYPE":"half","SCALE":0.5}',NULL,NULL,'uuid-1','2026-12-25T10:15:34.391Z','saxpy.cu(3): error: too big');
INSERT INTO kt_measurement VALUES(5,2,2,5,1,X'52e3e238d2a06fe81150cbfd5f0bd8a3','search','crashed',NULL,NULL,NULL,NULL,'{"BLOCK":64,"ITEMS":1,"TYPE":"half","SCALE":0.5}',NULL,NULL,'uuid-1','2026-12-25T10:15:34.391Z','device lost');
INSERT INTO kt_measurement VALUES(6,2,2,6,0,X'76ae77923aad7a9caed0928ef0d4c2ca','final','ok',1.25,30.0,1.25,'[1.25,5.0]','{"BLOCK":128,"ITEMS":2,"TYPE":"half","SCALE":0.5}','{"energy":5.0,"gb_per_s":80.0}','{"energy":5.0}','uuid-1','2026-12-25T10:15:34.392Z',NULL);
INSERT INTO kt_measurement VALUES(7,2,2,7,0,X'76ae77923aad7a9caed0928ef0d4c2ca','check','ok',1.0,30.0,1.0,'[1.0,5.0]','{"BLOCK":128,"ITEMS":2,"TYPE":"half","SCALE":0.5}','{"energy":5.0,"gb_per_s":100.0}','{"energy":5.0}','uuid-1','2026-12-25T10:15:34.392Z',NULL);
INSERT INTO kt_measurement VALUES(8,3,3,8,0,X'52e3e238d2a06fe81150cbfd5f0bd8a3','search','ok',8.0,30.0,8.0,'[8.0,2.0]','{"BLOCK":64,"ITEMS":1,"TYPE":"half","SCALE":0.5}','{"energy":2.0,"gb_per_s":12.5}','{"energy":2.0}','uuid-1','2026-12-25T10:15:34.392Z',NULL);
CREATE TABLE kt_sample (
    measurement_id INTEGER NOT NULL REFERENCES kt_measurement,
    position INTEGER NOT NULL,
    time_ms REAL,
    throttled INTEGER NOT NULL,
    PRIMARY KEY (measurement_id, position)
) WITHOUT ROWID;
INSERT INTO kt_sample VALUES(1,0,3.75,0);
INSERT INTO kt_sample VALUES(1,1,4.25,0);
INSERT INTO kt_sample VALUES(2,0,1.75,0);
INSERT INTO kt_sample VALUES(2,1,2.25,0);
INSERT INTO kt_sample VALUES(3,0,0.75,0);
INSERT INTO kt_sample VALUES(3,1,1.25,0);
INSERT INTO kt_sample VALUES(6,0,1.0,0);
INSERT INTO kt_sample VALUES(6,1,1.5,1);
INSERT INTO kt_sample VALUES(7,0,0.75,0);
INSERT INTO kt_sample VALUES(7,1,1.25,0);
INSERT INTO kt_sample VALUES(8,0,7.75,0);
INSERT INTO kt_sample VALUES(8,1,8.25,0);
CREATE TABLE kt_current (
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    first_id INTEGER NOT NULL, -- of the configuration's first measurement
    config_key BLOB NOT NULL,
    measurement_id INTEGER NOT NULL REFERENCES kt_measurement,
    cost REAL, -- the objective, negated if it is maximised; NULL if the row cannot win
    PRIMARY KEY (revision_id, first_id),
    UNIQUE (revision_id, config_key)
) WITHOUT ROWID;
INSERT INTO kt_current VALUES(1,1,X'52e3e238d2a06fe81150cbfd5f0bd8a3',1,4.0);
INSERT INTO kt_current VALUES(2,2,X'52e3e238d2a06fe81150cbfd5f0bd8a3',2,2.0);
INSERT INTO kt_current VALUES(2,3,X'76ae77923aad7a9caed0928ef0d4c2ca',6,1.25);
INSERT INTO kt_current VALUES(2,4,X'337ebb2d7cf905027f054ec10994545b',4,NULL);
INSERT INTO kt_current VALUES(3,8,X'52e3e238d2a06fe81150cbfd5f0bd8a3',8,8.0);
CREATE TABLE kt_front (
    revision_id INTEGER NOT NULL REFERENCES kt_revision,
    measurement_id INTEGER NOT NULL REFERENCES kt_measurement,
    costs BLOB NOT NULL, -- little-endian doubles
    PRIMARY KEY (revision_id, measurement_id)
) WITHOUT ROWID;
INSERT INTO kt_front VALUES(1,1,X'00000000000010400000000000002240');
INSERT INTO kt_front VALUES(2,2,X'00000000000000400000000000000840');
INSERT INTO kt_front VALUES(2,6,X'000000000000f43f0000000000001440');
INSERT INTO kt_front VALUES(3,8,X'00000000000020400000000000000040');
CREATE INDEX kt_current_by_cost ON kt_current (revision_id, cost, first_id) WHERE cost IS NOT NULL;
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
CREATE VIEW "saxpy_results" AS SELECT
  json_extract(m.config, '$."BLOCK"') AS "BLOCK",
  json_extract(m.config, '$."ITEMS"') AS "ITEMS",
  json_extract(m.config, '$."TYPE"') AS "TYPE",
  json_extract(m.config, '$."SCALE"') AS "SCALE",
  json_extract(t.problem, '$."n"') AS "n",
  json_extract(m.metrics, '$."gb_per_s"') AS "gb_per_s",
  json_extract(m.metrics, '$."energy"') AS "energy",
  t.backend AS backend, t.device AS device, m.status AS status, m.time_ms AS time_ms, m.id AS measurement_id
FROM kt_target AS t
CROSS JOIN kt_current AS c ON c.revision_id = t.shown_revision_id
CROSS JOIN kt_measurement AS m ON m.id = c.measurement_id
WHERE t.name_id = 1;
COMMIT;
