#include "cli/batch.h"
#include "cli/progress.h"
#include "cli/ranks.h"
#include "tune/run.h"

struct tune_state {
    struct progress_view view;
    struct store *store;
    const struct task *task; /* that is being tuned */
    int code;
};

static struct store *open_store(void *context, struct error *error)
{
    struct tune_state *state = context;
    if (!state->store)
        state->store =
            console_open_store(state->view.console, state->view.options->db, STORE_WRITE, error);
    return state->store;
}

static void fail(void *context, const struct error *error)
{
    struct tune_state *state = context;
    struct console *console = state->view.console;
    console->printer->failed_run(state->task->spec->name, error, &console->output);
    state->code = graver(state->code, console_fail(console, error));
}

static int tune_all(const struct options *options, struct console *console,
                    struct mpi_transport *ranks)
{
    struct batch batch;
    struct tune_state state = {0};
    progress_view_open(&state.view, options, console);
    struct device_choice choice = {options->backend, options->device};
    /* The first check of the specs is made on one device, where it needs any. */
    struct options for_checking = *options;
    for_checking.device = ranks || devices_are_several(choice) ? NULL : options->device;
    int code = batch_load(&batch, &for_checking, console);
    struct tune_run run = {batch.how, &state.view.observer, ranks, open_store, fail, &state};
    run.options.choice = choice;
    console->output.is_batch = batch.count > 1;
    for (size_t k = 0; code == EXIT_DONE && k < batch.count && !*console->stop; k++) {
        state.task = &batch.tasks[k];
        if (!run_tune(&run, &batch.tasks[k]))
            state.code = graver(state.code, EXIT_NONE_PASSED);
    }
    progress_view_close(&state.view);
    store_close(state.store);
    batch_release(&batch);
    return graver(code, state.code);
}

static int tune(const struct options *options, struct console *console)
{
    return options->mpi ? ranks_run(options, console, tune_all) : tune_all(options, console, NULL);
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
