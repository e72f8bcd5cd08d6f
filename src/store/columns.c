/* The columns of each revision, and the view NAME_results that is made from them. */
#include "store/private.h"

/* Databases hold these numbers. The view's columns come in this order. */
enum column_kind { COLUMN_PARAMETER, COLUMN_PROBLEM, COLUMN_METRIC };

/* SQLite's default limit on the columns of a result. */
enum { COLUMN_LIMIT = 2000 };

static const char *const JSON_OF_KIND[] = {"m.config", "t.problem", "m.metrics"};

static const struct {
    const char *name, *value;
} FIXED[] = {
    {"backend", "t.backend"}, {"device", "t.device"},     {"status", "m.status"},
    {"time_ms", "m.time_ms"}, {"measurement_id", "m.id"},
};

struct column {
    enum column_kind kind;
    const char *key;
    const char *name; /* in the view */
};

static void declare(struct store *store, int64_t revision, enum column_kind kind, const char *name,
                    size_t position)
{
    database_run(
        store->database,
        "INSERT INTO kt_column (revision_id, kind, name, position) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (revision_id, kind, name) DO UPDATE SET position = excluded.position",
        WITH(SQL_INTEGER(revision), SQL_INTEGER(kind), SQL_TEXT(name), SQL_INTEGER(position)));
}

void columns_declare(struct store *store, int64_t id, const struct store_revision *revision)
{
    database_run(store->database, "UPDATE kt_column SET position = NULL WHERE revision_id = ?",
                 WITH(SQL_INTEGER(id)));
    for (size_t k = 0; k < revision->parameter_count; k++)
        declare(store, id, COLUMN_PARAMETER, revision->parameters[k], k);
    for (size_t k = 0; k < revision->metric_count; k++)
        declare(store, id, COLUMN_METRIC, revision->metrics[k], k);
    size_t position = 0;
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)revision->problem, name, value)
    {
        declare(store, id, COLUMN_PROBLEM, name, position++);
    }
}

static bool note(struct store *store, int64_t revision, enum column_kind kind, const char *name)
{
    struct hash key = {(uint64_t)revision, kind};
    hash_add_text(&key, name);
    return table_add(&store->known_columns, key, 0) &&
           database_run(store->database,
                        "INSERT OR IGNORE INTO kt_column (revision_id, kind, name)"
                        " VALUES (?, ?, ?) RETURNING id",
                        WITH(SQL_INTEGER(revision), SQL_INTEGER(kind), SQL_TEXT(name)));
}

bool columns_note(struct store *store, int64_t revision, const struct measurement *measurement)
{
    bool added = false;
    for (size_t k = 0; measurement->config && k < measurement->config->count; k++)
        added |= note(store, revision, COLUMN_PARAMETER, measurement->config->items[k].name);
    json_t *metrics = row_metrics(measurement);
    for (void *at = json_object_iter(metrics); at; at = json_object_iter_next(metrics, at))
        added |= note(store, revision, COLUMN_METRIC, json_object_iter_key(at));
    return added;
}

void columns_forget_metrics(struct store *store, int64_t revision)
{
    database_run(store->database, "DELETE FROM kt_column WHERE revision_id = ? AND kind = ?",
                 WITH(SQL_INTEGER(revision), SQL_INTEGER(COLUMN_METRIC)));
    table_release(&store->known_columns);
}

/* Takes a name, unless one that SQLite would not tell from it is taken. */
static bool claim(struct table *taken, const char *name)
{
    struct hash key = {0};
    for (; *name; name++)
        hash_add_number(&key, *name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name);
    return table_add(taken, key, 0);
}

/* Suffixes come second, so that one never takes the name of a column that is really called so. */
static void name_columns(struct arena *arena, struct column *columns, size_t count)
{
    struct table taken = {0};
    for (size_t k = 0; k < COUNT_OF(FIXED); k++)
        claim(&taken, FIXED[k].name);
    /* SQLite renames a view's column that is called one of these. */
    claim(&taken, "true");
    claim(&taken, "false");
    for (size_t k = 0; k < count; k++)
        if (claim(&taken, columns[k].key))
            columns[k].name = columns[k].key;
    for (size_t k = 0; k < count; k++)
        for (int suffix = 2; !columns[k].name; suffix++) {
            const char *name = arena_printf(arena, "%s_%d", columns[k].key, suffix);
            if (claim(&taken, name))
                columns[k].name = name;
        }
    table_release(&taken);
}

static struct column *shown_columns(struct database *database, int64_t name, struct arena *arena,
                                    size_t *count)
{
    sqlite3_stmt *query =
        database_query(database,
                       "SELECT c.kind, c.name FROM kt_target AS t"
                       " CROSS JOIN kt_column AS c ON c.revision_id = t.shown_revision_id"
                       " WHERE t.name_id = ? AND c.kind BETWEEN 0 AND 2 GROUP BY c.kind, c.name"
                       " ORDER BY c.kind, min(c.position) NULLS LAST, min(c.id) LIMIT ?",
                       WITH(SQL_INTEGER(name), SQL_INTEGER(COLUMN_LIMIT - COUNT_OF(FIXED))));
    struct column *columns = NULL;
    while (database_next(database, query)) {
        struct column column = {.kind = (enum column_kind)sqlite3_column_int(query, 0),
                                .key = column_text_in(arena, query, 1)};
        ARENA_PUSH(arena, columns, *count, column);
    }
    name_columns(arena, columns, *count);
    return columns;
}

