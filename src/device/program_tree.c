#include "device/program_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "device/compile_log.h"

/* Written last, so that a tree that a full disk has cut short is written again. */
static const char COMPLETE[] = "ktune.complete";

static bool write_tree(const struct program *program, struct error *error)
{
    bool ok = true;
    for (size_t k = 0; ok && k < program->folder_count; k++)
        ok = folder_make(program->folders[k], error);
    for (size_t k = 1; ok && k < program->file_count; k++) {
        const struct program_file *file = &program->files[k];
        char *folder = path_folder(file->name);
        ok = folder_make(folder, error) &&
             file_write(file->name, file->text, strlen(file->text), error);
        free(folder);
    }
    return ok && file_write(COMPLETE, "", 0, error);
}

const char *program_tree_home(void)
{
    static char path[PATH_MAX];
    return *path || getcwd(path, sizeof path) ? path : ".";
}

int program_tree_enter(const struct program *program, const char *scratch, struct error *error)
{
    program_tree_home();
    char name[HASH_HEX_SIZE];
    hash_to_hex(program_hash_tree(program), name);
    char *root = path_join(scratch, name);
    int home = open(".", O_PATH | O_CLOEXEC);
    bool ok = folder_make(root, error) &&
              ((home >= 0 && chdir(root) == 0) ||
               error_set(error, ERROR_MACHINE, "cannot enter %s: %s", root, strerror(errno))) &&
              (path_is_file(COMPLETE) || write_tree(program, error));
    free(root);
    if (!ok && home >= 0)
        program_tree_leave(home, error);
    return ok ? home : -1;
}

bool program_tree_leave(int home, struct error *error)
{
    bool ok = fchdir(home) == 0;
    close(home);
    return ok || error_set(error, ERROR_MACHINE, "cannot return to the current folder");
}

const char *program_tree_write(struct arena *arena, const struct program *program,
                               const char *scratch, struct error *error)
{
    char name[HASH_HEX_SIZE];
    hash_to_hex(program_hash_tree(program), name);
    int home = program_tree_enter(program, scratch, error);
    return home >= 0 && program_tree_leave(home, error)
               ? arena_printf(arena, "%s/%s", scratch, name)
               : NULL;
}

bool program_tree_compile(const struct backend *backend, struct compiler *compiler,
                          const struct program *program, const char *scratch, struct strbuf *binary,
                          struct strbuf *log, struct error *error)
{
    struct strbuf said = {0};
    int home = program_tree_enter(program, scratch, error);
    bool compiled = home >= 0 && backend->compile(compiler, program, binary, &said, error);
    if (home >= 0 && !compiled)
        log_add_cause(&said, program);
    compiled &= home >= 0 && program_tree_leave(home, error);
    program_put_labels(log, compiled || said.length ? strbuf_text(&said) : error->message);
    strbuf_release(&said);
    return compiled;
}
