#include "store/binaries.h"

#include "store/encode.h"
#include "store/private.h"

/*
 * Each edit of a kernel makes a revision, and its binaries take far more room than its rows. Those
 * of the last few are kept, as an edit is often undone.
 */
enum { REVISIONS_WITH_BINARIES = 3 };

static void drop_of_old_revisions(struct database *database, int64_t revision)
{
    database_run(database,
                 "DELETE FROM kt_kernel WHERE revision_id IN ("
                 "SELECT r.id FROM kt_target AS t JOIN kt_revision AS r ON r.target_id = t.id"
                 " WHERE t.id = (SELECT target_id FROM kt_revision WHERE id = ?1)"
                 " AND EXISTS (SELECT 1 FROM kt_kernel WHERE revision_id = r.id)"
                 " ORDER BY r.id IS t.shown_revision_id DESC,"
                 " (SELECT max(run_id) FROM kt_build WHERE revision_id = r.id) DESC"
                 " LIMIT -1 OFFSET ?2)",
                 WITH(SQL_INTEGER(revision), SQL_INTEGER(REVISIONS_WITH_BINARIES - 1)));
}

static int64_t add_bytes(struct database *database, const struct kernel_binary *binary)
{
    struct hash key = hash_of(binary->bytes, binary->size);
    int64_t id =
        database_run(database, "SELECT id FROM kt_binary WHERE key = ?", WITH(SQL_HASH(key)));
    return id ? id
              : database_run(database,
                             "INSERT INTO kt_binary (key, bytes) VALUES (?, ?) RETURNING id",
                             WITH(SQL_HASH(key), SQL_BLOB(binary->bytes, binary->size)));
}

void binaries_add(struct store *store, int64_t revision, const struct measurement *row)
{
    struct database *database = store->database;
    if (!row->binary_count)
        return;
    if (!database_run(database, "SELECT 1 FROM kt_kernel WHERE revision_id = ? LIMIT 1",
                      WITH(SQL_INTEGER(revision))))
        drop_of_old_revisions(database, revision);
    struct hash key = encode_config_key(row->config);
    database_run(database, "DELETE FROM kt_kernel WHERE revision_id = ? AND config_key = ?",
                 WITH(SQL_INTEGER(revision), SQL_HASH(key)));
    for (const struct kernel_binary *binary = row->binaries;
         binary < row->binaries + row->binary_count; binary++) {
        int64_t id = binary->size ? add_bytes(database, binary) : 0;
        database_run(
            database,
            "INSERT INTO kt_kernel (revision_id, config_key, name, binary_id)"
            " VALUES (?, ?, ?, nullif(?, 0))",
            WITH(SQL_INTEGER(revision), SQL_HASH(key), SQL_TEXT(binary->kernel), SQL_INTEGER(id)));
    }
}

bool store_add_binaries(struct store *store, int64_t revision, const struct measurement *row,
                        struct error *error)
{
    database_begin(store->database);
    binaries_add(store, revision, row);
    return store_commit(store, error);
}

bool store_has_binaries(struct store *store, int64_t revision, const struct config *config)
{
    struct hash key = encode_config_key(config);
    return database_run(store->database,
                        "SELECT 1 FROM kt_kernel WHERE revision_id = ? AND config_key = ?",
                        WITH(SQL_INTEGER(revision), SQL_HASH(key)));
}

bool store_read_binary(struct arena *arena, struct store *store, int64_t revision,
                       const struct config *config, const char *kernel, const void **bytes,
                       size_t *size, struct error *error)
{
    struct database *database = store->database;
    struct hash key = encode_config_key(config);
    sqlite3_stmt *query = database_query(
        database,
        "SELECT b.bytes, b.key FROM kt_kernel JOIN kt_binary AS b ON b.id = binary_id"
        " WHERE revision_id = ? AND config_key = ? AND name = ?",
        WITH(SQL_INTEGER(revision), SQL_HASH(key), SQL_TEXT(kernel)));
    *size = 0;
    while (database_next(database, query)) {
        const void *stored = sqlite3_column_blob(query, 0);
        *size = (size_t)sqlite3_column_bytes(query, 0);
        *bytes = arena_copy(arena, stored, *size);
        if (!hash_equal(hash_of(*bytes, *size), column_hash(query, 1)))
            database_fail(database, SQLITE_CORRUPT, "a stored binary is damaged");
    }
    return database_check(database, error);
}
