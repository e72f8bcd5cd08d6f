/*
 * Files that a compile has read, though no text named them ahead: see `inputs` in struct
 * measurement. No key can hold them beforehand, so a revision lists them as they turn up. Once one
 * has changed, the key is derived anew from what they now hold.
 */
#include <stdlib.h>

#include "base/file.h"
#include "base/input_files.h"
#include "store/encode.h"
#include "store/origin.h"
#include "store/private.h"

/* A file that was seen with two contents matches neither. */
static bool add_hashes(json_t *all, const json_t *more)
{
    bool is_new = false;
    for (void *at = json_object_iter((json_t *)more); at;
         at = json_object_iter_next((json_t *)more, at)) {
        const char *path = json_object_iter_key(at);
        json_t *hash = json_object_iter_value(at), *known = json_object_get(all, path);
        if (!json_equal(known, hash))
            is_new |=
                json_object_set_new(all, path, known ? json_string("") : json_copy(hash)) == 0;
    }
    return is_new;
}

/* 0 if there is none. */
static int64_t find_revision(struct database *database, struct hash key,
                             const struct store_revision *revision)
{
    struct hash problem_key = encode_identity(revision->problem);
    struct device_shape shape = device_info_shape(revision->device_info);
    return database_run(
        database,
        "SELECT r.id FROM kt_name AS n JOIN kt_target AS t ON t.name_id = n.id"
        " JOIN kt_revision AS r ON r.target_id = t.id WHERE n.name = ? AND t.problem_key = ?"
        " AND t.backend = coalesce(?, '') AND t.device = coalesce(?, '') AND t.shape = ? AND r.key "
        "= ?",
        WITH(SQL_TEXT(revision->name), SQL_HASH(problem_key), SQL_TEXT(revision->backend),
             SQL_TEXT(revision->device), SQL_TEXT(shape.text), SQL_HASH(key)));
}

/* A new object: what the builds of the revisions with this key list, and `revision` does not. */
static json_t *read_inputs(struct database *database, struct hash key,
                           const struct store_revision *revision)
{
    json_t *inputs = json_object();
    sqlite3_stmt *query =
        database_query(database,
                       "SELECT bytes FROM kt_content WHERE key IN (SELECT files_key FROM kt_build"
                       " WHERE revision_id = ?)",
                       WITH(SQL_INTEGER(find_revision(database, key, revision))));
    while (database_next(database, query)) {
        json_t *files = column_json(database, query, 0);
        add_hashes(inputs, files);
        json_decref(files);
    }
    json_t *named = (json_t *)revision->files;
    for (void *at = json_object_iter(named); at; at = json_object_iter_next(named, at))
        json_object_del(inputs, json_object_iter_key(at));
    return inputs;
}

/* Zero if all are as they were. An absolute path that this machine lacks counts as unchanged. */
static struct hash hash_changes(json_t *inputs, const char *spec_path)
{
    struct hash sum = {0};
    char *folder = path_folder(spec_path);
    for (void *at = json_object_iter(inputs); at; at = json_object_iter_next(inputs, at)) {
        json_t *now = input_change(folder, inputs, json_object_iter_key(at), true);
        if (now) {
            struct hash change = hash_of_text(json_object_iter_key(at));
            hash_add_text(&change, json_string_value(now));
            hash_add_unordered(&sum, change);
        }
        json_decref(now);
    }
    free(folder);
    return sum;
}

struct hash inputs_find_key(struct store *store, const struct store_revision *revision)
{
    struct hash key = revision->key, asked = key;
    size_t index;
    hash_add_text(&asked, revision->name);
    /* An edit during a run must not move that run to another revision. */
    if (table_get(&store->key_places, asked, &index))
        return store->keys[index];
    for (bool has_changed = revision->spec_path; has_changed;) {
        json_t *inputs = read_inputs(store->database, key, revision);
        struct hash changes = hash_changes(inputs, revision->spec_path);
        if ((has_changed = !hash_is_zero(changes)))
            hash_add_hash(&key, changes);
        json_decref(inputs);
    }
    table_put(&store->key_places, asked, store->key_count);
    ARENA_PUSH(&store->arena, store->keys, store->key_count, key);
    return key;
}

bool store_find_revision(struct store *store, const struct store_revision *revision, int64_t *id,
                         struct error *error)
{
    *id = find_revision(store->database, inputs_find_key(store, revision), revision);
    return database_check(store->database, error);
}

int64_t inputs_add_content(struct database *database, const json_t *files)
{
    struct strbuf text = {0};
    if (json_object_size(files))
        encode_json(&text, files);
    int64_t content = text.length ? revision_add_content(database, text.data, text.length) : 0;
    strbuf_release(&text);
    return content;
}

json_t *inputs_list_all(struct database *database, struct hash key,
                        const struct store_revision *revision)
{
    json_t *files = read_inputs(database, key, revision);
    add_hashes(files, revision->files);
    return files;
}

/* A new object. */
static json_t *read_listed(struct database *database, int64_t run, int64_t revision)
{
    json_t *files = json_object();
    sqlite3_stmt *query =
        database_query(database,
                       "SELECT bytes FROM kt_content WHERE key ="
                       " (SELECT files_key FROM kt_build WHERE (revision_id, run_id) = (?, ?))",
                       WITH(SQL_INTEGER(revision), SQL_INTEGER(run)));
    while (database_next(database, query))
        json_object_update_new(files, column_json(database, query, 0));
    return files;
}

bool inputs_agree(struct database *database, int64_t run, int64_t revision,
                  const struct measurement *measurements, size_t count, struct error *error)
{
    json_auto_t *files = NULL;
    for (size_t k = 0; k < count; k++) {
        json_t *inputs = measurements[k].inputs;
        for (void *at = json_object_iter(inputs); at; at = json_object_iter_next(inputs, at)) {
            files = files ? files : read_listed(database, run, revision);
            const char *name = json_object_iter_key(at);
            const json_t *known = json_object_get(files, name);
            if (known && !json_equal(known, json_object_iter_value(at)))
                return error_set(error, ERROR_INPUT,
                                 "%s has changed during the run, or differs between its machines; "
                                 "nothing that was built from the other version is stored",
                                 name);
        }
        add_hashes(files, inputs);
    }
    return true;
}

void inputs_note(struct database *database, int64_t run, int64_t revision, const json_t *inputs)
{
    if (!json_object_size(inputs))
        return;
    json_t *files = read_listed(database, run, revision);
    if (add_hashes(files, inputs)) {
        int64_t content = inputs_add_content(database, files);
        int64_t build =
            database_run(database,
                         "UPDATE kt_build SET files_key = (SELECT key FROM kt_content WHERE id = ?)"
                         " WHERE (revision_id, run_id) = (?, ?) RETURNING id",
                         WITH(SQL_INTEGER(content), SQL_INTEGER(revision), SQL_INTEGER(run)));
        origin_note(database, build, NULL);
    }
    json_decref(files);
}
