#include "store/recording/import.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "store/encode.h"
#include "store/private.h"

static const double RELATIVE_ROUNDING = 1e-6, ABSOLUTE_ROUNDING_MS = 1e-9;

/* What a row is recognised by. */
struct mark {
    struct hash key; /* of its configuration and status */
    double time_ms;  /* 0 for a failure */
    size_t position;
};

static struct mark make_mark(struct hash config, const char *status, double time_ms,
                             size_t position)
{
    hash_add_text(&config, status);
    return (struct mark){config, isnan(time_ms) ? 0 : time_ms, position};
}

static int compare_marks(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    int order = memcmp(&a->key, &b->key, sizeof a->key);
    order = order ? order : (a->time_ms > b->time_ms) - (a->time_ms < b->time_ms);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static struct mark *read_marks(struct database *database, const struct store_revision *revision,
                               size_t *count)
{
    struct hash problem = encode_identity(revision->problem);
    sqlite3_stmt *query = database_query(
        database,
        "SELECT m.config_key, m.status, m.time_ms FROM kt_name AS n"
        " CROSS JOIN kt_target AS t ON t.name_id = n.id"
        " CROSS JOIN kt_revision AS r ON r.target_id = t.id"
        " CROSS JOIN kt_measurement AS m ON m.revision_id = r.id"
        " WHERE (n.name, t.backend, t.device, t.problem_key, r.key) = (?, ?, ?, ?, ?)",
        WITH(SQL_TEXT(revision->name), SQL_TEXT(revision->backend), SQL_TEXT(revision->device),
             SQL_HASH(problem), SQL_HASH(revision->key)));
    struct mark *marks = NULL;
    while (database_next(database, query)) {
        struct mark mark =
            make_mark(column_hash(query, 0), column_text(query, 1), column_real(query, 2), 0);
        ARRAY_PUSH(marks, *count, mark);
    }
    return marks;
}

/* Releases the rows that a stored one stands for. Gives the number left, which keep their order. */
static size_t drop_stored(struct database *database, const struct store_revision *revision,
                          struct measurement *rows, size_t count)
{
    size_t stored_count = 0, kept = 0;
    struct mark *stored = read_marks(database, revision, &stored_count);
    if (!stored)
        return count;
    struct mark *given = xcalloc(count, sizeof *given);
    for (size_t k = 0; k < count; k++)
        given[k] = make_mark(encode_config_key(rows[k].config), status_name(rows[k].status),
                             rows[k].time_ms, k);
    qsort(given, count, sizeof *given, compare_marks);
    qsort(stored, stored_count, sizeof *stored, compare_marks);
    for (size_t k = 0, next = 0; k < count && next < stored_count;) {
        double rounding = RELATIVE_ROUNDING * given[k].time_ms + ABSOLUTE_ROUNDING_MS;
        if (hash_equal(given[k].key, stored[next].key) &&
            fabs(given[k].time_ms - stored[next].time_ms) <= rounding) {
            measurement_release(&rows[given[k++].position]);
            next++;
        } else if (compare_marks(&given[k], &stored[next]) < 0) {
            k++;
        } else {
            next++;
        }
    }
    for (size_t k = 0; k < count; k++)
        if (rows[k].config)
            rows[kept++] = rows[k];
    free(given);
    free(stored);
    return kept;
}

/* Only the parameters' names count, in any order, so that a file may grow or be saved again. */
static struct hash revision_key(const struct recording *recording)
{
    struct hash sum = {0};
    for (size_t k = 0; k < recording->axis_count; k++) {
        struct hash name = {0};
        hash_add_text(&name, recording->axes[k].name);
        hash_add_unordered(&sum, name);
    }
    hash_add_text(&sum, BACKEND_OF_IMPORT);
    return sum;
}

bool recording_import(const struct recording *recording, struct store *store, const char *command,
                      int64_t *run, size_t *added, struct error *error)
{
    const char **parameters = xcalloc(recording->axis_count, sizeof *parameters);
    for (size_t k = 0; k < recording->axis_count; k++)
        parameters[k] = recording->axes[k].name;
    struct store_revision revision = {
        .key = revision_key(recording),
        .name = recording->name,
        .backend = BACKEND_OF_IMPORT,
        .device = recording->device,
        .problem = recording->problem,
        .parameters = parameters,
        .parameter_count = recording->axis_count,
    };
    struct measurement *rows = xcalloc(recording->row_count, sizeof *rows);
    for (size_t k = 0; k < recording->row_count; k++) {
        rows[k].config = recording_config(recording, k);
        recording_measure(recording, k, &rows[k]);
        rows[k].metrics = json_incref(rows[k].observed);
        rows[k].objective = rows[k].time_ms;
    }
    *added = drop_stored(store->database, &revision, rows, recording->row_count);
    struct store_run row = {.name = recording->name, .command = command};
    int64_t revision_id;
    bool ok = database_check(store->database, error) &&
              (!*added || ((*run || store_begin_run(store, &row, run, error)) &&
                           store_begin_revision(store, *run, &revision, &revision_id, error) &&
                           store_add(store, *run, revision_id, NULL, rows, *added, error)));
    measurements_free(rows, *added);
    free(parameters);
    return ok;
}
