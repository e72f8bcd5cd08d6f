/* Beginning a revision: its rows in the tables, its sources, and scoring it again. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/utf8.h"
#include "store/encode.h"
#include "store/origin.h"
#include "store/private.h"
#include "store/read_only.h"
#include "store/survey.h"

static const char *objective_of(const struct store_revision *revision)
{
    return revision->objective.text ? revision->objective.text : "time_ms";
}

static json_t *text_json(const char *text)
{
    struct strbuf valid = {0};
    utf8_add_mended(&valid, text);
    json_t *json = json_string(strbuf_text(&valid));
    strbuf_release(&valid);
    return json;
}

/* What a spec can read as device.NAME, what tells devices apart, and what occupancy needs. */
static json_t *device_json(const struct device_info *info)
{
    if (!info)
        return NULL;
    struct unit_capacity unit = info->unit;
    return json_pack(
        "{so so so so sb sb sI sI sI sI sI sI s{sI sI sI sI}}", "vendor", text_json(info->vendor),
        "arch", text_json(info->arch), "driver", text_json(info->driver), "compiler",
        text_json(info->compiler), "is_gpu", info->is_gpu, "is_cpu", info->is_cpu, "compute_units",
        (json_int_t)info->compute_units, "subgroup_size", (json_int_t)info->subgroup_size,
        "max_block", (json_int_t)info->max_block, "shared_memory", (json_int_t)info->shared_memory,
        "memory", (json_int_t)info->memory, "cache_size", (json_int_t)info->cache_size, "unit",
        "threads", (json_int_t)unit.threads, "blocks", (json_int_t)unit.blocks, "registers",
        (json_int_t)unit.registers, "shared_memory", (json_int_t)unit.shared_memory);
}

/* An update that changes nothing is how an upsert returns the id of a row that exists. */
static int64_t find_target(struct database *database, const struct store_revision *revision)
{
    int64_t name = database_run(database,
                                "INSERT INTO kt_name (name) VALUES (?)"
                                " ON CONFLICT (name) DO UPDATE SET name = name RETURNING id",
                                WITH(SQL_TEXT(revision->name)));
    struct hash problem_key = encode_identity(revision->problem);
    struct device_shape shape = device_info_shape(revision->device_info);
    return database_run(
        database,
        "INSERT INTO kt_target (name_id, backend, device, shape, problem_key, problem)"
        " VALUES (?, coalesce(?, ''), coalesce(?, ''), ?, ?, coalesce(?, '{}'))"
        " ON CONFLICT (name_id, problem_key, backend, device, shape)"
        " DO UPDATE SET problem = problem RETURNING id",
        WITH(SQL_INTEGER(name), SQL_TEXT(revision->backend), SQL_TEXT(revision->device),
             SQL_TEXT(shape.text), SQL_HASH(problem_key), SQL_JSON(revision->problem)));
}

static int64_t find_or_add(struct database *database, struct hash key,
                           const struct store_revision *revision)
{
    int64_t target = find_target(database, revision);
    json_t *device = device_json(revision->device_info);
    int64_t id = database_run(
        database,
        "INSERT INTO kt_revision (target_id, key, device_info, objective, maximize, objectives,"
        " scoring, reference) VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, zeroblob(16)))"
        " ON CONFLICT (target_id, key) DO UPDATE SET device_info = excluded.device_info"
        " RETURNING id",
        WITH(SQL_INTEGER(target), SQL_HASH(key), SQL_JSON(device), SQL_TEXT(objective_of(revision)),
             SQL_INTEGER(revision->objective.maximize), SQL_JSON(revision->objective.all),
             SQL_HASH(revision->objective.digest), SQL_HASH(revision->reference)));
    json_decref(device);
    return id;
}

int64_t revision_add_content(struct database *database, const char *bytes, size_t size)
{
    struct hash key = hash_of(bytes, size);
    int64_t content =
        database_run(database, "SELECT id FROM kt_content WHERE key = ?", WITH(SQL_HASH(key)));
    return content ? content
                   : database_run(database,
                                  "INSERT INTO kt_content (key, bytes) VALUES (?, ?) RETURNING id",
                                  WITH(SQL_HASH(key), SQL_BLOB(bytes, size)));
}

static struct binding path_binding(const char *path)
{
    return SQL_BLOB(path, path ? strlen(path) : 0);
}

static void add_source(struct database *database, int64_t build, const struct snapshot_file *file)
{
    int64_t content = revision_add_content(database, file->text, file->size);
    database_run(database,
                 "INSERT OR IGNORE INTO kt_source (build_id, path, content_id) VALUES (?, ?, ?)",
                 WITH(SQL_INTEGER(build), path_binding(file->path), SQL_INTEGER(content)));
}

/* A run's first build of a revision stands. */
static void add_build(struct store *store, int64_t run, int64_t id, struct hash key,
                      const struct store_revision *revision)
{
    struct database *database = store->database;
    char *file =
        revision->spec_path && !revision->is_restored ? path_real(revision->spec_path) : NULL;
    char *route = file ? path_route(store->database->file, file) : NULL;
    json_t *files = inputs_list_all(database, key, revision);
    int64_t content = inputs_add_content(database, files);
    int64_t build = database_run(
        database,
        "INSERT OR IGNORE INTO kt_build (revision_id, run_id, spec_path, overrides, spec_route,"
        " spec_file, files_key) VALUES (?, ?, ?, ?, ?, ?,"
        " (SELECT key FROM kt_content WHERE id = ?)) RETURNING id",
        WITH(SQL_INTEGER(id), SQL_INTEGER(run), path_binding(revision->spec_path),
             SQL_JSON(revision->overrides), path_binding(route), path_binding(file),
             SQL_INTEGER(content)));
    for (size_t k = 0; build && revision->sources && k < revision->sources->count; k++)
        add_source(database, build, revision->sources->files[k]);
    origin_note(database, build, revision->sources);
    json_decref(files);
    free(route);
    free(file);
}

