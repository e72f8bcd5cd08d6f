#include "store/limits.h"

#include <math.h>

#include "store/encode.h"
#include "store/private.h"

/* What the limits of the revision ?1 are kept under. */
#define KIND_OF_DEVICE                                                                             \
    "SELECT t.backend, t.device, t.shape, json_extract(r.device_info, '$.driver')"                 \
    " FROM kt_revision AS r CROSS JOIN kt_target AS t ON t.id = r.target_id WHERE r.id = ?1"

bool store_add_limits(struct store *store, int64_t revision, const struct device_limits *limits,
                      struct error *error)
{
    json_auto_t *caches = json_array();
    for (size_t k = 0; k < limits->cache_count; k++)
        json_array_append_new(caches,
                              json_pack("{sI sf}", "bytes", (json_int_t)limits->caches[k].bytes,
                                        "bytes_per_s", limits->caches[k].bytes_per_s));
    database_begin(store->database);
    database_run(store->database,
                 "INSERT OR REPLACE INTO kt_limits SELECT *, ?2, ?3, ?4, ?5, ?6, ?7, " SQL_NOW
                 ", ?8 FROM (" KIND_OF_DEVICE ")",
                 WITH(SQL_INTEGER(revision), SQL_REAL(limits->memory_bytes_per_s),
                      SQL_REAL(limits->float_flop_per_s), SQL_REAL(limits->double_flop_per_s),
                      SQL_REAL(limits->launch_ms), SQL_REAL(limits->sustained_launch_ms),
                      SQL_JSON(caches), SQL_INTEGER(limits->was_busy)));
    return store_commit(store, error);
}

static double number_named(const json_t *object, const char *name)
{
    const json_t *number = json_object_get(object, name);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

bool store_read_limits(struct store *store, int64_t revision, struct device_limits *limits,
                       struct error *error)
{
    struct database *database = store->database;
    sqlite3_stmt *query =
        database_query(database,
                       "SELECT memory_bytes_per_s, float_flop_per_s, double_flop_per_s, launch_ms,"
                       " sustained_launch_ms, caches, was_busy FROM kt_limits"
                       " WHERE (backend, device, shape, driver) = (" KIND_OF_DEVICE ")",
                       WITH(SQL_INTEGER(revision)));
    *limits = (struct device_limits){0};
    while (database_next(database, query)) {
        *limits = (struct device_limits){true,
                                         sqlite3_column_int(query, 6),
                                         column_real(query, 0),
                                         column_real(query, 1),
                                         column_real(query, 2),
                                         column_real(query, 3),
                                         .sustained_launch_ms = column_real(query, 4)};
        json_auto_t *caches = column_json(database, query, 5);
        for (const json_t *cache; limits->cache_count < MOST_CACHE_SPEEDS &&
                                  (cache = json_array_get(caches, limits->cache_count));)
            limits->caches[limits->cache_count++] = (struct cache_speed){
                number_named(cache, "bytes"), number_named(cache, "bytes_per_s")};
    }
    return database_check(database, error);
}

bool store_add_counts(struct store *store, int64_t revision, const struct config *config,
                      enum counter_extent extent, const json_t *values, struct error *error)
{
    struct hash key = encode_config_key(config);
    database_begin(store->database);
    database_run(store->database,
                 "INSERT OR REPLACE INTO kt_counters VALUES (?, ?, ?, ?, " SQL_NOW ")",
                 WITH(SQL_INTEGER(revision), SQL_HASH(key), SQL_INTEGER(extent == COUNT_ALL),
                      SQL_JSON(values)));
    return store_commit(store, error);
}

bool store_read_counts(struct store *store, int64_t revision, const struct config *config,
                       struct counts *counts, struct error *error)
{
    struct database *database = store->database;
    struct hash key = encode_config_key(config);
    sqlite3_stmt *query = database_query(
        database,
        "SELECT has_all, counters FROM kt_counters WHERE revision_id = ? AND config_key = ?",
        WITH(SQL_INTEGER(revision), SQL_HASH(key)));
    json_auto_t *values = NULL;
    counts->extent = COUNT_NOTHING;
    while (database_next(database, query)) {
        counts->extent = sqlite3_column_int(query, 0) ? COUNT_ALL : COUNT_WORK;
        values = column_json(database, query, 1);
    }
    for (int k = 0; k < COUNTER_COUNT; k++)
        counts->values[k] = number_named(values, counter_name((enum counter)k));
    return database_check(database, error);
}
