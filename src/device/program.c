#include "device/program.h"

#include <stdlib.h>
#include <string.h>

/* Files that include each other twice over grow exponentially once their guards are ignored. */
enum { FLAT_LIMIT = 256 << 20, DEPTH_LIMIT = 200 };

struct flattening {
    const struct program *program;
    bool *open; /* for each file */
    unsigned depth;
    struct strbuf *text;
};

static bool find_included(const struct program *program, const char *line, size_t length,
                          size_t *index)
{
    static const char START[] = "#include \"";
    size_t start = strlen(START);
    if (length <= start || memcmp(line, START, start) != 0 || line[length - 1] != '"')
        return false;
    size_t name_length = length - start - 1;
    for (*index = 0; *index < program->file_count; ++*index) {
        const char *name = program->files[*index].name;
        if (strlen(name) == name_length && memcmp(name, line + start, name_length) == 0)
            return true;
    }
    return false;
}

static bool append_file(struct flattening *flat, size_t index, struct error *error)
{
    if (flat->depth == DEPTH_LIMIT)
        return error_set(error, ERROR_REFUSED, "#include nests more than %d deep", DEPTH_LIMIT);
    if (flat->text->length > FLAT_LIMIT)
        return error_set(error, ERROR_REFUSED, "the source and its headers exceed %d MiB",
                         FLAT_LIMIT >> 20);
    flat->open[index] = true;
    flat->depth++;
    for (const char *line = flat->program->files[index].text; *line;) {
        size_t length = strcspn(line, "\n");
        size_t included;
        if (!find_included(flat->program, line, length, &included)) {
            strbuf_add(flat->text, line, length);
            strbuf_putc(flat->text, '\n');
        } else if (flat->open[included]) {
            strbuf_putc(flat->text, '\n');
        } else if (!append_file(flat, included, error)) {
            return false;
        }
        line += length + (line[length] == '\n');
    }
    flat->depth--;
    flat->open[index] = false;
    return true;
}

bool program_flatten(const struct program *program, struct strbuf *text, struct error *error)
{
    struct flattening flat = {program, xcalloc(program->file_count, sizeof(bool)), 0, text};
    bool done = append_file(&flat, 0, error);
    free(flat.open);
    return done;
}
