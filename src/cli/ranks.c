#include "cli/ranks.h"

#include "tune/mpi/agent.h"

static int follow(struct console *console, struct mpi_transport *transport)
{
    int code;
    if (agent_serve(transport, console->stop, &code))
        return code;
    struct error error;
    error_format(&error, ERROR_MACHINE, "rank %zu has lost touch with rank 0", transport->rank);
    return console_fail(console, &error);
}

int ranks_run(const struct options *options, struct console *console,
              int (*lead)(const struct options *options, struct console *console,
                          struct mpi_transport *transport))
{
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
        code = console_close(console, lead(options, console, &transport));
        agent_dismiss_all(&transport, code);
    }
    console->output_path = NULL;
    console->write_failure = 0;
    transport_close(&transport, console->stop);
    return code;
}
