#include "store/verdict.h"

#include <stdlib.h>
#include <string.h>

#include "store/encode.h"
#include "store/private.h"

const char *other_sizes_name(enum other_sizes outcome)
{
    static const char *const NAMES[] = {NULL, "passed", "unknown", "failed"};
    return NAMES[outcome];
}

void size_verdict_release(struct size_verdict *sizes)
{
    json_decref(sizes->rules);
    json_decref(sizes->passed);
    free(sizes->message);
    free(sizes->constraint);
    *sizes = (struct size_verdict){0};
}

struct verdict store_read_verdict(struct store *store, int64_t revision,
                                  const struct config *config)
{
    struct database *database = store->database;
    struct hash key = encode_config_key(config);
    sqlite3_stmt *query = database_query(
        database,
        "SELECT trials, other_sizes, size_rules, sizes_passed, size_message, size_constraint"
        " FROM kt_verdict WHERE revision_id = ? AND config_key = ?",
        WITH(SQL_INTEGER(revision), SQL_HASH(key)));
    struct verdict verdict = {0};
    while (database_next(database, query)) {
        verdict.exists = true;
        json_t *names = column_json(database, query, 0);
        for (size_t k = 0; k < json_array_size(names); k++)
            verdict.trials |= 1u << trial_from_name(json_string_value(json_array_get(names, k)));
        json_decref(names);
        for (enum other_sizes each = OTHER_SIZES_PASSED; each <= OTHER_SIZES_FAILED; each++)
            if (strcmp(column_text(query, 1), other_sizes_name(each)) == 0)
                verdict.sizes.outcome = each;
        verdict.sizes.rules = column_json(database, query, 2);
        verdict.sizes.passed = column_json(database, query, 3);
        verdict.sizes.message = column_text_copy(query, 4);
        verdict.sizes.constraint = column_text_copy(query, 5);
    }
    return verdict;
}

void verdict_add_trials(struct store *store, int64_t revision, const struct config *config,
                        unsigned trials)
{
    struct verdict before = store_read_verdict(store, revision, config);
    struct hash key = encode_config_key(config);
    json_t *names = trials_to_json(trials | before.trials);
    database_run(store->database,
                 "INSERT INTO kt_verdict (revision_id, config_key, trials, tried_at)"
                 " VALUES (?, ?, ?, " SQL_NOW ") ON CONFLICT (revision_id, config_key)"
                 " DO UPDATE SET trials = excluded.trials, tried_at = excluded.tried_at",
                 WITH(SQL_INTEGER(revision), SQL_HASH(key), SQL_JSON(names)));
    json_decref(names);
    size_verdict_release(&before.sizes);
}

bool store_pass_trials(struct store *store, int64_t revision, const struct config *config,
                       unsigned trials, struct error *error)
{
    database_begin(store->database);
    verdict_add_trials(store, revision, config, trials);
    return store_commit(store, error);
}

bool store_set_size_verdict(struct store *store, int64_t revision, const struct config *config,
                            const struct size_verdict *sizes, struct error *error)
{
    struct hash key = encode_config_key(config);
    database_begin(store->database);
    database_run(store->database,
                 "UPDATE kt_verdict SET other_sizes = ?, size_rules = ?, sizes_passed = ?,"
                 " size_message = ?, size_constraint = ?, tried_at = " SQL_NOW
                 " WHERE revision_id = ? AND config_key = ?",
                 WITH(SQL_TEXT(other_sizes_name(sizes->outcome)), SQL_JSON(sizes->rules),
                      SQL_JSON(sizes->passed), SQL_TEXT(sizes->message),
                      SQL_TEXT(sizes->constraint), SQL_INTEGER(revision), SQL_HASH(key)));
    return store_commit(store, error);
}

bool store_visit_size_failures(struct store *store, int64_t revision,
                               void (*visit)(struct hash key, void *context), void *context,
                               struct error *error)
{
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT config_key FROM kt_verdict WHERE revision_id = ? AND other_sizes = 'failed'",
        WITH(SQL_INTEGER(revision)));
    while (database_next(store->database, query))
        visit(column_hash(query, 0), context);
    return database_check(store->database, error);
}
