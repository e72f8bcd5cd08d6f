#include "store/catalog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "store/encode.h"
#include "store/private.h"

/* Of kt_build as b and kt_run as run. read_build() takes them from the start of a row. */
#define BUILD_COLUMNS                                                                              \
    "b.id, (SELECT group_concat(content_id) FROM kt_source WHERE build_id = b.id),"                \
    " (SELECT id FROM kt_content WHERE key = b.files_key), b.spec_path, b.spec_route,"             \
    " b.spec_file, iif(b.spec_route IS NULL, '', run.started_at), b.overrides"

enum { BUILD_ID, SOURCES, FILES, SPEC_PATH, ROUTE, SPEC_FILE, STARTED_AT, OVERRIDES, BUILD_END };

enum {
    TARGET_ID = BUILD_END,
    NAME,
    BACKEND,
    DEVICE,
    SHAPE,
    PROBLEM,
    INFO,
    REVISION,
    KEY,
    REFERENCE,
    IS_TUNED,
    IS_SHOWN
};

/* A build that a check restored is a revision's latest only if it has no other. */
#define TARGETS_WHERE(condition)                                                                   \
    "SELECT " BUILD_COLUMNS ", t.id, n.name, t.backend, t.device, t.shape, t.problem,"             \
    " r.device_info, r.id, r.key, r.reference, r.tuned_at IS NOT NULL,"                            \
    " r.id IS t.shown_revision_id AS is_shown"                                                     \
    " FROM kt_name AS n CROSS JOIN kt_target AS t ON t.name_id = n.id"                             \
    " CROSS JOIN kt_revision AS r ON r.target_id = t.id"                                           \
    " LEFT JOIN kt_build AS b ON b.id = (SELECT x.id FROM kt_build AS x"                           \
    " JOIN kt_run AS y ON y.id = x.run_id WHERE x.revision_id = r.id AND x.spec_path IS NOT NULL"  \
    " ORDER BY x.spec_route IS NULL, y.started_at DESC, y.id DESC LIMIT 1)"                        \
    " LEFT JOIN kt_run AS run ON run.id = b.run_id WHERE " condition                               \
    " AND (?2 IS NULL OR t.backend = ?2 COLLATE NOCASE)"                                           \
    " AND (?3 IS NULL OR instr(lower(t.device), lower(?3)))"                                       \
    " ORDER BY t.id, is_shown DESC, r.tuned_at DESC, r.id DESC"

void catalog_release(struct catalog *catalog)
{
    arena_release(&catalog->arena);
    json_decref(catalog->kept);
    *catalog = (struct catalog){0};
}

/* NULL for NULL. */
static const json_t *keep_json(struct catalog *catalog, struct store *store, sqlite3_stmt *query,
                               int column)
{
    json_t *json = column_json(store->database, query, column);
    if (!catalog->kept)
        catalog->kept = json_array();
    json_array_append_new(catalog->kept, json);
    return json;
}

static struct stored_build read_build(struct catalog *catalog, struct store *store,
                                      sqlite3_stmt *query)
{
    struct stored_build build = {
        .id = sqlite3_column_int64(query, BUILD_ID),
        .sources = hash_of_text(column_text(query, SOURCES)),
        .files = sqlite3_column_int64(query, FILES),
        .spec_path = column_text_in(&catalog->arena, query, SPEC_PATH),
        .places[1] = column_text_in(&catalog->arena, query, SPEC_FILE),
        .started_at = column_text_in(&catalog->arena, query, STARTED_AT),
        .overrides = keep_json(catalog, store, query, OVERRIDES),
    };
    hash_add_text(&build.sources, build.spec_path);
    if (*column_text(query, ROUTE)) {
        char *folder = path_folder(store->database->path);
        char *place = path_join(folder, column_text(query, ROUTE));
        build.places[0] = arena_strdup(&catalog->arena, place);
        free(place);
        free(folder);
    }
    return build;
}

