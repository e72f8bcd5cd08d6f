-- Version 2: dispatches, and the view `best`, which follows them.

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
