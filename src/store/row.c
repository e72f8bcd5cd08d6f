/* Between a row of kt_measurement, called m, and a `struct measurement`. */
#include <math.h>
#include <string.h>

#include "store/private.h"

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
    NEEDS_TRIALS,
    FAILED_TRIAL,
    OBSERVED,
    METRICS,
    IS_TRIED
};

const char *const PHASE_NAMES[] = {"search", "final", "check"};

static bool phase_from_name(const char *name, enum phase *phase)
{
    for (*phase = PHASE_SEARCH; *phase <= PHASE_CHECK; ++*phase)
        if (strcmp(name, PHASE_NAMES[*phase]) == 0)
            return true;
    return false;
}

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
        .needs_trials = sqlite3_column_int(query, NEEDS_TRIALS),
        .is_tried = columns > IS_TRIED && sqlite3_column_int(query, IS_TRIED),
        .failed_trial = trial_from_name(column_text(query, FAILED_TRIAL)),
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

json_t *row_metrics(const struct measurement *measurement)
{
    return measurement->metrics ? measurement->metrics : measurement->observed;
}

double row_objective(const struct measurement *measurement)
{
    return measurement->status == STATUS_OK ? measurement->objective : NAN;
}

double row_sustained_objective(const struct measurement *measurement)
{
    bool has_one = isfinite(row_objective(measurement)) && measurement->sustained_objective;
    return has_one ? measurement->sustained_objective : NAN;
}

json_t *row_costs(const struct measurement *measurement)
{
    return isfinite(row_objective(measurement)) ? measurement->costs : NULL;
}
