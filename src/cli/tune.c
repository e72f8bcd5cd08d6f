#include "cli/batch.h"
#include "cli/progress.h"
#include "cli/ranks.h"
#include "tune/mpi/squadron.h"

static int fail(const struct task *task, struct progress_view *view, const struct error *error)
{
    view->console->printer->failed_run(task->spec->name, error, &view->console->output);
    return console_fail(view->console, error);
}

static int search(struct tuning *tuning, struct store **store, struct progress_view *view)
{
    struct error error;
    bool all_won = false;
    /* The database is opened late, so that a run that cannot start leaves no file behind. */
    if (!*store)
        *store = console_open_store(view->console, view->options->db, STORE_WRITE, &error);
    if (!*store || !tuning_search(tuning, *store, &all_won, &error))
        return fail(tuning->task, view, &error);
    return all_won ? EXIT_DONE : EXIT_NONE_PASSED;
}

static int tune_one(struct task *task, const struct tuning_options *how, struct store **store,
                    struct progress_view *view)
{
    struct tuning tuning;
    struct error error;
    int code = tuning_open(&tuning, task, how, &view->observer, &error)
                   ? search(&tuning, store, view)
                   : fail(task, view, &error);
    tuning_close(&tuning);
    return code;
}

static int tune_on_many(struct cluster *cluster, struct task *task,
                        const struct tuning_options *how, struct store **store,
                        struct progress_view *view)
{
    struct error error;
    if (!cluster_muster(cluster, task, how, &error))
        return fail(task, view, &error);
    int code = EXIT_DONE;
    for (size_t kind = 0; kind < cluster->roster.kind_count && !*view->console->stop; kind++) {
        struct squadron squadron;
        code = graver(code, squadron_open(&squadron, cluster, kind, task, how, &error)
                                ? search(&squadron.tuning, store, view)
                                : fail(task, view, &error));
        squadron_close(&squadron);
    }
    return code;
}

static int tune_all(const struct options *options, struct console *console, struct post *post)
{
    struct batch batch;
    struct progress_view view;
    struct cluster cluster;
    struct store *store = NULL;
    progress_view_open(&view, options, console);
    cluster_open(&cluster, post, &view.observer);
    struct device_choice choice = {options->backend, options->device};
    bool on_many = options->mpi || devices_are_several(choice);
    /* The first check of the specs is made on one device, where it needs any. */
    struct options for_checking = *options;
    for_checking.device = on_many ? NULL : options->device;
    int code = batch_load(&batch, &for_checking, console);
    batch.how.choice = choice;
    console->output.is_batch = batch.count > 1;
    if (code == EXIT_DONE) {
        for (struct task *task = batch.tasks; task < batch.tasks + batch.count && !*console->stop;
             task++)
            code = graver(code, on_many ? tune_on_many(&cluster, task, &batch.how, &store, &view)
                                        : tune_one(task, &batch.how, &store, &view));
    }
    cluster_close(&cluster);
    progress_view_close(&view);
    store_close(store);
    batch_release(&batch);
    return code;
}

static int tune(const struct options *options, struct console *console)
{
    return options->mpi ? ranks_run(options, console, tune_all)
                        : tune_all(options, console, &(struct post){.size = 1});
}

const struct command tune_command = {
    .name = "tune",
    .operands = "SPEC...",
    .summary = "search for the best configuration; the default command",
    .fewest = 1,
    .most = SIZE_MAX,
    .groups = GROUP_DB | GROUP_BACKEND | GROUP_DEVICE | GROUP_SET | GROUP_MEASURE | GROUP_SEARCH |
              GROUP_SHARD | GROUP_RANKS | GROUP_JSON,
    .run = tune,
};
