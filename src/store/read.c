#include "store/read.h"

#include <stdlib.h>
#include <string.h>

#include "store/encode.h"
#include "store/private.h"
#include "store/survey.h"

static bool visit_rows(struct database *database, const char *sql, int64_t revision,
                       void (*visit)(const struct measurement *measurement, void *context),
                       void *context, struct error *error)
{
    sqlite3_stmt *query = database_query(database, sql, WITH(SQL_INTEGER(revision)));
    struct measurement row;
    while (row_next(database, query, &row)) {
        visit(&row, context);
        measurement_release(&row);
    }
    return database_check(database, error);
}

bool store_visit_current(struct store *store, int64_t revision,
                         void (*visit)(const struct measurement *measurement, void *context),
                         void *context, struct error *error)
{
    return visit_rows(store->database, "SELECT " ROW_BRIEF OF_REVISION " ORDER BY c.first_id",
                      revision, visit, context, error);
}

bool store_visit_failures(struct store *store, int64_t revision,
                          void (*visit)(const struct measurement *measurement, void *context),
                          void *context, struct error *error)
{
    return visit_rows(store->database, "SELECT " ROW_BRIEF FAILURES " ORDER BY c.first_id",
                      revision, visit, context, error);
}

static void read_samples(struct database *database, struct measurement *measurement)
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

static const char LEADERS[] =
    "SELECT " ROW_WHOLE OF_REVISION
    " AND c.cost IS NOT NULL AND (? OR NOT c.excluded) ORDER BY c.cost, c.first_id";

static bool collect_rows(struct database *database, const char *sql, const struct binding *bindings,
                         const struct row_filter *filter, size_t limit, struct measurement **rows,
                         size_t *count, struct error *error)
{
    sqlite3_stmt *query = database_query(database, sql, bindings);
    bool needs_tried_first = sql == LEADERS && !(filter && filter->sees_untried);
    *rows = NULL;
    *count = 0;
    struct measurement row;
    while (*count < limit && row_next(database, query, &row)) {
        if ((needs_tried_first && !*count && measurement_awaits_trials(&row)) ||
            (filter && filter->accepts && !filter->accepts(&row, filter->context))) {
            measurement_release(&row);
            continue;
        }
        read_samples(database, &row);
        ARRAY_PUSH(*rows, *count, row);
    }
    sqlite3_reset(query);
    if (database_check(database, error))
        return true;
    measurements_free(*rows, *count);
    *rows = NULL;
    *count = 0;
    return false;
}

/* Zeroes `row` if there is none. */
static bool first_row(struct database *database, const char *sql, const struct binding *bindings,
                      const struct row_filter *filter, struct measurement *row, struct error *error)
{
    struct measurement *rows;
    size_t count;
    bool ok = collect_rows(database, sql, bindings, filter, 1, &rows, &count, error);
    *row = count ? rows[0] : (struct measurement){0};
    free(rows);
    return ok;
}

bool store_leaders(struct store *store, int64_t revision, const struct row_filter *filter,
                   size_t limit, struct measurement **leaders, size_t *count, struct error *error)
{
    return collect_rows(store->database, LEADERS,
                        WITH(SQL_INTEGER(revision), SQL_INTEGER(filter && filter->sees_excluded)),
                        filter, limit, leaders, count, error);
}

bool store_leader(struct store *store, int64_t revision, const struct row_filter *filter,
                  struct measurement *leader, struct error *error)
{
    return first_row(store->database, LEADERS,
                     WITH(SQL_INTEGER(revision), SQL_INTEGER(filter && filter->sees_excluded)),
                     filter, leader, error);
}

bool store_rows(struct store *store, int64_t revision, struct measurement **rows, size_t *count,
                struct error *error)
{
    return collect_rows(store->database, "SELECT " ROW_WHOLE OF_REVISION " ORDER BY c.first_id",
                        WITH(SQL_INTEGER(revision)), NULL, SIZE_MAX, rows, count, error);
}

bool store_front(struct store *store, int64_t revision, const struct row_filter *filter,
                 struct measurement **front, size_t *count, struct error *error)
{
    return collect_rows(store->database,
                        "SELECT " ROW_WHOLE " FROM kt_front AS f"
                        " CROSS JOIN kt_measurement AS m ON m.id = f.measurement_id"
                        " CROSS JOIN kt_current AS c USING (revision_id, config_key)"
                        " WHERE f.revision_id = ? ORDER BY c.cost, c.first_id",
                        WITH(SQL_INTEGER(revision)), filter, SIZE_MAX, front, count, error);
}

bool store_find(struct store *store, int64_t revision, const struct config *config,
                struct measurement *measurement, struct error *error)
{
    struct hash key = encode_config_key(config);
    return first_row(store->database, "SELECT " ROW_WHOLE OF_REVISION " AND c.config_key = ?",
                     WITH(SQL_INTEGER(revision), SQL_HASH(key)), NULL, measurement, error);
}

bool store_read_row(struct store *store, int64_t id, struct measurement *row, struct error *error)
{
    return first_row(store->database, "SELECT " ROW_WHOLE " FROM kt_measurement AS m WHERE id = ?",
                     WITH(SQL_INTEGER(id)), NULL, row, error);
}

