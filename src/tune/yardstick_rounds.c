#include "tune/yardstick_rounds.h"

#include <stdlib.h>
#include <string.h>

#include "base/input_files.h"
#include "device/compile_log.h"
#include "measure/plan/yardstick.h"
#include "spec/kernel_files.h"
#include "store/yardstick.h"
#include "tune/task.h"

/* NULL unless this run tunes a spec on a device. */
static const struct plan *plan_of(const struct engine_options *options)
{
    return options->trying == TRY_IF_BEST && !options->only_tries && options->shipping &&
                   options->problem
               ? options->problem->plan
               : NULL;
}

/* Keys are of the spec as written, whatever --set says, since `ktune best` reads it so. */
static struct hash key_of(const struct engine_options *options, size_t index)
{
    const struct sources *sources =
        version_sources(options->shipping->present, options->revision.backend);
    return sources ? yardstick_key(sources, index) : (struct hash){0};
}

unsigned yardsticks_runnable(const struct engine_options *options)
{
    const struct plan *plan = plan_of(options);
    unsigned set = 0;
    for (size_t k = 0; plan && k < plan->spec->yardstick_count; k++)
        set |= (unsigned)yardstick_is_for(plan->spec, k, plan->device.backend) << k;
    return set;
}

static void note_passed_over(const struct engine_options *options, size_t index, const char *reason)
{
    char *note = xasprintf("the yardstick '%s' is passed over: %.*s",
                           options->problem->plan->spec->yardsticks[index].name,
                           (int)strcspn(reason, "\n"), reason);
    options->observer->note(options->observer, note);
    free(note);
}

static void note_set(const struct engine_options *options, unsigned set, const char *reason)
{
    for (size_t k = 0; k < SPEC_MOST_YARDSTICKS; k++)
        if (set & 1u << k)
            note_passed_over(options, k, reason);
}

void yardsticks_note_no_time(const struct engine_options *options, unsigned set)
{
    note_set(options, set, YARDSTICK_NO_TIME);
}

static int place_row(const struct yardstick_row *row, void *context)
{
    const struct engine_options *options = context;
    const struct spec *spec = options->problem->plan->spec;
    size_t index = spec_find_yardstick(spec, row->name);
    bool counts = !options->fresh && index != SPEC_NONE &&
                  hash_equal(row->key, key_of(options, index)) &&
                  !version_changed_file(options->shipping->present, row->files);
    return counts ? (int)index : -1;
}

bool yardsticks_begin(const struct engine_options *options, int64_t revision, struct error *error)
{
    const struct plan *plan = plan_of(options);
    if (!plan)
        return true;
    char *reason = xasprintf("it has no source for %s", backend_name(plan->device.backend));
    for (size_t k = 0; k < plan->spec->yardstick_count; k++)
        if (!yardstick_is_for(plan->spec, k, plan->device.backend))
            note_passed_over(options, k, reason);
    free(reason);
    return store_place_yardsticks(options->store, revision, place_row, (void *)options, error);
}

struct stored_sets {
    unsigned timed, hung;
};

static void add_to_sets(const struct yardstick_row *row, void *context)
{
    struct stored_sets *stored = context;
    unsigned bit = row->position < SPEC_MOST_YARDSTICKS ? 1u << row->position : 0;
    stored->timed |= row->status == STATUS_OK ? bit : 0;
    stored->hung |= row->status == STATUS_TIMED_OUT ? bit : 0;
}

bool yardsticks_find_due(const struct engine_options *options, int64_t revision,
                         const struct config *rival, unsigned *set, unsigned *due,
                         struct error *error)
{
    struct stored_sets stored = {0};
    bool ok = !*set ||
              store_visit_yardsticks(options->store, revision, rival, add_to_sets, &stored, error);
    note_set(options, *set & stored.hung,
             "it timed out in an earlier run; edit it, or use --fresh, to try it again");
    *set &= ~stored.hung;
    *due = *set & ~stored.timed;
    return ok;
}

static struct config *config_beside(const struct job *round, size_t index, size_t rival)
{
    return yardstick_config(round->problem->plan, index, round->problem->anchor,
                            round->measurements[rival].config);
}

void yardsticks_join(struct job *round, unsigned set, double seconds)
{
    round->yardstick_seconds = seconds;
    for (size_t k = 0; k < SPEC_MOST_YARDSTICKS; k++) {
        struct config *config = set & 1u << k ? config_beside(round, k, 0) : NULL;
        if (config)
            job_add_yardstick(round, k, config);
        config_release(config);
    }
}

