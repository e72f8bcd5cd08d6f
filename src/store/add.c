/* Adding and retracting measurements, and keeping what follows from them up to date. */
#include <math.h>

#include "store/binaries.h"
#include "store/encode.h"
#include "store/private.h"

struct batch {
    struct database *database;
    int64_t run, revision;
    const char *device_uuid;
    bool comparable;  /* its objective is the revision's */
    bool same_costs;  /* and so are all its other formulas */
    bool front_stale; /* a member of the front no longer counts */
};

/* Another process may have scored the revision anew since this one began it. */
static void compare_scoring(struct batch *batch, struct store *store)
{
    struct database *database = batch->database;
    size_t place;
    if (!table_get(&store->scorer_places, hash_of(&batch->revision, sizeof batch->revision),
                   &place)) {
        database_fail(database, SQLITE_MISUSE, "the revision was not begun");
        return;
    }
    const struct objective *scorer = &store->scorers[place];
    batch->comparable = database_run(
        database, "SELECT (objective, maximize) = (?, ?) FROM kt_revision WHERE id = ?",
        WITH(SQL_TEXT(scorer->text), SQL_INTEGER(scorer->maximize), SQL_INTEGER(batch->revision)));
    batch->same_costs =
        batch->comparable && store_is_scored(store, batch->revision, scorer->digest);
    if (!batch->same_costs)
        database_run(database, "UPDATE kt_revision SET scoring = NULL WHERE id = ?",
                     WITH(SQL_INTEGER(batch->revision)));
}

/* Makes a stored row the one that counts. INSERT ... SELECT would journal each statement. */
static void make_current(struct database *database, int64_t revision, int64_t id, struct hash key)
{
    database_run(database,
                 "INSERT INTO kt_current (revision_id, first_id, config_key, measurement_id, cost)"
                 " VALUES (?1, ?2, ?3, ?2, (SELECT iif(r.maximize, -m.objective, m.objective)"
                 " FROM kt_measurement AS m, kt_revision AS r WHERE m.id = ?2 AND r.id = ?1))"
                 " ON CONFLICT (revision_id, config_key)"
                 " DO UPDATE SET measurement_id = ?2, cost = excluded.cost, excluded = 0",
                 WITH(SQL_INTEGER(revision), SQL_INTEGER(id), SQL_HASH(key)));
}

static void add_row(struct batch *batch, const struct measurement *row)
{
    struct database *database = batch->database;
    json_t *config = config_to_json(row->config);
    struct hash key = encode_identity(config);
    double objective = batch->comparable ? row_objective(row) : NAN;
    const json_t *costs = batch->same_costs ? row_costs(row) : NULL;
    database_run(
        database,
        "INSERT INTO kt_measurement (id, serial, revision_id, run_id, config_key, phase, status,"
        " time_ms, compile_ms, objective, costs, config, metrics, observed, device_uuid, message,"
        " decisive, needs_trials, failed_trial, sustained_objective, measured_at)"
        " VALUES (?1, ?1, ?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce(?, '{}'), ?, ?, ?, ?, ?, ?, "
        "?, ?, " SQL_NOW ")",
        WITH(SQL_INTEGER(row->id), SQL_INTEGER(batch->revision), SQL_INTEGER(batch->run),
             SQL_HASH(key), SQL_TEXT(PHASE_NAMES[row->phase]), SQL_TEXT(status_name(row->status)),
             SQL_REAL(row->status == STATUS_OK ? row->time_ms : NAN), SQL_REAL(row->compile_ms),
             SQL_REAL(objective), SQL_JSON(costs), SQL_JSON(config), SQL_JSON(row_metrics(row)),
             SQL_JSON(row->observed), SQL_TEXT(batch->device_uuid), SQL_TEXT(row->message),
             SQL_INTEGER(-row->is_provisional), SQL_INTEGER(row->needs_trials),
             SQL_TEXT(trial_name(row->failed_trial)),
             SQL_REAL(batch->comparable ? row_sustained_objective(row) : NAN)));
    json_decref(config);
    if (row->failed_trial)
        database_run(database, "DELETE FROM kt_verdict WHERE revision_id = ? AND config_key = ?",
                     WITH(SQL_INTEGER(batch->revision), SQL_HASH(key)));
    for (size_t k = 0; k < row->sample_count; k++)
        database_run(database,
                     "INSERT INTO kt_sample (measurement_id, position, time_ms, throttled)"
                     " VALUES (?, ?, ?, ?)",
                     WITH(SQL_INTEGER(row->id), SQL_INTEGER(k), SQL_REAL(row->samples[k].time_ms),
                          SQL_INTEGER(row->samples[k].throttled)));
    if (row->phase == PHASE_CHECK)
        return;
    batch->front_stale |= database_run(
        database,
        "SELECT 1 FROM kt_current CROSS JOIN kt_front USING (revision_id, measurement_id)"
        " WHERE revision_id = ? AND config_key = ?",
        WITH(SQL_INTEGER(batch->revision), SQL_HASH(key)));
    make_current(database, batch->revision, row->id, key);
    if (!batch->front_stale)
        front_offer(database, batch->revision, row->id, costs);
}