/* A row with a cost is ok, which spares reading most of them. */
bool store_count(struct store *store, int64_t revision, size_t counts[STATUS_COUNT],
                 struct error *error)
{
    memset(counts, 0, STATUS_COUNT * sizeof *counts);
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT 'ok', count(*) FROM kt_current WHERE revision_id = ?1 AND cost IS NOT NULL"
        " UNION ALL SELECT m.status, count(*)" OF_REVISION " AND c.cost IS NULL GROUP BY m.status",
        WITH(SQL_INTEGER(revision)));
    enum status status;
    while (database_next(store->database, query))
        if (status_from_name(column_text(query, 0), &status))
            counts[status] += (size_t)sqlite3_column_int64(query, 1);
    return database_check(store->database, error);
}

static bool holds_json(const char *column)
{
    static const char *const NAMES[] = {"problem",    "config",      "metrics",
                                        "objectives", "device_info", "parameters"};
    for (size_t k = 0; k < COUNT_OF(NAMES); k++)
        if (strcmp(column, NAMES[k]) == 0)
            return true;
    return false;
}

static json_t *cell_json(struct database *database, sqlite3_stmt *query, int column)
{
    const char *name = sqlite3_column_name(query, column);
    switch (sqlite3_column_type(query, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_INTEGER:
        return strcmp(name, "maximize") == 0 || strcmp(name, "git_dirty") == 0
                   ? json_boolean(sqlite3_column_int(query, column))
                   : json_integer(sqlite3_column_int64(query, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(query, column));
    default:
        return holds_json(name) ? column_json(database, query, column)
                                : json_string(column_text(query, column));
    }
}

/* The row that `sql` selects for the `kind` of thing that has this id. */
static json_t *row_json(struct database *database, const char *sql, const char *kind, int64_t id,
                        struct error *error)
{
    sqlite3_stmt *query = database_query(database, sql, WITH(SQL_INTEGER(id)));
    json_t *row = json_object();
    while (database_next(database, query))
        for (int k = 0; k < sqlite3_column_count(query); k++)
            json_object_set_new(row, sqlite3_column_name(query, k), cell_json(database, query, k));
    if (database_check(database, error) &&
        (json_object_size(row) || error_set(error, ERROR_MACHINE, "the database %s has no %s %lld",
                                            database->path, kind, (long long)id)))
        return row;
    json_decref(row);
    return NULL;
}

json_t *store_row_json(struct store *store, int64_t measurement, struct error *error)
{
    return row_json(store->database, "SELECT * FROM kt_row WHERE id = ?", "measurement",
                    measurement, error);
}

/* The kinds are those of enum column_kind. */
json_t *store_describe(struct store *store, int64_t revision, struct error *error)
{
    return row_json(
        store->database,
        "WITH declared AS (SELECT * FROM kt_column WHERE revision_id = ?1 AND position IS NOT NULL)"
        " SELECT (SELECT json_group_array(name)"
        " FROM (SELECT name FROM declared WHERE kind = 0 ORDER BY position)) AS parameters,"
        " (SELECT json_group_array(name)"
        " FROM (SELECT name FROM declared WHERE kind = 2 ORDER BY position)) AS metrics,"
        " n.name, t.backend, t.device, r.device_info, t.problem, r.objective, r.maximize,"
        " r.objectives FROM kt_revision AS r JOIN kt_target AS t ON t.id = r.target_id"
        " JOIN kt_name AS n ON n.id = t.name_id WHERE r.id = ?1",
        "revision", revision, error);
}

json_t *store_origin_json(struct store *store, int64_t revision, struct error *error)
{
    return row_json(store->database,
                    "SELECT driver, compiler, git_commit, git_dirty FROM kt_revision_row"
                    " WHERE id = ?",
                    "revision", revision, error);
}

void store_begin_survey(struct store *store)
{
    database_script(store->database, "BEGIN");
}

void store_end_survey(struct store *store)
{
    sqlite3_exec(store->database->handle, "ROLLBACK", NULL, NULL, NULL);
}

bool store_survey_rows(struct store *store, int64_t revision,
                       void (*visit)(const struct measurement *row, struct debut debut, double cost,
                                     void *context),
                       void *context, struct error *error)
{
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT " ROW_WHOLE ", c.cost, f.run_id, (julianday(f.measured_at) - 2440587.5) * 86400"
        " FROM kt_current AS c CROSS JOIN kt_measurement AS m ON m.id = c.measurement_id"
        " CROSS JOIN kt_measurement AS f ON f.id = c.first_id"
        " WHERE c.revision_id = ? ORDER BY c.first_id",
        WITH(SQL_INTEGER(revision)));
    struct measurement row;
    while (row_next(store->database, query, &row)) {
        int last = sqlite3_column_count(query) - 1;
        struct debut debut = {sqlite3_column_int64(query, last - 1),
                              sqlite3_column_double(query, last)};
        visit(&row, debut, column_real(query, last - 2), context);
        measurement_release(&row);
    }
    return database_check(store->database, error);
}