/* Versions of SQLite disagree on a JSON path whose key is empty or needs an escape. */
static bool fits_json_path(const char *key)
{
    for (const char *at = key; *at; at++)
        if (*at == '"' || *at == '\\' || (unsigned char)*at < ' ')
            return false;
    return *key != '\0';
}

static char *view_definition(struct database *database, struct arena *arena, int64_t name,
                             const char *view)
{
    size_t count = 0;
    const struct column *columns = shown_columns(database, name, arena, &count);
    sqlite3_str *sql = sqlite3_str_new(database->handle);
    sqlite3_str_appendf(sql, "CREATE VIEW \"%w\" AS SELECT", view);
    for (size_t k = 0; k < count; k++)
        sqlite3_str_appendf(sql,
                            fits_json_path(columns[k].key)
                                ? "\n  json_extract(%s, '$.\"%q\"') AS \"%w\","
                                : "\n  (SELECT value FROM json_each(%s) WHERE key = %Q) AS \"%w\",",
                            JSON_OF_KIND[columns[k].kind], columns[k].key, columns[k].name);
    for (size_t k = 0; k < COUNT_OF(FIXED); k++)
        sqlite3_str_appendf(sql, "%s %s AS %s", k ? "," : "\n ", FIXED[k].value, FIXED[k].name);
    sqlite3_str_appendf(sql,
                        "\nFROM kt_target AS t"
                        "\nCROSS JOIN kt_current AS c ON c.revision_id = t.shown_revision_id"
                        "\nCROSS JOIN kt_measurement AS m ON m.id = c.measurement_id"
                        "\nWHERE t.name_id = %lld",
                        (long long)name);
    return sqlite3_str_finish(sql);
}

/* SQLite ignores case in names, and keeps those that start with sqlite_ for itself. */
static const char *choose_view_name(struct database *database, struct arena *arena, int64_t id,
                                    const char *name)
{
    const char *plain = arena_printf(arena, "%s_results", name);
    if (sqlite3_strnicmp(plain, "sqlite_", 7) == 0)
        plain = arena_printf(arena, "_%s", plain);
    const char *view = plain;
    for (int suffix = 2; database_run(database,
                                      "SELECT 1 FROM sqlite_master WHERE name = ?1 COLLATE NOCASE"
                                      " UNION SELECT 1 FROM kt_name"
                                      " WHERE results_view = ?1 COLLATE NOCASE",
                                      WITH(SQL_TEXT(view)));
         suffix++)
        view = arena_printf(arena, "%s_%d", plain, suffix);
    database_run(database, "UPDATE kt_name SET results_view = ? WHERE id = ?",
                 WITH(SQL_TEXT(view), SQL_INTEGER(id)));
    return view;
}

static void rebuild_view(struct database *database, int64_t id)
{
    sqlite3_stmt *query = database_query(
        database, "SELECT name, results_view FROM kt_name WHERE id = ?", WITH(SQL_INTEGER(id)));
    if (!database_next(database, query))
        return;
    struct arena arena = {0};
    const char *name = column_text_in(&arena, query, 0), *view = column_text_in(&arena, query, 1);
    sqlite3_reset(query);
    if (!view)
        view = choose_view_name(database, &arena, id, name);
    char *definition = view_definition(database, &arena, id, view);
    char *script = sqlite3_mprintf("DROP VIEW IF EXISTS \"%w\"; %s", view, definition);
    if (!script || !definition)
        database_fail(database, SQLITE_NOMEM, "out of memory");
    if (!database_run(database, "SELECT 1 FROM sqlite_master WHERE sql = ?",
                      WITH(SQL_TEXT(definition))))
        database_script(database, script);
    sqlite3_free(script);
    sqlite3_free(definition);
    arena_release(&arena);
}

/* Of a shown revision's name and columns; zero if it is not shown. */
static struct hash signature_of(struct database *database, int64_t revision, int64_t *name)
{
    sqlite3_stmt *query = database_query(
        database,
        "SELECT t.name_id, printf('%d %d %s', c.kind, coalesce(c.position, -1), c.name)"
        " FROM kt_revision AS r JOIN kt_target AS t ON t.id = r.target_id"
        " AND t.shown_revision_id = r.id"
        " LEFT JOIN kt_column AS c ON c.revision_id = r.id WHERE r.id = ?",
        WITH(SQL_INTEGER(revision)));
    struct hash signature = {0};
    while (database_next(database, query)) {
        *name = sqlite3_column_int64(query, 0);
        hash_add_number(&signature, (uint64_t)*name);
        hash_add_text(&signature, column_text(query, 1));
    }
    return signature;
}

void columns_update_view(struct store *store, int64_t revision)
{
    int64_t name = 0;
    struct hash signature = signature_of(store->database, revision, &name);
    if (!name)
        return;
    if (table_add(&store->viewed_columns, signature, 0))
        rebuild_view(store->database, name);
    else if (table_add(&store->viewed_columns, hash_of(&name, sizeof name), 0))
        ARENA_PUSH(&store->arena, store->unsettled_names, store->unsettled_count, name);
}

void columns_settle_views(struct store *store)
{
    while (store->unsettled_count)
        rebuild_view(store->database, store->unsettled_names[--store->unsettled_count]);
    table_release(&store->viewed_columns);
}