bool store_add(struct store *store, int64_t run, int64_t revision, const char *device_uuid,
               struct measurement *measurements, size_t count, struct error *error)
{
    struct database *database = store->database;
    struct batch batch = {database, run, revision, .device_uuid = device_uuid};
    if (!inputs_agree(database, run, revision, measurements, count, error))
        return false;
    database_begin(database);
    compare_scoring(&batch, store);
    int64_t last = database_run(database, "SELECT max(id) FROM kt_measurement", NULL);
    bool new_columns = false;
    for (size_t k = 0; k < count; k++) {
        measurements[k].id = ++last;
        add_row(&batch, &measurements[k]);
        inputs_note(database, run, revision, measurements[k].inputs);
        if (measurements[k].is_tried && measurements[k].status == STATUS_OK) {
            verdict_add_trials(store, revision, measurements[k].config, measurements[k].trials);
            binaries_add(store, revision, &measurements[k]);
        }
        if (measurements[k].phase != PHASE_CHECK)
            new_columns |= columns_note(store, revision, &measurements[k]);
    }
    if (batch.front_stale)
        front_rebuild(database, revision);
    /* A search's passes wait for its end, when the revision is begun again. */
    if (count && (measurements->phase == PHASE_FINAL || measurements->failed_trial))
        ties_settle(database, revision);
    if (new_columns)
        columns_update_view(store, revision);
    if (store_commit(store, error))
        return true;
    for (size_t k = 0; k < count; k++)
        measurements[k].id = 0;
    return false;
}

/* Picks the row of kt_current in which the measurement ?1 counts, if there is one. */
#define WHERE_COUNTED                                                                              \
    " WHERE (revision_id, config_key, measurement_id)"                                             \
    " = (SELECT revision_id, config_key, id FROM kt_measurement WHERE id = ?1)"

bool store_retract(struct store *store, int64_t measurement, struct error *error)
{
    struct database *database = store->database;
    database_begin(database);
    int64_t revision = database_run(
        database, "UPDATE kt_measurement SET retracted = 1 WHERE id = ? RETURNING revision_id",
        WITH(SQL_INTEGER(measurement)));
    if (!revision)
        database_fail(database, SQLITE_MISUSE, "no such measurement");
    /* The + keeps the search to the ids since the configuration's first, which are usually few. */
    int64_t previous = database_run(
        database,
        "SELECT m.id FROM (SELECT * FROM kt_current" WHERE_COUNTED ") AS c"
        " CROSS JOIN kt_measurement AS m"
        " ON m.id >= c.first_id AND +m.revision_id = c.revision_id AND +m.config_key = c.config_key"
        " WHERE NOT m.retracted AND (m.phase != 'check' OR m.decisive)"
        " ORDER BY m.measured_at DESC, m.id DESC LIMIT 1",
        WITH(SQL_INTEGER(measurement)));
    if (previous)
        database_run(
            database,
            "UPDATE kt_current SET measurement_id = ?2, cost = (SELECT"
            " iif(maximize, -objective, objective) FROM kt_row WHERE id = ?2)" WHERE_COUNTED,
            WITH(SQL_INTEGER(measurement), SQL_INTEGER(previous)));
    else
        database_run(database, "DELETE FROM kt_current" WHERE_COUNTED,
                     WITH(SQL_INTEGER(measurement)));
    if (database_run(database,
                     "SELECT 1 FROM kt_measurement WHERE id IN (?, ?) AND costs IS NOT NULL",
                     WITH(SQL_INTEGER(measurement), SQL_INTEGER(previous))))
        front_rebuild(database, revision);
    return store_commit(store, error);
}

bool store_count_check(struct store *store, int64_t revision, const struct measurement *row,
                       struct error *error)
{
    struct database *database = store->database;
    struct hash key = encode_config_key(row->config);
    database_begin(database);
    bool has_passed =
        database_run(database, "SELECT 1" OF_REVISION " AND c.config_key = ? AND m.status = 'ok'",
                     WITH(SQL_INTEGER(revision), SQL_HASH(key)));
    if (row->status != STATUS_OK || !has_passed) {
        database_run(database, "UPDATE kt_measurement SET decisive = 1 WHERE id = ?",
                     WITH(SQL_INTEGER(row->id)));
        make_current(database, revision, row->id, key);
        front_rebuild(database, revision);
        ties_settle(database, revision);
    }
    return store_commit(store, error);
}

bool store_exclude(struct store *store, int64_t revision, const json_t *measurements,
                   struct error *error)
{
    struct database *database = store->database;
    database_begin(database);
    if (database_run(database,
                     "UPDATE kt_current SET excluded = NOT excluded WHERE revision_id = ?"
                     " AND excluded != (measurement_id IN (SELECT value FROM json_each(?)))"
                     " RETURNING 1",
                     WITH(SQL_INTEGER(revision), SQL_JSON(measurements)))) {
        front_rebuild(database, revision);
        ties_settle(database, revision);
    }
    return store_commit(store, error);
}