static uint64_t number_at(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const struct device_info *read_device(struct catalog *catalog, struct store *store,
                                             sqlite3_stmt *query)
{
    json_t *stored = column_json(store->database, query, INFO);
    if (!stored)
        return NULL;
    const json_t *unit = json_object_get(stored, "unit");
    struct device_info device = {
        .features = ~0u,
        .compute_units = (unsigned)number_at(stored, "compute_units"),
        .subgroup_size = (unsigned)number_at(stored, "subgroup_size"),
        .max_block = number_at(stored, "max_block"),
        .shared_memory = number_at(stored, "shared_memory"),
        .memory = number_at(stored, "memory"),
        .cache_size = number_at(stored, "cache_size"),
        .is_gpu = json_is_true(json_object_get(stored, "is_gpu")),
        .is_cpu = json_is_true(json_object_get(stored, "is_cpu")),
        .unit = {(uint32_t)number_at(unit, "threads"), (uint32_t)number_at(unit, "blocks"),
                 (uint32_t)number_at(unit, "registers"),
                 (uint32_t)number_at(unit, "shared_memory")},
    };
    backend_from_name(column_text(query, BACKEND), &device.backend);
    snprintf(device.name, sizeof device.name, "%s", column_text(query, DEVICE));
    const char *vendor = "", *arch = "";
    json_unpack(stored, "{s?s s?s}", "vendor", &vendor, "arch", &arch);
    snprintf(device.vendor, sizeof device.vendor, "%s", vendor);
    snprintf(device.arch, sizeof device.arch, "%s", arch);
    json_decref(stored);
    return arena_copy(&catalog->arena, &device, sizeof device);
}

static struct stored_target read_target(struct catalog *catalog, struct store *store,
                                        sqlite3_stmt *query)
{
    return (struct stored_target){
        .name = column_text_in(&catalog->arena, query, NAME),
        .backend = column_text_in(&catalog->arena, query, BACKEND),
        .device = column_text_in(&catalog->arena, query, DEVICE),
        .shape = column_text_in(&catalog->arena, query, SHAPE),
        .info = read_device(catalog, store, query),
        .problem = keep_json(catalog, store, query, PROBLEM),
    };
}

bool stored_target_is_on(const struct stored_target *target, const char *device,
                         const struct device_info *info)
{
    return strcmp(target->device, device) == 0 &&
           strcmp(target->shape, device_info_shape(info).text) == 0;
}

bool stored_targets_share_device(const struct stored_target *a, const struct stored_target *b)
{
    return strcmp(a->backend, b->backend) == 0 && stored_target_is_on(a, b->device, b->info);
}

static int by_target(const void *left, const void *right)
{
    const struct stored_target *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    order = order ? order : strcmp(a->backend, b->backend);
    order = order ? order : strcmp(a->device, b->device);
    order = order ? order : strcmp(a->shape, b->shape);
    return order ? order : encode_compare(a->problem, b->problem);
}

bool catalog_targets(struct catalog *catalog, struct store *store,
                     const struct target_filter *filter, struct stored_target **targets,
                     size_t *count, struct error *error)
{
    static const char OF_PROBLEM[] = TARGETS_WHERE("n.name = ?1 AND t.problem_key = ?4");
    static const char OF_FAILURE[] = TARGETS_WHERE(
        "n.name = ?1 AND t.id IN (SELECT target_id FROM kt_revision WHERE id IN ("
        "SELECT revision_id FROM kt_current WHERE config_key = ?4 AND cost IS NULL UNION "
        "SELECT revision_id FROM kt_verdict WHERE config_key = ?4 AND other_sizes = 'failed'))");
    static const char OF_ANY[] = TARGETS_WHERE("(?1 IS NULL OR n.name = ?1) AND ?4 IS NOT NULL");
    struct hash key =
        filter->failed ? encode_config_key(filter->failed) : encode_identity(filter->problem);
    sqlite3_stmt *query = database_query(store->database,
                                         filter->failed    ? OF_FAILURE
                                         : filter->problem ? OF_PROBLEM
                                                           : OF_ANY,
                                         WITH(SQL_TEXT(filter->name), SQL_TEXT(filter->backend),
                                              SQL_TEXT(filter->device), SQL_HASH(key)));
    *targets = NULL;
    *count = 0;
    for (int64_t id = 0; database_next(store->database, query);
         id = sqlite3_column_int64(query, TARGET_ID)) {
        if (!*count || sqlite3_column_int64(query, TARGET_ID) != id)
            ARENA_PUSH(&catalog->arena, *targets, *count, read_target(catalog, store, query));
        struct stored_target *target = &(*targets)[*count - 1];
        struct stored_revision revision = {
            sqlite3_column_int64(query, REVISION), column_hash(query, KEY),
            column_hash(query, REFERENCE),         sqlite3_column_int(query, IS_TUNED),
            sqlite3_column_int(query, IS_SHOWN),   read_build(catalog, store, query),
        };
        ARENA_PUSH(&catalog->arena, target->revisions, target->revision_count, revision);
    }
    if (*count)
        qsort(*targets, *count, sizeof **targets, by_target);
    return database_check(store->database, error);
}

/* Latest by the clock, as ids follow the order of merging. */
bool catalog_builds(struct catalog *catalog, struct store *store, const char *name,
                    const char *backend, struct stored_build **builds, size_t *count,
                    struct error *error)
{
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT " BUILD_COLUMNS ", backend FROM (SELECT x.id, t.backend,"
        " max(y.started_at || printf('%012d', y.id)) AS latest"
        " FROM kt_name AS n CROSS JOIN kt_target AS t ON t.name_id = n.id"
        " CROSS JOIN kt_revision AS r ON r.target_id = t.id"
        " CROSS JOIN kt_build AS x ON x.revision_id = r.id JOIN kt_run AS y ON y.id = x.run_id"
        " JOIN kt_source AS s ON s.build_id = x.id AND s.path = x.spec_path"
        " WHERE n.name = ?1 AND (?2 IS NULL OR t.backend = ?2) AND x.spec_route IS NOT NULL"
        " GROUP BY t.backend, x.spec_route, x.spec_file, s.content_id,"
        " json_extract(x.overrides, '$.set'))"
        " JOIN kt_build AS b USING (id) JOIN kt_run AS run ON run.id = b.run_id"
        " ORDER BY latest DESC",
        WITH(SQL_TEXT(name), SQL_TEXT(backend)));
    *builds = NULL;
    *count = 0;
    while (database_next(store->database, query)) {
        struct stored_build build = read_build(catalog, store, query);
        build.backend = column_text_in(&catalog->arena, query, BUILD_END);
        ARENA_PUSH(&catalog->arena, *builds, *count, build);
    }
    return database_check(store->database, error);
}

bool catalog_dispatches(struct catalog *catalog, struct store *store, const char *name,
                        const char *backend, struct stored_dispatch **dispatches, size_t *count,
                        struct error *error)
{
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT d.id, backend, device, shape, sets"
        " FROM kt_name AS n CROSS JOIN kt_dispatch AS d ON d.name_id = n.id"
        " WHERE n.name = ?1 AND (?2 IS NULL OR backend = ?2 COLLATE NOCASE) AND most_variants"
        " ORDER BY backend, device, shape, made_at DESC, d.id DESC",
        WITH(SQL_TEXT(name), SQL_TEXT(backend)));
    struct arena *arena = &catalog->arena;
    *dispatches = NULL;
    *count = 0;
    while (database_next(store->database, query)) {
        struct stored_dispatch dispatch = {
            sqlite3_column_int64(query, 0), column_text_in(arena, query, 1),
            column_text_in(arena, query, 2), column_text_in(arena, query, 3),
            keep_json(catalog, store, query, 4)};
        ARENA_PUSH(arena, *dispatches, *count, dispatch);
    }
    return database_check(store->database, error);
}

