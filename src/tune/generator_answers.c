#include "tune/generator_answers.h"

#include <math.h>
#include <stdlib.h>

#include "measure/plan/launch_choices.h"
#include "spec/kernel_files.h"
#include "store/read.h"
#include "tune/references.h"

/* An answer may take as long as a compile, so asking for all could take as long as tuning. */
enum { MOST_ASKED = 64 };

static double cost_of(const struct measurement *row, bool maximize)
{
    if (row->status != STATUS_OK || isnan(row->objective))
        return INFINITY;
    return maximize ? -row->objective : row->objective;
}

static int best_first(const void *left, const void *right, void *maximize)
{
    const struct measurement *a = left, *b = right;
    double x = cost_of(a, *(bool *)maximize), y = cost_of(b, *(bool *)maximize);
    return x != y ? (x > y) - (x < y) : (a->id > b->id) - (a->id < b->id);
}

static bool add_changes(struct tuning *tuning, size_t problem, const struct measurement *rows,
                        size_t count, struct hash *changes, struct error *error)
{
    for (size_t k = 0; k < count && !*tuning->observer->stop; k++) {
        json_auto_t *then = launch_choices_answers(rows[k].observed), *now = NULL;
        if (json_object_size(then) &&
            !references_ask_generators(&tuning->references, tuning->reference_cache,
                                       task_problem_at(tuning->task, problem), rows[k].config,
                                       tuning->observer->stop, &now, error))
            return false;
        if (now && !json_equal(now, then)) {
            char *text = json_dumps(now, JSON_COMPACT | JSON_SORT_KEYS);
            hash_add_text(changes, text);
            free(text);
        }
    }
    return true;
}

/* Leaves `changes` zero if there are none. */
static bool find_changes(struct tuning *tuning, size_t problem, struct store *store, int64_t id,
                         struct hash *changes, struct error *error)
{
    struct measurement *rows = NULL, *front = NULL;
    size_t count = 0, front_count = 0;
    json_auto_t *described = store_describe(store, id, error);
    bool maximize = json_is_true(json_object_get(described, "maximize"));
    bool ok = described && store_rows(store, id, &rows, &count, error) &&
              store_front(store, id, NULL, &front, &front_count, error);
    if (ok && count)
        qsort_r(rows, count, sizeof *rows, best_first, &maximize);
    ok = ok &&
         add_changes(tuning, problem, rows, count < MOST_ASKED ? count : MOST_ASKED, changes,
                     error) &&
         (count <= MOST_ASKED || add_changes(tuning, problem, front, front_count, changes, error));
    measurements_free(rows, count);
    measurements_free(front, front_count);
    return ok;
}

bool generator_answers_describe(struct tuning *tuning, size_t problem, struct store *store,
                                const char *name, struct store_revision *revision,
                                struct error *error)
{
    if (!tuning_describe(tuning, problem, revision, error))
        return false;
    revision->name = name;
    if (!store || !spec_has_generator(tuning->task->spec))
        return true;
    json_auto_t *values = problem_to_json(task_problem_at(tuning->task, problem)->problem);
    for (;;) {
        struct store_revision sought = *revision;
        struct hash changes = {0};
        int64_t id;
        sought.problem = values;
        if (!store_find_revision(store, &sought, &id, error) ||
            (id && !find_changes(tuning, problem, store, id, &changes, error)))
            return false;
        if (hash_is_zero(changes))
            return true;
        hash_add_hash(&changes, revision->reference);
        *revision = task_describe(tuning->task, problem, changes);
        revision->name = name;
    }
}
