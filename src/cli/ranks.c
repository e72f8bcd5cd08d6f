#include "cli/ranks.h"

#include "tune/mpi/agent.h"

static int follow(struct console *console, struct post *post)
{
    int code;
    if (agent_serve(post, console->stop, &code))
        return code;
    struct error error;
    error_format(&error, ERROR_MACHINE, "rank %zu has lost touch with rank 0", post->rank);
    return console_fail(console, &error);
}

int ranks_run(const struct options *options, struct console *console,
              int (*lead)(const struct options *options, struct console *console,
                          struct post *post))
{
    /* mpirun gives each rank a terminal, wherever its own output goes. */
    console->output.color = false;
    struct post post;
    struct error error;
    int code;
    if (!post_open(&post, console->stop, &error)) {
        code = console_fail(console, &error);
    } else if (post.rank) {
        code = follow(console, &post);
    } else {
        /* A launcher kills the job when any rank fails, so the results must be out before that. */
        code = console_close(console, lead(options, console, &post));
        agent_dismiss_all(&post, code);
    }
    console->output_path = NULL;
    console->write_failure = 0;
    post_close(&post, console->stop);
    return code;
}
