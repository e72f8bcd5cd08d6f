#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TAIL_SIZE = 2000 };

static bool is_replaced(const char *variable, const char *const *changes)
{
    size_t name_length = strcspn(variable, "=");
    for (; changes && *changes; changes++)
        if (strcspn(*changes, "=") == name_length && strncmp(*changes, variable, name_length) == 0)
            return true;
    return false;
}

/* The caller frees the list, but not its texts. */
static const char **changed_environment(const char *const *changes)
{
    const char **variables = NULL;
    size_t count = 0;
    for (char **own = environ; own && *own; own++)
        if (!is_replaced(*own, changes))
            ARRAY_PUSH(variables, count, *own);
    for (; changes && *changes; changes++)
        if (strchr(*changes, '='))
            ARRAY_PUSH(variables, count, *changes);
    ARRAY_PUSH(variables, count, NULL);
    return variables;
}

bool child_start(const struct child_options *options, pid_t *pid, struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* Copied out of the way first, or placing one descriptor could overwrite another. */
    int copies[CHILD_DESCRIPTORS], cause = 0;
    for (int k = 0; k < CHILD_DESCRIPTORS; k++) {
        int given = options->descriptors[k];
        copies[k] = given < 0 ? -1 : fcntl(given, F_DUPFD_CLOEXEC, CHILD_DESCRIPTORS);
        if (copies[k] >= 0)
            posix_spawn_file_actions_adddup2(&actions, copies[k], k);
        else if (given < 0)
            posix_spawn_file_actions_addopen(&actions, k, "/dev/null", O_RDWR, 0);
        else
            cause = errno;
    }
    if (options->folder)
        posix_spawn_file_actions_addchdir_np(&actions, options->folder);

    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                     (options->own_group ? POSIX_SPAWN_SETPGROUP : 0)));
    const char **environment = changed_environment(options->environment);
    if (!cause)
        cause = posix_spawnp(pid, options->words[0], &actions, &attributes,
                             (char *const *)options->words, (char *const *)environment);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    for (int k = 0; k < CHILD_DESCRIPTORS; k++)
        if (copies[k] >= 0)
            close(copies[k]);
    if (cause)
        return error_set(error, ERROR_MACHINE, "cannot start %s: %s", options->words[0],
                         strerror(cause));
    return true;
}

bool child_signal(pid_t pid, enum signal_target target, int number)
{
    return pid >= 2 && kill(target == SIGNAL_GROUP ? -pid : pid, number) == 0;
}

bool child_has_ended(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

int child_wait(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

void child_describe_end(int status, struct strbuf *out)
{
    if (WIFSIGNALED(status))
        strbuf_printf(out, "was killed by signal %d (%s)", WTERMSIG(status),
                      strsignal(WTERMSIG(status)));
    else
        strbuf_printf(out, "exited with status %d", WEXITSTATUS(status));
}

void child_quote_output(const struct strbuf *tail, const char *heading, struct strbuf *out)
{
    size_t length = tail->length;
    while (length && tail->data[length - 1] == '\n')
        length--;
    if (length)
        strbuf_printf(out, "%s:\n%.*s", heading, (int)length, tail->data);
}

ssize_t child_read_output(int descriptor, struct strbuf *tail)
{
    char bytes[16384];
    ssize_t got = read(descriptor, bytes, sizeof bytes);
    if (got > 0)
        strbuf_add(tail, bytes, (size_t)got);
    if (tail->length > TAIL_SIZE) {
        memmove(tail->data, tail->data + tail->length - TAIL_SIZE, TAIL_SIZE);
        strbuf_set_length(tail, TAIL_SIZE);
    }
    return got;
}

bool child_run(const char *const *words, const char *folder, struct error *error)
{
    int output[2];
    if (pipe2(output, O_CLOEXEC) != 0)
        return error_set(error, ERROR_MACHINE, "cannot make a pipe: %s", strerror(errno));
    struct child_options options = {words, folder,
                                    .descriptors = {-1, output[1], output[1], -1, -1}};
    pid_t pid = 0;
    bool ok = child_start(&options, &pid, error);
    close(output[1]);
    struct strbuf tail = {0}, end = {0};
    for (ssize_t got = ok; got > 0 || (got < 0 && errno == EINTR);)
        got = child_read_output(output[0], &tail);
    close(output[0]);
    int status = ok ? child_wait(pid) : 0;
    if (status != 0) {
        child_describe_end(status, &end);
        child_quote_output(&tail, "", &end);
        ok = error_set(error, ERROR_INPUT, "%s %s", words[0], end.data);
    }
    if (!ok)
        error->kind = ERROR_INPUT;
    strbuf_release(&tail);
    strbuf_release(&end);
    return ok;
}
