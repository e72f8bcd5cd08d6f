#include "store/dispatch.h"

#include <stdlib.h>

#include "store/encode.h"
#include "store/private.h"

void dispatch_release(struct dispatch *dispatch)
{
    for (size_t k = 0; k < dispatch->variant_count; k++)
        config_release(dispatch->variants[k].config);
    for (size_t k = 0; k < dispatch->size_count; k++)
        config_release(dispatch->sizes[k].values);
    arena_release(&dispatch->arena);
    *dispatch = (struct dispatch){0};
}

/* The name and the device of the revision ?1; and the --set options ?2, in their stored form. */
#define PLACE_COLUMNS "name_id, backend, device, shape"
#define OF_PLACE " FROM kt_target WHERE id = (SELECT target_id FROM kt_revision WHERE id = ?1)"
#define SORTED_SETS                                                                                \
    "(SELECT json_group_array(value) FROM (SELECT DISTINCT value FROM json_each(?2) ORDER BY 1))"

static void add_variants(struct database *database, int64_t id, const struct dispatch *dispatch)
{
    for (size_t k = 0; k < dispatch->variant_count; k++) {
        json_t *config = config_to_json(dispatch->variants[k].config);
        struct hash key = encode_identity(config);
        database_run(database, "INSERT INTO kt_dispatch_variant VALUES (?, ?, ?, ?, ?)",
                     WITH(SQL_INTEGER(id), SQL_INTEGER(k), SQL_HASH(key), SQL_JSON(config),
                          SQL_REAL(dispatch->variants[k].share)));
        json_decref(config);
    }
    for (size_t k = 0; k < dispatch->estimate_count; k++) {
        const struct dispatch_estimate *estimate = &dispatch->estimates[k];
        database_run(database, "INSERT INTO kt_dispatch_estimate VALUES (?, ?, ?, ?, ?)",
                     WITH(SQL_INTEGER(id), SQL_INTEGER(k), SQL_INTEGER(estimate->variant),
                          SQL_INTEGER(estimate->size), SQL_TEXT(estimate->cost)));
    }
}

static void add_sizes(struct database *database, int64_t id, const struct dispatch *dispatch)
{
    for (size_t k = 0; k < dispatch->size_count; k++) {
        const struct dispatch_size *size = &dispatch->sizes[k];
        struct binding variant =
            size->variant == DISPATCH_NO_VARIANT ? SQL_TEXT(NULL) : SQL_INTEGER(size->variant);
        database_run(database, "INSERT INTO kt_dispatch_size VALUES (?, ?, ?, ?, ?, ?, ?)",
                     WITH(SQL_INTEGER(id), SQL_INTEGER(k), SQL_INTEGER(size->revision),
                          SQL_REAL(size->weight), variant, SQL_REAL(size->loss),
                          SQL_REAL(size->unseen_loss)));
    }
}

static void add_losses(struct database *database, int64_t id, const struct dispatch *dispatch)
{
    for (size_t k = 0; k < dispatch->loss_count; k++) {
        struct dispatch_loss measured = dispatch->losses[k].measured,
                             unseen = dispatch->losses[k].unseen;
        database_run(database, "INSERT INTO kt_dispatch_loss VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                     WITH(SQL_INTEGER(id), SQL_INTEGER(k + 1), SQL_REAL(measured.mean),
                          SQL_REAL(measured.p95), SQL_REAL(measured.worst), SQL_REAL(unseen.mean),
                          SQL_REAL(unseen.p95), SQL_REAL(unseen.worst)));
    }
}

bool store_add_dispatch(struct store *store, int64_t run, const json_t *sets,
                        const struct dispatch *dispatch, int64_t *id, struct error *error)
{
    struct database *database = store->database;
    int64_t revision = dispatch->size_count ? dispatch->sizes[0].revision : 0;
    database_begin(database);
    /* Taken before the old one goes, so that an id never stands for two dispatches. */
    *id = database_run(database, "SELECT max(id) FROM kt_dispatch", NULL) + 1;
    database_run(database,
                 "DELETE FROM kt_dispatch WHERE (" PLACE_COLUMNS ", sets)"
                 " = (SELECT " PLACE_COLUMNS ", " SORTED_SETS OF_PLACE ")",
                 WITH(SQL_INTEGER(revision), SQL_JSON(sets)));
    if (!database_run(database,
                      "INSERT INTO kt_dispatch SELECT ?3, " PLACE_COLUMNS ", " SORTED_SETS
                      ", ?4, max(?5, 1), " SQL_NOW OF_PLACE " RETURNING id",
                      WITH(SQL_INTEGER(revision), SQL_JSON(sets), SQL_INTEGER(*id),
                           SQL_INTEGER(run), SQL_INTEGER(dispatch->most_variants))))
        database_fail(database, SQLITE_MISUSE, "the dispatch has no stored size");
    add_variants(database, *id, dispatch);
    add_sizes(database, *id, dispatch);
    add_losses(database, *id, dispatch);
    return store_commit(store, error);
}