/* What a failure's message says that this machine lacks; NULL if the yardstick is at fault. */
static const char *find_absent(struct arena *arena, const struct measurement *row)
{
    const char *message = row->message ? row->message : "";
    const char *first = row->status == STATUS_COMPILE_FAILED ? log_find_error(message) : NULL;
    const char *header = first ? log_missing_header(arena, first) : NULL;
    if (header)
        return arena_printf(arena, "the header %s is not on this machine", header);
    for (const char *const *wording = WORDS("cannot find -l", "unable to find library -l");
         *wording; wording++) {
        const char *library = strstr(message, *wording);
        if (library && (library += strlen(*wording)))
            return arena_printf(arena, "the library %.*s is not on this machine",
                                (int)strcspn(library, ": \n"), library);
    }
    return strstr(message, "cannot open shared object file") ? message : NULL;
}

struct file_hashes {
    const char *folder;
    json_t *all;
};

static void hash_file(const struct spec_file *file, void *context)
{
    const struct file_hashes *hashes = context;
    json_object_set_new(hashes->all, file->name.written,
                        input_hash(hashes->folder, file->name.written));
}

/* A new object, of what it was built from beside the sources that its key stands for. */
static json_t *hash_files(const struct task *task, size_t index, const struct measurement *row)
{
    size_t kernel = task->spec->yardsticks[index].kernel;
    struct file_hashes hashes = {task->spec->folder, json_object()};
    spec_visit_kernel_files(task->spec, kernel, hash_file, &hashes);
    json_object_update(
        hashes.all,
        sources_survey_yardstick(task->sources, kernel, &task_problem_at(task, 0)->plan->device));
    json_object_update(hashes.all, row->inputs);
    return hashes.all;
}

static struct yardstick_row set_beside(struct yardstick_row row, const struct measurement *own,
                                       const struct measurement *rival)
{
    row.rival = rival->config;
    row.time_ms = own->time_ms;
    row.rival_ms = rival->time_ms;
    row.metrics = own->metrics;
    if (own->sample_count >= INTERVAL_SAMPLES && rival->sample_count >= INTERVAL_SAMPLES) {
        struct estimate ours = measurement_estimate(own), theirs = measurement_estimate(rival);
        row.low = ours.low / theirs.high;
        row.high = ours.high / theirs.low;
    }
    return row;
}

/* A wrong result may come of a step that only the tuned kernels get. */
static void hint_at_set_up(const struct spec *spec, struct measurement *row)
{
    const struct spec_step *step = yardstick_lacking_step(spec);
    if (!step || row->status != STATUS_WRONG_RESULT || !row->message)
        return;
    int length = (int)strcspn(row->message, "\n");
    char *message = xasprintf("%.*s; a yardstick runs without the untimed step on line %u%s",
                              length, row->message, step->place.line, row->message + length);
    free(row->message);
    row->message = message;
}

static bool store_outcome(const struct engine_options *options, int64_t revision,
                          const struct job *round, size_t index, struct measurement *own,
                          struct error *error)
{
    hint_at_set_up(round->problem->plan->spec, own);
    json_auto_t *files = hash_files(round->problem->task, index, own);
    struct yardstick_row common = {round->problem->plan->spec->yardsticks[index].name,
                                   (int)index,
                                   key_of(options, index),
                                   files,
                                   own->status,
                                   own->message,
                                   .time_ms = NAN,
                                   .rival_ms = NAN,
                                   .low = NAN,
                                   .high = NAN};
    if (own->status != STATUS_OK)
        return store_add_yardsticks(options->store, revision, &common, 1, error);
    options->objective.score(own, options->objective.context);
    struct yardstick_row *rows = NULL;
    size_t count = 0;
    for (size_t k = 0; k < round->count; k++) {
        struct config *fitting = config_beside(round, index, k);
        if (round->measurements[k].status == STATUS_OK && config_equal(fitting, own->config))
            ARRAY_PUSH(rows, count, set_beside(common, own, &round->measurements[k]));
        config_release(fitting);
    }
    bool ok = store_add_yardsticks(options->store, revision, rows, count, error);
    free(rows);
    return ok;
}

bool yardsticks_take(const struct engine_options *options, int64_t revision, struct job *round,
                     bool is_last, unsigned *set, struct error *error)
{
    struct arena arena = {0};
    bool ok = true;
    for (size_t k = 0; k < round->yardstick_count; k++) {
        struct job_yardstick yardstick = round->yardsticks[k];
        struct measurement *row = &round->measurements[round->count + k];
        const char *reason = yardstick.outcome ? row->message : find_absent(&arena, row);
        bool is_settled = is_last || yardstick.outcome != YARDSTICK_PUT_OFF;
        if (reason && is_settled)
            note_passed_over(options, yardstick.index, reason);
        else if (!reason)
            ok = ok && store_outcome(options, revision, round, yardstick.index, row, error);
        if (row->status != STATUS_OK && is_settled)
            *set &= ~(1u << yardstick.index);
        measurement_release(row);
    }
    round->yardstick_count = 0;
    arena_release(&arena);
    return ok;
}