bool store_read_sources(struct store *store, int64_t build, struct snapshot *snapshot,
                        struct error *error)
{
    sqlite3_stmt *query = database_query(store->database,
                                         "SELECT s.path, c.bytes FROM kt_source AS s"
                                         " JOIN kt_content AS c ON c.id = s.content_id"
                                         " WHERE s.build_id = ? ORDER BY s.rowid",
                                         WITH(SQL_INTEGER(build)));
    while (database_next(store->database, query)) {
        const char *text = column_text(query, 1);
        snapshot_add(snapshot, column_text(query, 0), text, (size_t)sqlite3_column_bytes(query, 1));
    }
    snapshot->sealed = true;
    return database_check(store->database, error);
}

json_t *store_read_files(struct store *store, int64_t files, struct error *error)
{
    sqlite3_stmt *query = database_query(
        store->database, "SELECT bytes FROM kt_content WHERE id = ?", WITH(SQL_INTEGER(files)));
    json_t *hashes = json_object();
    while (database_next(store->database, query))
        json_object_update_new(hashes, column_json(store->database, query, 0));
    if (database_check(store->database, error))
        return hashes;
    json_decref(hashes);
    return NULL;
}

bool store_has_pass(struct store *store, int64_t revision)
{
    return database_run(
        store->database,
        "SELECT 1 FROM kt_current WHERE revision_id = ? AND cost IS NOT NULL LIMIT 1",
        WITH(SQL_INTEGER(revision)));
}

bool store_has_failure(struct store *store, int64_t revision)
{
    return database_run(store->database, "SELECT 1" FAILURES " LIMIT 1",
                        WITH(SQL_INTEGER(revision)));
}

bool store_has_failed_since(struct store *store, int64_t revision, const struct measurement *row)
{
    struct hash key = encode_config_key(row->config);
    return database_run(
        store->database,
        "SELECT 1" FAILURES " AND c.config_key = ? AND m.status != 'timed_out'"
        " AND m.measured_at >= (SELECT measured_at FROM kt_measurement WHERE id = ?)",
        WITH(SQL_INTEGER(revision), SQL_HASH(key), SQL_INTEGER(row->id)));
}

bool store_check(struct store *store, struct error *error)
{
    return database_check(store->database, error);
}

