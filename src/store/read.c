#include "store/read.h"

#include <stdlib.h>
#include <string.h>

#include "store/columns.h"
#include "store/encode.h"
#include "store/row.h"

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
    return visit_rows(store->database,
                      "SELECT " ROW_BRIEF FROM_CURRENT
                      " WHERE c.revision_id = ? ORDER BY c.first_id",
                      revision, visit, context, error);
}

bool store_visit_failures(struct store *store, int64_t revision,
                          void (*visit)(const struct measurement *measurement, void *context),
                          void *context, struct error *error)
{
    return visit_rows(store->database,
                      "SELECT " ROW_BRIEF FROM_CURRENT
                      " WHERE c.revision_id = ? AND c.cost IS NULL AND m.status != 'ok'"
                      " ORDER BY c.first_id",
                      revision, visit, context, error);
}

static bool collect_rows(struct database *database, sqlite3_stmt *query, struct measurement **rows,
                         size_t *count, struct error *error)
{
    *rows = NULL;
    *count = 0;
    struct measurement row;
    while (row_next(database, query, &row)) {
        row_read_samples(database, &row);
        ARRAY_PUSH(*rows, *count, row);
    }
    if (database_check(database, error))
        return true;
    measurements_free(*rows, *count);
    *rows = NULL;
    *count = 0;
    return false;
}

bool store_leaders(struct store *store, int64_t revision, size_t limit,
                   struct measurement **leaders, size_t *count, struct error *error)
{
    sqlite3_stmt *query = database_query(store->database,
                                         "SELECT " ROW_WHOLE FROM_CURRENT
                                         " WHERE c.revision_id = ? AND c.cost IS NOT NULL"
                                         " ORDER BY c.cost, c.first_id LIMIT ?",
                                         WITH(SQL_INTEGER(revision), SQL_INTEGER(limit)));
    return collect_rows(store->database, query, leaders, count, error);
}

bool store_front(struct store *store, int64_t revision, struct measurement **front, size_t *count,
                 struct error *error)
{
    sqlite3_stmt *query =
        database_query(store->database,
                       "SELECT " ROW_WHOLE " FROM kt_front AS f"
                       " CROSS JOIN kt_measurement AS m ON m.id = f.measurement_id"
                       " CROSS JOIN kt_current AS c USING (revision_id, config_key)"
                       " WHERE f.revision_id = ? ORDER BY c.cost, c.first_id",
                       WITH(SQL_INTEGER(revision)));
    return collect_rows(store->database, query, front, count, error);
}

bool store_find(struct store *store, int64_t revision, const json_t *config,
                struct measurement *measurement, struct error *error)
{
    struct hash key = encode_identity(config);
    sqlite3_stmt *query = database_query(store->database,
                                         "SELECT " ROW_WHOLE FROM_CURRENT
                                         " WHERE c.revision_id = ? AND c.config_key = ?",
                                         WITH(SQL_INTEGER(revision), SQL_HASH(key)));
    struct measurement *rows;
    size_t count;
    bool ok = collect_rows(store->database, query, &rows, &count, error);
    *measurement = count ? rows[0] : (struct measurement){0};
    free(rows);
    return ok;
}

bool store_find_revision(struct store *store, const char *name, struct hash key, int64_t *id,
                         bool *is_shown, struct error *error)
{
    sqlite3_stmt *query =
        database_query(store->database,
                       "SELECT r.id, r.id IS t.shown_revision_id FROM kt_name AS n"
                       " JOIN kt_target AS t ON t.name_id = n.id"
                       " JOIN kt_revision AS r ON r.target_id = t.id"
                       " WHERE n.name = ? AND r.key = ?",
                       WITH(SQL_TEXT(name), SQL_HASH(key)));
    *id = 0;
    *is_shown = false;
    while (database_next(store->database, query)) {
        *id = sqlite3_column_int64(query, 0);
        *is_shown = sqlite3_column_int(query, 1);
    }
    return database_check(store->database, error);
}

/* A row with a cost is ok, which spares reading most of them. */
bool store_count(struct store *store, int64_t revision, size_t counts[STATUS_COUNT],
                 struct error *error)
{
    memset(counts, 0, STATUS_COUNT * sizeof *counts);
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT 'ok', count(*) FROM kt_current WHERE revision_id = ?1 AND cost IS NOT NULL"
        " UNION ALL SELECT m.status, count(*)" FROM_CURRENT
        " WHERE c.revision_id = ?1 AND c.cost IS NULL GROUP BY m.status",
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
        return strcmp(name, "maximize") == 0 ? json_boolean(sqlite3_column_int(query, column))
                                             : json_integer(sqlite3_column_int64(query, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(query, column));
    default:
        return holds_json(name) ? column_json(database, query, column)
                                : json_string(column_text(query, column));
    }
}

static json_t *rows_json(struct database *database, sqlite3_stmt *query, struct error *error)
{
    json_t *rows = json_array();
    while (database_next(database, query)) {
        json_t *row = json_object();
        for (int k = 0; k < sqlite3_column_count(query); k++)
            json_object_set_new(row, sqlite3_column_name(query, k), cell_json(database, query, k));
        json_array_append_new(rows, row);
    }
    if (database_check(database, error))
        return rows;
    json_decref(rows);
    return NULL;
}

