#include "store/prune.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "device/compile_log.h"
#include "store/private.h"

extern const char embedded_prune_sql[];

/* Conditions on a row as x, by the tables of prune.sql. */
#define OF_GONE_REVISION "revision_id IN (SELECT id FROM kept WHERE NOT retention)"
#define IS_PRUNED "revision_id IN (SELECT id FROM kept WHERE retention < 4)"
#define OF_GONE_CONFIG                                                                             \
    IS_PRUNED " AND NOT EXISTS (SELECT 1 FROM kept_config"                                         \
              " WHERE (revision_id, config_key) = (x.revision_id, x.config_key))"
#define LOSES_BINARIES "revision_id IN (SELECT id FROM kept WHERE retention < 2)"
#define GONE_BUILDS                                                                                \
    "(SELECT id FROM kt_build AS b WHERE " OF_GONE_REVISION " OR (id IN repeated_build AND NOT"    \
    " EXISTS (SELECT 1 FROM kt_measurement"                                                        \
    " WHERE (revision_id, run_id) = (b.revision_id, b.run_id))))"

/*
 * In this order. These tables lose nothing: kt_name, kt_target, kt_limits, kt_dispatch,
 * kt_dispatch_variant, kt_dispatch_estimate, kt_dispatch_size and kt_dispatch_loss.
 */
static const struct removal {
    enum pruned_kind kind;
    const char *table, *condition;
} REMOVALS[] = {
    {PRUNED_SAMPLES, "kt_sample",
     "measurement_id IN (SELECT id FROM kt_measurement"
     " WHERE " IS_PRUNED " AND id NOT IN leading_row)"},
    {PRUNED_BINARIES, "kt_binary",
     "NOT EXISTS (SELECT 1 FROM kt_kernel WHERE binary_id = x.id AND NOT " LOSES_BINARIES ")"},
    {PRUNED_OTHER, "kt_kernel", LOSES_BINARIES},
    {PRUNED_MEASUREMENTS, "kt_measurement", IS_PRUNED " AND id NOT IN kept_row"},
    {PRUNED_OTHER, "kt_current", OF_GONE_CONFIG},
    {PRUNED_OTHER, "kt_counters", OF_GONE_CONFIG},
    {PRUNED_OTHER, "kt_yardstick",
     OF_GONE_REVISION " OR (config_key != zeroblob(16) AND " OF_GONE_CONFIG ")"},
    {PRUNED_OTHER, "kt_verdict", OF_GONE_REVISION},
    {PRUNED_OTHER, "kt_front", OF_GONE_REVISION},
    {PRUNED_OTHER, "kt_source", "build_id IN " GONE_BUILDS},
    {PRUNED_OTHER, "kt_build", "id IN " GONE_BUILDS},
    {PRUNED_RUNS, "kt_run",
     "finished_at IS NOT NULL AND id IN pruned_run AND id NOT IN (SELECT run_id FROM kt_build"
     " UNION SELECT run_id FROM kt_measurement UNION SELECT run_id FROM kt_dispatch)"},
    {PRUNED_SOURCES, "kt_content",
     "id NOT IN (SELECT content_id FROM kt_source)"
     " AND key NOT IN (SELECT files_key FROM kt_build WHERE files_key IS NOT NULL)"},
    {PRUNED_OTHER, "kt_column", OF_GONE_REVISION},
    {PRUNED_REVISIONS, "kt_revision", "id IN (SELECT id FROM kept WHERE NOT retention)"},
};

bool store_prune_begin(struct store *store, struct error *error)
{
    database_begin(store->database);
    database_script(store->database,
                    "CREATE TEMP TABLE kept (id INTEGER PRIMARY KEY, retention INTEGER, reason);"
                    "INSERT INTO kept SELECT id, 0, '' FROM kt_revision;"
                    "UPDATE kept SET retention = 3, reason = 'it was tuned last'"
                    " WHERE id IN (SELECT shown_revision_id FROM kt_target)");
    return database_check(store->database, error);
}

void store_keep(struct store *store, int64_t revision, enum retention retention, const char *reason)
{
    database_run(store->database,
                 "UPDATE kept SET retention = ?2, reason = ?3 WHERE id = ?1 AND retention < ?2",
                 WITH(SQL_INTEGER(revision), SQL_INTEGER(retention), SQL_TEXT(reason)));
}

void store_keep_build(struct store *store, int64_t build, const char *reason)
{
    store_keep(store,
               database_run(store->database, "SELECT revision_id FROM kt_build WHERE id = ?",
                            WITH(SQL_INTEGER(build))),
               KEEP_WINNERS, reason);
}

static void narrow_to_name(struct database *database, const char *name)
{
    database_run(database,
                 "DELETE FROM kept WHERE id IN (SELECT id FROM kt_revision_row WHERE name != ?)",
                 WITH(SQL_TEXT(name)));
    database_script(database, "CREATE TEMP TABLE pruned_run (id INTEGER PRIMARY KEY)");
    database_run(database,
                 "INSERT INTO pruned_run SELECT id FROM kt_run WHERE (name != ?) IS NOT 1",
                 WITH(SQL_TEXT(name)));
}