bool store_end_dispatches(struct store *store, int64_t revision, struct error *error)
{
    database_begin(store->database);
    database_run(store->database,
                 "UPDATE kt_dispatch SET most_variants = 0, made_at = " SQL_NOW
                 " WHERE most_variants AND (" PLACE_COLUMNS ") = (SELECT " PLACE_COLUMNS OF_PLACE
                 ")",
                 WITH(SQL_INTEGER(revision)));
    return store_commit(store, error);
}

/* A column that is the position of one of `count` things. */
static size_t column_position(struct database *database, sqlite3_stmt *query, int column,
                              size_t count)
{
    size_t position = (size_t)sqlite3_column_int64(query, column);
    if (position >= count)
        database_fail(database, SQLITE_CORRUPT, "a dispatch is damaged");
    return position;
}

static void read_variants(struct database *database, int64_t id, struct dispatch *dispatch)
{
    sqlite3_stmt *query = database_query(
        database,
        "SELECT config, share FROM kt_dispatch_variant WHERE dispatch_id = ? ORDER BY position",
        WITH(SQL_INTEGER(id)));
    while (database_next(database, query)) {
        struct dispatch_variant variant = {row_config(database, query, 0), column_real(query, 1)};
        ARENA_PUSH(&dispatch->arena, dispatch->variants, dispatch->variant_count, variant);
    }
}

static void read_sizes(struct database *database, int64_t id, struct dispatch *dispatch)
{
    sqlite3_stmt *query =
        database_query(database,
                       "SELECT problem, revision_id, weight, variant, loss, unseen_loss"
                       " FROM kt_dispatch_problem WHERE dispatch_id = ? ORDER BY position",
                       WITH(SQL_INTEGER(id)));
    while (database_next(database, query)) {
        struct dispatch_size size = {
            .values = row_config(database, query, 0),
            .revision = sqlite3_column_int64(query, 1),
            .weight = column_real(query, 2),
            .variant = sqlite3_column_type(query, 3) == SQLITE_NULL
                           ? DISPATCH_NO_VARIANT
                           : column_position(database, query, 3, dispatch->variant_count),
            .loss = column_real(query, 4),
            .unseen_loss = column_real(query, 5),
        };
        ARENA_PUSH(&dispatch->arena, dispatch->sizes, dispatch->size_count, size);
    }
}

static void read_estimates(struct database *database, int64_t id, struct dispatch *dispatch)
{
    sqlite3_stmt *query = database_query(database,
                                         "SELECT variant, size, cost FROM kt_dispatch_estimate"
                                         " WHERE dispatch_id = ? ORDER BY position",
                                         WITH(SQL_INTEGER(id)));
    while (database_next(database, query)) {
        struct dispatch_estimate estimate = {
            column_position(database, query, 0, dispatch->variant_count),
            column_position(database, query, 1, dispatch->size_count),
            arena_strdup(&dispatch->arena, column_text(query, 2))};
        ARENA_PUSH(&dispatch->arena, dispatch->estimates, dispatch->estimate_count, estimate);
    }
}

static void read_losses(struct database *database, int64_t id, struct dispatch *dispatch)
{
    sqlite3_stmt *query =
        database_query(database,
                       "SELECT mean, p95, worst, unseen_mean, unseen_p95, unseen_worst"
                       " FROM kt_dispatch_loss WHERE dispatch_id = ? ORDER BY variants",
                       WITH(SQL_INTEGER(id)));
    while (database_next(database, query)) {
        struct dispatch_losses losses = {
            {column_real(query, 0), column_real(query, 1), column_real(query, 2)},
            {column_real(query, 3), column_real(query, 4), column_real(query, 5)}};
        ARENA_PUSH(&dispatch->arena, dispatch->losses, dispatch->loss_count, losses);
    }
}

bool store_read_dispatch(struct store *store, int64_t id, struct dispatch *dispatch,
                         struct error *error)
{
    struct database *database = store->database;
    *dispatch = (struct dispatch){0};
    /* While this query is open, those within it see one state of the database. */
    sqlite3_stmt *query = database_query(
        database, "SELECT most_variants FROM kt_dispatch WHERE id = ?", WITH(SQL_INTEGER(id)));
    while (database_next(database, query)) {
        dispatch->most_variants = (size_t)sqlite3_column_int64(query, 0);
        read_variants(database, id, dispatch);
        read_sizes(database, id, dispatch);
        read_estimates(database, id, dispatch);
        read_losses(database, id, dispatch);
    }
    return database_check(database, error);
}
