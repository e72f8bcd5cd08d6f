-- Version 2: what a winner is set against, which is yardsticks and the limits of its device.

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
    was_busy INTEGER NOT NULL,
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
       sustained_launch_ms, caches, measured_at, was_busy
FROM kt_limits ORDER BY backend, device, shape, driver;

CREATE VIEW IF NOT EXISTS counters AS
SELECT c.measurement_id, k.counters, k.counted_at
FROM kt_counters AS k CROSS JOIN kt_current AS c USING (revision_id, config_key)
ORDER BY c.measurement_id;
