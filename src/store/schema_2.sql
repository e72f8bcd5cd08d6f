-- Version 2, from version 1. Released databases were made by this text: change the schema by adding
-- a step to schema.c. kt_identity() is encode_identity().
-- The files schema_2_*.sql go on from here, in the order that schema.c gives.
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
