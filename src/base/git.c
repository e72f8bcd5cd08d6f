#include "base/git.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/child.h"

enum { PATIENCE_MS = 5000, ENOUGH_OUTPUT = 1 << 16 };

static const char *const COMMAND[] = {
    "git",
    "--no-optional-locks",
    "--literal-pathspecs",
    "-c",
    "core.fsmonitor=",
    "status",
    "--porcelain=v2",
    "--branch",
    "--no-ahead-behind",
    "--untracked-files=all",
    "--ignored",
    "--ignore-submodules=untracked",
    "--",
};

/* These go, since within a hook they name the hook's repository, which may be another. */
static const char *const ENVIRONMENT[] = {
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ICASE_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    NULL,
};

/* Whether the first `length` bytes of an absolute path name the top of a work tree. */
static bool is_top(struct arena *arena, const char *path, size_t length)
{
    return access(arena_printf(arena, "%.*s/.git", (int)length, path), F_OK) == 0;
}

/* Absolute and without links; NULL if there is no such file. */
static char *resolve(struct arena *arena, const char *path)
{
    char *real = realpath(path, NULL), *copy = real ? arena_strdup(arena, real) : NULL;
    free(real);
    return copy;
}

/* With a slash at its end; NULL if the file lies in no work tree. */
static const char *find_top(struct arena *arena, const char *file)
{
    const char *path = resolve(arena, file);
    for (size_t at = path ? strlen(path) : 0; at--;)
        if (path[at] == '/' && is_top(arena, path, at))
            return arena_strndup(arena, path, at + 1);
    return NULL;
}

/* From the top; NULL if it lies elsewhere. Git knows a submodule, but not the files in it. */
static const char *name_for_git(struct arena *arena, const char *top, const char *file)
{
    char *path = resolve(arena, file);
    if (!path || strncmp(path, top, strlen(top)) != 0)
        return NULL;
    for (size_t at = strlen(top); path[at]; at++)
        if (path[at] == '/' && is_top(arena, path, at))
            return arena_strndup(arena, path + strlen(top), at - strlen(top));
    return path + strlen(top);
}

/* It stays empty if git fails or hangs, as git prints nothing until it knows all. */
static void read_status(const char *const *words, const char *top, struct strbuf *status)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    struct child_options options = {words, top, .own_group = true,
                                    .descriptors = {-1, ends[1], -1, -1, -1}, ENVIRONMENT};
    struct error ignored;
    pid_t pid = 0;
    bool has_started = child_start(&options, &pid, &ignored);
    close(ends[1]);
    ssize_t got = has_started;
    while (got && status->length < ENOUGH_OUTPUT) {
        char bytes[4096];
        int ready = poll(&(struct pollfd){ends[0], .events = POLLIN}, 1, PATIENCE_MS);
        got = ready > 0 ? read(ends[0], bytes, sizeof bytes) : -1;
        if (got > 0)
            strbuf_add(status, bytes, (size_t)got);
        else if (got < 0 && (!ready || errno != EINTR))
            break;
    }
    close(ends[0]);
    if (got)
        child_signal(pid, SIGNAL_GROUP, SIGKILL);
    if (has_started)
        child_wait(pid);
}

/* Headers start with '#', and any other line is about a file that differs. */
static struct git_state parse_status(const char *line)
{
    struct git_state state = {0};
    while (*line == '#') {
        sscanf(line, "# branch.oid %64[0-9a-f]", state.commit);
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    state.is_dirty = *state.commit && *line;
    return state;
}

struct git_state git_inspect(const char *file, const char *const *paths, size_t count)
{
    struct arena arena = {0};
    struct strbuf status = {0};
    const char *top = find_top(&arena, file);
    const char **words = arena_alloc(&arena, COUNT_OF(COMMAND) + count + 1, sizeof *words);
    memcpy(words, COMMAND, sizeof COMMAND);
    size_t used = COUNT_OF(COMMAND);
    for (size_t k = 0; top && k < count; k++)
        if ((words[used] = name_for_git(&arena, top, paths[k])))
            used++;
    if (used > COUNT_OF(COMMAND))
        read_status(words, top, &status);
    struct git_state state = parse_status(strbuf_text(&status));
    strbuf_release(&status);
    arena_release(&arena);
    return state;
}
