#include "device/program.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

/* The spec's folder lies PROGRAM_MOST_PARENTS levels down, so that ".." stays within the tree. */
static const char RELATIVE[] = "ktune.near/", LEVEL[] = "_/", ABSOLUTE[] = "ktune.root/";

static bool skip(const char **text, const char *start)
{
    bool is_there = strncmp(*text, start, strlen(start)) == 0;
    *text += is_there ? strlen(start) : 0;
    return is_there;
}

void program_add_input(const struct program *program, const char *path)
{
    struct program_inputs *inputs = program->inputs;
    /* It then moves with the spec. */
    const char *rest = path;
    path = program->origin && skip(&rest, program->origin) && skip(&rest, "/") ? rest : path;
    for (size_t k = 0; inputs && k < inputs->count; k++)
        if (strcmp(inputs->paths[k], path) == 0)
            return;
    if (inputs)
        ARENA_PUSH(inputs->arena, inputs->paths, inputs->count, arena_strdup(inputs->arena, path));
}

const char *program_path(struct arena *arena, const char *label)
{
    if (*label == '/')
        return arena_printf(arena, "%s%s", ABSOLUTE, label + 1);
    int levels = PROGRAM_MOST_PARENTS;
    while (skip(&label, "../") || (strcmp(label, "..") == 0 && skip(&label, "..")))
        levels--;
    if (levels < 0)
        return NULL;
    struct strbuf path = {0};
    strbuf_puts(&path, RELATIVE);
    while (levels--)
        strbuf_puts(&path, LEVEL);
    strbuf_puts(&path, label);
    return arena_take_text(arena, &path);
}

/* Whatever stands before a path of the tree in the same word, such as "./", is part of it. */
static void drop_folder(struct strbuf *out, size_t least)
{
    size_t length = out->length;
    if (length > least && out->data[length - 1] == '/')
        while (length > least && !strchr(" \t\n\"'(<`=", out->data[length - 1]))
            length--;
    if (length < out->length)
        strbuf_set_length(out, length);
}

void program_put_labels(struct strbuf *out, const char *text)
{
    for (size_t start = out->length; *text;) {
        if (skip(&text, ABSOLUTE)) {
            drop_folder(out, start);
            strbuf_putc(out, '/');
        } else if (skip(&text, RELATIVE)) {
            drop_folder(out, start);
            for (int level = 0; level < PROGRAM_MOST_PARENTS; level++)
                strbuf_puts(out, skip(&text, LEVEL) ? "" : "../");
            strbuf_puts(out, skip(&text, PROGRAM_CODE_FILE) ? "code" : "");
        } else if (skip(&text, PROGRAM_OWN_FOLDER "/")) {
            drop_folder(out, start);
        } else {
            strbuf_putc(out, *text++);
        }
    }
}

const char *program_real_path(struct arena *arena, const struct program *program, const char *name)
{
    struct strbuf label = {0};
    program_put_labels(&label, name);
    char *path = path_join(program->origin, arena_take_text(arena, &label));
    const char *kept = arena_strdup(arena, path);
    free(path);
    return kept;
}

struct hash program_hash_tree(const struct program *program)
{
    struct hash sum = {0};
    for (size_t k = 1; k < program->file_count; k++) {
        hash_add_text(&sum, program->files[k].name);
        hash_add_text(&sum, program->files[k].text);
    }
    for (size_t k = 0; k < program->folder_count; k++)
        hash_add_text(&sum, program->folders[k]);
    return sum;
}

const struct program_macro *program_macros(struct arena *arena, const struct program *program,
                                           size_t *count)
{
    struct program_macro *macros = NULL;
    *count = 0;
    for (const char *at = program->defines ? program->defines : ""; *at; at += *at == '\n') {
        bool is_macro = skip(&at, "#define ");
        size_t name = strcspn(at, " \n"), line = strcspn(at, "\n"), value = name + (name < line);
        struct program_macro macro = {arena_strndup(arena, at, name),
                                      arena_strndup(arena, at + value, line - value)};
        if (is_macro)
            ARENA_PUSH(arena, macros, *count, macro);
        at += line;
    }
    return macros;
}
