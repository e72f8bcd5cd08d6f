/* `ktune explain`: measures what the database lacks, if it can, and then prints from the database.
 */
#include <string.h>

#include "cli/query.h"
#include "measure/plan/score.h"
#include "output/explain/explanation.h"
#include "output/origin.h"
#include "store/read_only.h"
#include "tune/limits/complete.h"

/* What to measure on one device. It outlives the results that it was found from. */
struct need {
    const char *spec_path, *name, *driver;
    struct device_info device;
    int64_t revision;
    struct config *problem;
    struct config_list configs; /* to be counted */
};

struct needs {
    struct need *items;
    size_t count;
    const char *unmeasured; /* as explain_unmeasured() gives it */
};

/* Counting takes many runs, so only the screen for a single result asks for it. */
static bool add_need(struct needs *needs, struct arena *arena, const struct result *result,
                     bool counts, struct error *error)
{
    if (!result->device || !result->problem || result->outdated)
        return true;
    struct explanation explanation;
    struct config_list configs = {0};
    json_auto_t *origin = NULL;
    bool ok = explanation_read_limit(&explanation, result, error) &&
              (origin = result_origin(result, error));
    for (enum role role = 0; ok && counts && role < ROLE_COUNT; role++)
        if (explanation_lacks_counters(&explanation, role))
            config_list_add(&configs, explanation.compared[role].row->config);
    if (ok && (configs.count || !explanation.compared[ROLE_WINNER].share.limits.is_known)) {
        const char *driver = json_string_value(json_object_get(origin, "driver"));
        struct need need = {arena_strdup(arena, result->standing->version->path),
                            arena_strdup(arena, result->heading.name),
                            arena_strdup(arena, driver ? driver : ""),
                            *result->device,
                            result->revision,
                            problem_to_config(result->problem),
                            configs};
        ARENA_PUSH(arena, needs->items, needs->count, need);
    }
    explanation_release(&explanation);
    return ok;
}

static bool find_needs(struct needs *needs, struct console *console, struct error *error)
{
    struct results results;
    bool ok = query_open(&results, console->options->device, console, error) &&
              results_read(&results, SCOPE_LISTED_WINNERS, error);
    for (size_t k = 0; ok && k < results.count;
         k += results_of_first_device(results.items + k, results.count - k))
        ok = add_need(needs, &console->output.arena, &results.items[k], results.count == 1, error);
    if (ok && !results.count)
        needs->unmeasured = explain_unmeasured(&console->output.arena, &results);
    results_close(&results);
    return ok;
}

/* Opens the device that the results are from. Close the tuning even if this fails. */
static bool open_device(struct tuning *tuning, struct task *task, const struct need *need,
                        struct observer *silent, struct console *console, struct error *error)
{
    const struct device_info *stored = &need->device;
    struct tuning_options how = {.choice = {backend_name(stored->backend), stored->name},
                                 .command = console->options->command_line};
    if (!tuning_open(tuning, task, &how, silent, error))
        return false;
    /* Tuning has given the notes on the spec already. Those on what is measured now are new. */
    tuning->observer = &console->observer;
    const struct device_info *here = &tuning->device;
    if (strcmp(here->name, stored->name) != 0 ||
        strcmp(device_info_shape(here).text, device_info_shape(stored).text) != 0)
        return error_set(error, ERROR_MACHINE, "the device here is another, of a similar name");
    return strcmp(here->driver, need->driver) == 0 ||
           error_set(error, ERROR_MACHINE, "the driver has changed; run `ktune tune` first");
}

/* Counters of another program would not explain the stored times. */
static bool check_revision(struct tuning *tuning, const struct task_problem *problem,
                           const struct need *need, struct store *store, struct error *error)
{
    struct store_revision revision;
    if (!tuning_describe(tuning, problem->index, &revision, error) || *tuning->observer->stop)
        return false;
    struct arena arena = {0};
    int64_t found = 0;
    revision.name = need->name;
    revision_describe(&arena, problem->problem, &revision);
    bool ok = store_find_revision(store, &revision, &found, error) &&
              (found == need->revision ||
               error_set(error, ERROR_MACHINE,
                         "the compiler or a reference has changed; run `ktune tune` first"));
    revision_release(&revision);
    arena_release(&arena);
    return ok;
}

static bool measure_on_device(struct tuning *tuning, const struct need *need,
                              struct console *console, struct error *error)
{
    const struct task_problem *problem = task_add_problem(tuning->task, need->problem, error);
    struct store *store =
        problem ? console_open_store(console, console->options->db, STORE_WRITE, error) : NULL;
    bool ok = store &&
              limits_complete(tuning, store, problem->index, need->revision, NULL, 0, error) &&
              (!need->configs.count ||
               (check_revision(tuning, problem, need, store, error) &&
                limits_complete(tuning, store, problem->index, need->revision, need->configs.items,
                                need->configs.count, error)));
    store_close(store);
    return ok;
}

/* Whatever fails here, the database still has something to say. */
static void measure(const struct need *need, struct console *console)
{
    const struct options *options = console->options;
    struct task task = {0};
    struct error error;
    bool ok = (store_allowed_mode(options->db) == STORE_WRITE ||
               error_set(&error, ERROR_MACHINE, "%s is read-only", options->db)) &&
              task_load(&task, need->spec_path, &options->overrides, &error);
    if (ok) {
        struct tuning tuning;
        struct observer silent = observer_silent(console->stop);
        ok = open_device(&tuning, &task, need, &silent, console, &error) &&
             measure_on_device(&tuning, need, console, &error);
        tuning_close(&tuning);
    }
    task_release(&task);
    if (!ok && !*console->stop)
        console_say(console, "note: cannot measure on %s what the database lacks: %s",
                    need->device.name, error.message);
}

int command_explain(const struct options *options, struct console *console)
{
    struct needs needs = {0};
    struct error error;
    bool ok = find_needs(&needs, console, &error);
    if (needs.count) {
        store_close(console->store); /* it may be a copy, which would not show what is added */
        console->store = NULL;
    }
    for (struct need *need = needs.items; need < needs.items + needs.count; need++) {
        if (ok && !*console->stop)
            measure(need, console);
        config_release(need->problem);
        config_list_release(&need->configs);
    }
    if (!ok)
        return console_fail(console, &error);
    print_results *print = options->json ? explain_print_json : explain_print_text;
    if (!needs.unmeasured)
        return *console->stop ? EXIT_DONE : query_list_winners(print, console);
    print(NULL, 0, &console->output, &error);
    console_say(console, "%s", needs.unmeasured);
    return EXIT_NONE_PASSED;
}
