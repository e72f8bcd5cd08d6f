-- Version 2: the verdicts of trials, and the binaries that were tried.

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
