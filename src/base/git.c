#include "base/git.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/child.h"
#include "base/file.h"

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
    "GIT_ALLOW_PROTOCOL=", /* or a partial clone would fetch what it lacks */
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

/* False if git fails, hangs or prints more than `enough`. `input` is a descriptor, or -1. */
static bool run_git(const char *const *words, const char *top, int input, size_t enough,
                    struct strbuf *output)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    struct child_options options = {words, top, .own_group = true,
                                    .descriptors = {input, ends[1], -1, -1, -1}, ENVIRONMENT};
    struct error ignored;
    pid_t pid = 0;
    bool has_started = child_start(&options, &pid, &ignored);
    close(ends[1]);
    ssize_t got = has_started;
    while (got && output->length < enough) {
        char bytes[4096];
        int ready = poll(&(struct pollfd){ends[0], .events = POLLIN}, 1, PATIENCE_MS);
        got = ready > 0 ? read(ends[0], bytes, sizeof bytes) : -1;
        if (got > 0)
            strbuf_add(output, bytes, (size_t)got);
        else if (got < 0 && (!ready || errno != EINTR))
            break;
    }
    close(ends[0]);
    if (got)
        child_signal(pid, SIGNAL_GROUP, SIGKILL);
    return has_started && child_wait(pid) == 0 && !got;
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
    /* It stays empty if git fails or hangs, as git prints nothing until it knows all. */
    if (used > COUNT_OF(COMMAND))
        run_git(words, top, -1, ENOUGH_OUTPUT, &status);
    struct git_state state = parse_status(strbuf_text(&status));
    strbuf_release(&status);
    arena_release(&arena);
    return state;
}

/* As name_for_git(), but the file and its folders may exist only on another branch. */
static const char *name_in_any_branch(struct arena *arena, const char *top, const char *file)
{
    const char *rest = "";
    char *start = arena_strdup(arena, file), *real;
    while (!(real = resolve(arena, start)) && *start && strcmp(start, ".") != 0) {
        char *folder = path_folder(start);
        rest = arena_printf(arena, "/%s%s", path_last(start), rest);
        start = arena_strdup(arena, folder);
        free(folder);
    }
    const char *path = arena_printf(arena, "%s%s", real ? real : "", rest);
    return real && strncmp(path, top, strlen(top)) == 0 && !strchr(path, '\n') ? path + strlen(top)
                                                                               : NULL;
}

/* Runs `git cat-file`, with a line of the form BRANCH:PATH for each object. Releases `lines`. */
static bool ask_for_objects(const char *top, const char *option, struct strbuf *lines,
                            struct strbuf *answers)
{
    int input = memfd_create("objects", MFD_CLOEXEC);
    bool ok =
        input >= 0 && file_write_all(input, lines->data, lines->length) &&
        lseek(input, 0, SEEK_SET) == 0 &&
        run_git((const char *[]){"git", "cat-file", option, NULL}, top, input, SIZE_MAX, answers);
    if (input >= 0)
        close(input);
    strbuf_release(lines);
    return ok;
}

/* Passes the line that starts an answer, "ID TYPE SIZE" or "NAME missing". */
static bool read_heading(const char **at, bool *is_file, size_t *size)
{
    const char *line = *at, *end = line + strcspn(line, "\n");
    const char *type = line + strspn(line, "0123456789abcdef");
    bool exists = *type == ' ' && type < end;
    *is_file = exists && strncmp(type, " blob ", 6) == 0;
    *size = exists ? strtoull(type + 1 + strcspn(type + 1, " \n"), NULL, 10) : 0;
    *at = end + (*end == '\n');
    return exists;
}

/* HEAD, and the full name of each local branch; but none that has the file `excluding`. */
static bool list_branches(struct arena *arena, const char *top, const char *excluding,
                          const char ***names, size_t *count)
{
    struct strbuf listed = {0}, lines = {0}, answers = {0};
    bool ok =
        run_git((const char *[]){"git", "for-each-ref", "--format=%(refname)", "refs/heads", NULL},
                top, -1, SIZE_MAX, &listed);
    strbuf_puts(&listed, "HEAD");
    char *rest = arena_take_text(arena, &listed);
    for (const char *name; (name = strsep(&rest, "\n"));) {
        ARENA_PUSH(arena, *names, *count, name);
        if (excluding)
            strbuf_printf(&lines, "%s:%s\n", name, excluding);
    }
    ok &= !excluding || ask_for_objects(top, "--batch-check", &lines, &answers);
    const char *at = strbuf_text(&answers);
    size_t kept = 0, size;
    bool is_file;
    for (size_t k = 0; k < *count; k++)
        if (!read_heading(&at, &is_file, &size))
            (*names)[kept++] = (*names)[k];
    *count = kept;
    strbuf_release(&answers);
    return ok;
}

static bool read_branch(const char *top, const char *branch, const char *const *paths,
                        const char *const *names, size_t count, struct snapshot *files)
{
    struct strbuf lines = {0}, answers = {0};
    for (size_t k = 0; k < count; k++)
        if (names[k])
            strbuf_printf(&lines, "%s:%s\n", branch, names[k]);
    bool ok = ask_for_objects(top, "--batch", &lines, &answers), is_file;
    const char *at = strbuf_text(&answers), *end = at + answers.length;
    for (size_t k = 0, size; ok && k < count; k++)
        if (names[k] && read_heading(&at, &is_file, &size) && (ok = size < (size_t)(end - at))) {
            if (is_file)
                snapshot_add(files, paths[k], at, size);
            at += size + 1;
        }
    strbuf_release(&answers);
    return ok;
}

bool git_visit_branches(const char *const *paths, size_t count, const char *excluding,
                        void (*visit)(const char *branch, struct snapshot *files, void *context),
                        void *context)
{
    struct arena arena = {0};
    const char *top = find_top(&arena, *paths), **branches = NULL;
    const char **names = arena_alloc(&arena, count, sizeof *names);
    size_t branch_count = 0;
    for (size_t k = 0; top && k < count; k++)
        names[k] = name_in_any_branch(&arena, top, paths[k]);
    bool ok = !top || list_branches(&arena, top, name_in_any_branch(&arena, top, excluding),
                                    &branches, &branch_count);
    for (size_t k = 0; ok && k < branch_count; k++) {
        struct snapshot files = {0};
        const char *branch = branches[k];
        ok = read_branch(top, branch, paths, names, count, &files);
        if (ok && snapshot_find(&files, *paths))
            visit(strchr(branch, '/') ? branch + strlen("refs/heads/") : branch, &files, context);
        snapshot_release(&files);
    }
    arena_release(&arena);
    return ok;
}