bool store_visit_failed_keys(struct store *store, int64_t revision,
                             void (*visit)(struct hash key, enum status status, void *context),
                             void *context, struct error *error)
{
    sqlite3_stmt *query = database_query(store->database, "SELECT c.config_key, m.status" FAILURES,
                                         WITH(SQL_INTEGER(revision)));
    enum status status;
    while (database_next(store->database, query))
        if (status_from_name(column_text(query, 1), &status))
            visit(column_hash(query, 0), status, context);
    return database_check(store->database, error);
}

bool store_relatives(struct store *store, const struct store_revision *present, size_t limit,
                     struct relative *relatives, size_t *count, struct error *error)
{
    struct hash problem = encode_identity(present->problem);
    struct device_shape shape = device_info_shape(present->device_info);
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT r.id, t.problem_key = ?3 AS same_problem,"
        " t.backend = coalesce(?4, '') AND t.device = coalesce(?5, '')"
        " AND t.shape = ?9 AS same_device,"
        " r.objective = ?6 AND r.maximize = ?7 AS same_objective"
        /* Of other problems only the latest are looked at, or each problem would read all. */
        " FROM (SELECT x.id FROM kt_name AS n CROSS JOIN kt_target AS t ON t.name_id = n.id"
        " CROSS JOIN kt_revision AS x ON x.target_id = t.id"
        " WHERE n.name = ?1 AND t.problem_key = ?3"
        " UNION SELECT * FROM (SELECT x.id FROM kt_revision AS x"
        " CROSS JOIN kt_target AS t ON t.id = x.target_id"
        " WHERE t.name_id = (SELECT id FROM kt_name WHERE name = ?1)"
        " ORDER BY x.id DESC LIMIT 100)) AS near"
        " CROSS JOIN kt_revision AS r USING (id) CROSS JOIN kt_target AS t ON t.id = r.target_id"
        " WHERE NOT (r.key = ?2 AND same_problem AND same_device)"
        " AND EXISTS (SELECT 1 FROM kt_current WHERE revision_id = r.id AND cost IS NOT NULL)"
        /* A short trial run tells little, and must not crowd out a thorough one. */
        " ORDER BY (SELECT count(*) FROM (SELECT 1 FROM kt_current WHERE revision_id = r.id"
        " LIMIT 20)) = 20 DESC, same_device DESC, same_problem DESC, r.id DESC LIMIT ?8",
        WITH(SQL_TEXT(present->name), SQL_HASH(present->key), SQL_HASH(problem),
             SQL_TEXT(present->backend), SQL_TEXT(present->device),
             SQL_TEXT(present->objective.text), SQL_INTEGER(present->objective.maximize),
             SQL_INTEGER(limit), SQL_TEXT(shape.text)));
    for (*count = 0; database_next(store->database, query); ++*count)
        relatives[*count] =
            (struct relative){sqlite3_column_int64(query, 0), sqlite3_column_int(query, 1),
                              sqlite3_column_int(query, 2), sqlite3_column_int(query, 3)};
    return database_check(store->database, error);
}

bool store_visit_relative(struct store *store, const struct relative *relative, size_t limit,
                          void (*visit)(const struct config *config, double cost, void *context),
                          void *context, struct error *error)
{
    enum { BEST_SHARE = 32 }; /* one row in so many goes to the best */
    /* Keys are hashes, so their order is as good as random. */
    sqlite3_stmt *query = database_query(
        store->database,
        "WITH best AS (SELECT first_id FROM kt_current WHERE revision_id = ?1"
        " AND cost IS NOT NULL ORDER BY cost, first_id LIMIT ?2),"
        " some AS (SELECT first_id FROM kt_current WHERE revision_id = ?1"
        " ORDER BY config_key LIMIT ?3)"
        " SELECT m.config, iif(?4, iif(r.maximize, -m.objective, m.objective), m.time_ms)"
        " FROM (SELECT * FROM best UNION SELECT * FROM some) AS chosen"
        " CROSS JOIN kt_revision AS r ON r.id = ?1"
        " CROSS JOIN kt_current AS c ON c.revision_id = ?1 AND c.first_id = chosen.first_id"
        " CROSS JOIN kt_measurement AS m ON m.id = c.measurement_id",
        WITH(SQL_INTEGER(relative->revision), SQL_INTEGER(limit / BEST_SHARE),
             SQL_INTEGER(limit - limit / BEST_SHARE), SQL_INTEGER(relative->same_objective)));
    while (database_next(store->database, query)) {
        struct config *config = row_config(store->database, query, 0);
        visit(config, column_real(query, 1), context);
        config_release(config);
    }
    return database_check(store->database, error);
}
