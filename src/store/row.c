#include "store/row.h"

#include <math.h>

enum {
    ID,
    PHASE,
    STATUS,
    CONFIG,
    MESSAGE,
    COMPILE_MS,
    TIME_MS,
    OBJECTIVE,
    COSTS,
    IS_PROVISIONAL,
    OBSERVED,
    METRICS
};

struct config *row_config(struct database *database, sqlite3_stmt *query, int column)
{
    json_t *json = column_json(database, query, column);
    struct config *config = config_from_json(json);
    json_decref(json);
    return config;
}

bool row_next(struct database *database, sqlite3_stmt *query, struct measurement *measurement)
{
    if (!database_next(database, query))
        return false;
    int columns = sqlite3_column_count(query);
    *measurement = (struct measurement){
        .id = sqlite3_column_int64(query, ID),
        .is_provisional = sqlite3_column_int(query, IS_PROVISIONAL),
        .config = row_config(database, query, CONFIG),
        .message = column_text_copy(query, MESSAGE),
        .compile_ms = column_real(query, COMPILE_MS),
        .time_ms = column_real(query, TIME_MS),
        .objective = column_real(query, OBJECTIVE),
        .costs = column_json(database, query, COSTS),
        .observed = columns > OBSERVED ? column_json(database, query, OBSERVED) : NULL,
        .metrics = columns > METRICS ? column_json(database, query, METRICS) : NULL,
    };
    if (!phase_from_name(column_text(query, PHASE), &measurement->phase) ||
        !status_from_name(column_text(query, STATUS), &measurement->status))
        database_fail(database, SQLITE_CORRUPT, "a row has an unknown phase or status");
    if (!database->failure)
        return true;
    measurement_release(measurement);
    sqlite3_reset(query);
    return false;
}

void row_read_samples(struct database *database, struct measurement *measurement)
{
    sqlite3_stmt *query = database_query(
        database,
        "SELECT time_ms, throttled FROM kt_sample WHERE measurement_id = ? ORDER BY position",
        WITH(SQL_INTEGER(measurement->id)));
    while (database_next(database, query)) {
        struct sample sample = {column_real(query, 0), sqlite3_column_int(query, 1)};
        ARRAY_PUSH(measurement->samples, measurement->sample_count, sample);
    }
}

json_t *row_metrics(const struct measurement *measurement)
{
    return measurement->metrics ? measurement->metrics : measurement->observed;
}

double row_objective(const struct measurement *measurement)
{
    return measurement->status == STATUS_OK ? measurement->objective : NAN;
}

json_t *row_costs(const struct measurement *measurement)
{
    return isfinite(row_objective(measurement)) ? measurement->costs : NULL;
}