static void read_groups(struct store *store, struct pruning *pruning)
{
    struct arena *arena = &store->arena;
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT name, retention, reason, coalesce(min(used), ''), coalesce(max(used), ''),"
        " json_group_array(id), count(*) FROM (SELECT kept.*, name, (SELECT max(started_at) FROM "
        "kt_build"
        " JOIN kt_run AS run ON run.id = run_id WHERE revision_id = kept.id) AS used"
        " FROM kept CROSS JOIN kt_revision_row USING (id) ORDER BY id)"
        " GROUP BY name, retention, reason ORDER BY name, retention DESC, 5 DESC, reason",
        NULL);
    while (database_next(store->database, query)) {
        struct pruned_group group = {
            column_text_in(arena, query, 0),       (enum retention)sqlite3_column_int(query, 1),
            column_text_in(arena, query, 2),       column_text_in(arena, query, 3),
            column_text_in(arena, query, 4),       column_text_in(arena, query, 5),
            (size_t)sqlite3_column_int64(query, 6)};
        ARENA_PUSH(arena, pruning->groups, pruning->group_count, group);
    }
}

/* An expression for about as many bytes as a row of the table takes. */
static const char *row_size(struct store *store, const char *table)
{
    const char *size = "0";
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT group_concat(replace('iif(typeof(#) = ''real'', 8,"
        " coalesce(length(CAST(# AS BLOB)), 0))', '#', name), ' + ') FROM pragma_table_info(?)",
        WITH(SQL_TEXT(table)));
    while (database_next(store->database, query))
        size = arena_strdup(&store->arena, column_text(query, 0));
    return size;
}

static void remove_rows(struct store *store, const struct removal *removal, struct pruning *pruning)
{
    struct database *database = store->database;
    struct arena *arena = &store->arena;
    const char *rows =
        arena_printf(arena, "FROM %s AS x WHERE %s", removal->table, removal->condition);
    /* The texts last as long as the store, and so may stand in for literals. */
    pruning->kinds[removal->kind].bytes += database_run(
        database, arena_printf(arena, "SELECT sum(%s) %s", row_size(store, removal->table), rows),
        NULL);
    database_script(database, arena_printf(arena, "DELETE %s", rows));
    pruning->kinds[removal->kind].count += sqlite3_changes(database->handle);
}

/* It leaves the errors that a summary shows. A log without any stays whole. */
static void shorten_logs(struct database *database, struct pruning *pruning)
{
    enum { ERRORS = 2, LEAST_SAVING = 100 };
    sqlite3_stmt *query =
        database_query(database,
                       "SELECT id, message FROM kept_row CROSS JOIN kt_measurement"
                       " USING (id) WHERE status = 'compile_failed'"
                       " AND failed_trial IS NULL",
                       NULL);
    struct strbuf rest = {0};
    while (database_next(database, query)) {
        const char *log = column_text(query, 1), *line = log_find_error(log);
        strbuf_set_length(&rest, 0);
        for (int k = 0; line && k < ERRORS; k++, line = log_next_error(line))
            strbuf_printf(&rest, "%.*s\n", (int)strcspn(line, "\n"), line);
        if (!rest.length || strlen(log) < rest.length + LEAST_SAVING)
            continue;
        strbuf_puts(&rest, "(the rest of the log was pruned)");
        pruning->kinds[PRUNED_LOGS].count++;
        pruning->kinds[PRUNED_LOGS].bytes += (int64_t)(strlen(log) - rest.length);
        database_run(database, "UPDATE kt_measurement SET message = ? WHERE id = ?",
                     WITH(SQL_TEXT(rest.data), SQL_INTEGER(sqlite3_column_int64(query, 0))));
    }
    strbuf_release(&rest);
}

static int64_t size_on_disk(const struct database *database)
{
    struct stat file, log;
    char *path = xasprintf("%s-wal", database->file);
    int64_t size = (stat(database->file, &file) == 0 ? file.st_size : 0) +
                   (stat(path, &log) == 0 ? log.st_size : 0);
    free(path);
    return size;
}

/* A file that has nothing to give up stays as it is, byte for byte, and makes no new commit. */
static bool shrink(struct database *database, struct pruning *pruning, struct error *error)
{
    bool has_room = database_run(database, "PRAGMA freelist_count", NULL);
    for (int kind = 0; kind < PRUNED_KIND_COUNT; kind++)
        has_room |= pruning->kinds[kind].bytes > 0;
    if (has_room)
        database_script(database, "VACUUM");
    database_script(database, "PRAGMA main.wal_checkpoint(TRUNCATE)");
    pruning->bytes_after = database_run(database, "PRAGMA page_count", NULL) *
                           database_run(database, "PRAGMA page_size", NULL);
    return database_check(database, error);
}

bool store_prune_is_needless(struct store *store, struct pruning *pruning)
{
    int64_t size = size_on_disk(store->database);
    *pruning = (struct pruning){.bytes_before = size, .bytes_after = size};
    return database_run(
        store->database,
        "SELECT NOT EXISTS (SELECT 1 FROM kt_run UNION ALL SELECT 1 FROM kt_target)", NULL);
}

bool store_prune(struct store *store, const char *name, struct pruning *pruning,
                 struct error *error)
{
    struct database *database = store->database;
    bool is_copy = !*sqlite3_db_filename(database->handle, "main");
    *pruning = (struct pruning){.bytes_before = size_on_disk(database)};
    narrow_to_name(database, name);
    database_script(database, embedded_prune_sql);
    read_groups(store, pruning);
    for (size_t k = 0; k < COUNT_OF(REMOVALS); k++)
        remove_rows(store, &REMOVALS[k], pruning);
    shorten_logs(database, pruning);
    if (!store_commit(store, error))
        return error_prefix(error, is_copy ? "in a temporary copy: " : "nothing was removed: ");
    return shrink(database, pruning, error) ||
           error_prefix(error, is_copy ? "in a temporary copy: "
                                       : "the results were removed, but the file shrinks only "
                                         "when you prune it again: ");
}