static void score_rows(struct store *store, int64_t id, const struct store_revision *revision)
{
    struct database *database = store->database;
    columns_forget_metrics(store, id);
    sqlite3_stmt *query = database_query(
        database, "SELECT " ROW_BRIEF ", m.observed FROM kt_measurement AS m WHERE revision_id = ?",
        WITH(SQL_INTEGER(id)));
    struct measurement row;
    while (row_next(database, query, &row)) {
        json_decref(row.costs);
        row.costs = NULL;
        row.objective = NAN;
        revision->objective.score(&row, revision->objective.context);
        columns_note(store, id, &row);
        database_run(database,
                     "UPDATE kt_measurement SET metrics = ?, objective = ?, costs = ?,"
                     " sustained_objective = ? WHERE id = ?",
                     WITH(SQL_JSON(row_metrics(&row)), SQL_REAL(row_objective(&row)),
                          SQL_JSON(row_costs(&row)), SQL_REAL(row_sustained_objective(&row)),
                          SQL_INTEGER(row.id)));
        measurement_release(&row);
    }
}

static void score_again_if_changed(struct store *store, int64_t id,
                                   const struct store_revision *revision)
{
    struct database *database = store->database;
    if (!database_run(database,
                      "UPDATE kt_revision SET objective = ?2, maximize = ?3, scoring = ?4"
                      " WHERE id = ?1 AND (objective, maximize, scoring) IS NOT (?2, ?3, ?4)"
                      " RETURNING id",
                      WITH(SQL_INTEGER(id), SQL_TEXT(objective_of(revision)),
                           SQL_INTEGER(revision->objective.maximize),
                           SQL_HASH(revision->objective.digest))))
        return;
    if (revision->objective.score)
        score_rows(store, id, revision);
    database_run(database,
                 "UPDATE kt_current SET cost = (SELECT iif(?2, -objective, objective)"
                 " FROM kt_measurement WHERE id = measurement_id) WHERE revision_id = ?1",
                 WITH(SQL_INTEGER(id), SQL_INTEGER(revision->objective.maximize)));
    front_rebuild(database, id);
}

/* Makes it the revision that the views show, unless it defers to another that has a winner. */
static void show(struct database *database, int64_t id, const struct store_revision *revision)
{
    int64_t target = database_run(
        database,
        "UPDATE kt_revision SET tuned_at = " SQL_NOW " WHERE id = ?1 AND NOT (?2 AND EXISTS ("
        "SELECT 1 FROM kt_target AS t JOIN kt_current AS c ON c.revision_id = t.shown_revision_id"
        " WHERE t.id = target_id AND t.shown_revision_id != ?1 AND c.cost IS NOT NULL"
        " AND NOT c.excluded)) RETURNING target_id",
        WITH(SQL_INTEGER(id), SQL_INTEGER(revision->defers)));
    database_run(
        database,
        "UPDATE kt_target SET shown_revision_id = ?, problem = coalesce(?, '{}') WHERE id = ?",
        WITH(SQL_INTEGER(id), SQL_JSON(revision->problem), SQL_INTEGER(target)));
}

/* Brings a revision's scores, objectives and columns in line with the spec as it is now. */
static void update(struct store *store, int64_t id, const struct store_revision *revision)
{
    score_again_if_changed(store, id, revision);
    ties_settle(store->database, id);
    database_run(store->database, "UPDATE kt_revision SET objectives = ? WHERE id = ?",
                 WITH(SQL_JSON(revision->objective.all), SQL_INTEGER(id)));
    columns_declare(store, id, revision);
    columns_update_view(store, id);
}

bool store_begin_revision(struct store *store, int64_t run, const struct store_revision *revision,
                          int64_t *id, struct error *error)
{
    struct database *database = store->database;
    database_begin(database);
    struct hash key = inputs_find_key(store, revision);
    *id = find_or_add(database, key, revision);
    add_build(store, run, *id, key, revision);
    if (!revision->is_check) {
        show(database, *id, revision);
        update(store, *id, revision);
    }
    if (!store_commit(store, error))
        return false;
    struct objective scorer = {arena_strdup(&store->arena, objective_of(revision)),
                               revision->objective.maximize, .digest = revision->objective.digest};
    table_put(&store->scorer_places, hash_of(id, sizeof *id), store->scorer_count);
    ARENA_PUSH(&store->arena, store->scorers, store->scorer_count, scorer);
    return true;
}

bool store_is_scored(struct store *store, int64_t id, struct hash scoring)
{
    return database_run(store->database, "SELECT scoring IS ? FROM kt_revision WHERE id = ?",
                        WITH(SQL_HASH(scoring), SQL_INTEGER(id)));
}

bool store_score_again(struct store *store, int64_t id, const struct store_revision *revision,
                       struct error *error)
{
    if (!store_copy_if_read_only(store, error))
        return false;
    store_end_survey(store);
    database_begin(store->database);
    update(store, id, revision);
    return store_commit(store, error);
}