json_t *store_best(struct store *store, const char *name, const char *backend, const char *device,
                   struct error *error)
{
    sqlite3_stmt *query = database_query(store->database,
                                         "SELECT * FROM best WHERE (?1 IS NULL OR name = ?1)"
                                         " AND (?2 IS NULL OR backend = ?2 COLLATE NOCASE)"
                                         " AND (?3 IS NULL OR instr(lower(device), lower(?3)))",
                                         WITH(SQL_TEXT(name), SQL_TEXT(backend), SQL_TEXT(device)));
    return rows_json(store->database, query, error);
}

json_t *store_last_winners(struct store *store, const char *name, const char *backend,
                           struct error *error)
{
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT m.*, m.revision_id = t.shown_revision_id AS is_shown"
        " FROM kt_name AS n CROSS JOIN kt_target AS t ON t.name_id = n.id"
        " CROSS JOIN kt_row AS m ON m.id = (SELECT measurement_id FROM kt_current"
        " WHERE cost IS NOT NULL AND revision_id = (SELECT id FROM kt_revision AS r"
        " WHERE target_id = t.id AND EXISTS"
        " (SELECT 1 FROM kt_current WHERE revision_id = r.id AND cost IS NOT NULL)"
        " ORDER BY id IN (SELECT shown_revision_id FROM kt_target) DESC, tuned_at DESC, id DESC"
        " LIMIT 1)"
        " ORDER BY cost, first_id LIMIT 1)"
        " WHERE n.name = ? AND t.backend = ? COLLATE NOCASE ORDER BY t.id",
        WITH(SQL_TEXT(name), SQL_TEXT(backend)));
    return rows_json(store->database, query, error);
}

#define DECLARED_NAMES(kind)                                                                       \
    "(SELECT json_group_array(name) FROM (SELECT name FROM kt_column WHERE revision_id = ?1"       \
    " AND kind = " kind " AND position IS NOT NULL ORDER BY position))"

json_t *store_describe(struct store *store, int64_t revision, struct error *error)
{
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT " DECLARED_NAMES("?2") " AS parameters, " DECLARED_NAMES(
            "?3") " AS metrics,"
                  " n.name, t.backend, t.device, r.device_info, t.problem, r.objective, r.maximize,"
                  " r.objectives FROM kt_revision AS r JOIN kt_target AS t ON t.id = r.target_id"
                  " JOIN kt_name AS n ON n.id = t.name_id WHERE r.id = ?1",
        WITH(SQL_INTEGER(revision), SQL_INTEGER(COLUMN_PARAMETER), SQL_INTEGER(COLUMN_METRIC)));
    json_t *rows = rows_json(store->database, query, error);
    json_t *description = json_incref(json_array_get(rows, 0));
    if (rows && !description)
        error_format(error, ERROR_MACHINE, "the database %s has no revision %lld",
                     store->database->path, (long long)revision);
    json_decref(rows);
    return description;
}

/* The query gives a build's id, spec_path and overrides, and when its run started. */
static bool read_build(struct database *database, sqlite3_stmt *query, struct store_build *build,
                       struct error *error)
{
    *build = (struct store_build){.sources.sealed = true};
    int64_t id = 0;
    while (database_next(database, query)) {
        id = sqlite3_column_int64(query, 0);
        build->spec_path = column_text_copy(query, 1);
        build->overrides = column_json(database, query, 2);
        build->started_at = column_text_copy(query, 3);
    }
    query = database_query(database,
                           "SELECT s.path, c.bytes FROM kt_source AS s"
                           " JOIN kt_content AS c ON c.id = s.content_id"
                           " WHERE s.build_id = ? ORDER BY s.rowid",
                           WITH(SQL_INTEGER(id)));
    while (database_next(database, query)) {
        const char *text = column_text(query, 1);
        snapshot_add(&build->sources, column_text(query, 0), text,
                     (size_t)sqlite3_column_bytes(query, 1));
    }
    if (database_check(database, error))
        return true;
    store_build_release(build);
    return false;
}

bool store_read_build(struct store *store, int64_t measurement, struct store_build *build,
                      struct error *error)
{
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT b.id, b.spec_path, b.overrides, r.started_at FROM kt_measurement AS m"
        " JOIN kt_build AS b USING (revision_id, run_id)"
        " JOIN kt_run AS r ON r.id = b.run_id WHERE m.id = ?",
        WITH(SQL_INTEGER(measurement)));
    return read_build(store->database, query, build, error);
}

/* Newest by the clock, as ids follow the order of merging. A check is a run without a searcher. */
bool store_read_tuning(struct store *store, int64_t revision, size_t age, struct store_build *build,
                       struct error *error)
{
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT b.id, b.spec_path, b.overrides, max(r.started_at) AS latest FROM kt_build AS b"
        " JOIN kt_run AS r ON r.id = b.run_id"
        " JOIN kt_source AS s ON s.build_id = b.id AND s.path = b.spec_path"
        " WHERE b.revision_id = ?1 AND (r.searcher IS NOT NULL OR EXISTS (SELECT 1"
        " FROM kt_measurement WHERE revision_id = ?1 AND run_id = r.id AND phase != 'check'))"
        " GROUP BY s.content_id ORDER BY latest DESC, r.id DESC LIMIT 1 OFFSET ?2",
        WITH(SQL_INTEGER(revision), SQL_INTEGER(age)));
    return read_build(store->database, query, build, error);
}

void store_build_release(struct store_build *build)
{
    snapshot_release(&build->sources);
    free(build->spec_path);
    free(build->started_at);
    json_decref(build->overrides);
    *build = (struct store_build){0};
}
