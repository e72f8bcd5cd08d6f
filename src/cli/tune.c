#include "cli/batch.h"
#include "tune/mpi/agent.h"
#include "tune/run.h"

struct tune_state {
    struct console *console;
    const struct task *task; /* that is being tuned */
    int code;
};

static struct store *open_store(void *context, struct error *error)
{
    struct tune_state *state = context;
    return console_store(state->console, STORE_WRITE, error);
}

static void fail(void *context, const struct error *error)
{
    struct tune_state *state = context;
    struct console *console = state->console;
    console->printer->failed_run(state->task->spec->name, error, &console->output);
    state->code = graver(state->code, console_fail(console, error));
}

static int tune_all(const struct options *options, struct console *console,
                    struct mpi_transport *ranks)
{
    struct batch batch;
    struct tune_state state = {.console = console};
    struct device_choice choice = {options->backend, options->device};
    /* The first check of the specs is made on one device, where it needs any. */
    struct options for_checking = *options;
    for_checking.device = ranks || devices_are_several(choice) ? NULL : options->device;
    int code = batch_load(&batch, &for_checking, console);
    struct tune_run run = {batch.how, &console->observer, ranks, open_store, fail, &state};
    run.options.choice = choice;
    console->output.is_batch = batch.count > 1;
    for (size_t k = 0; code == EXIT_DONE && k < batch.count && !*console->stop; k++) {
        state.task = &batch.tasks[k];
        if (!run_tune(&run, &batch.tasks[k]))
            state.code = graver(state.code, EXIT_NONE_PASSED);
    }
    batch_release(&batch);
    return graver(code, state.code);
}

static int follow(struct console *console, struct mpi_transport *transport)
{
    int code;
    if (agent_serve(transport, console->stop, &code))
        return code;
    struct error error;
    error_format(&error, ERROR_MACHINE, "rank %zu has lost touch with rank 0", transport->rank);
    return console_fail(console, &error);
}

/* With --mpi, rank 0 tunes and the others serve it. All give its exit code. */
int command_tune(const struct options *options, struct console *console)
{
    if (!options->mpi)
        return tune_all(options, console, NULL);
    /* mpirun gives each rank a terminal, wherever its own output goes. */
    console->output.color = false;
    struct mpi_transport transport;
    struct error error;
    int code;
    if (!transport_open(&transport, console->stop, &error)) {
        code = console_fail(console, &error);
    } else if (transport.rank) {
        code = follow(console, &transport);
    } else {
        /* A launcher kills the job when any rank fails, so the results must be out before that. */
        code = console_close(console, tune_all(options, console, &transport));
        agent_dismiss_all(&transport, code);
    }
    console->output_path = NULL;
    console->write_failure = 0;
    transport_close(&transport, console->stop);
    return code;
}
