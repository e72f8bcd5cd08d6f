/* A source as the files of a program. They are the user's, but for a few lines. */
#include <stdlib.h>
#include <string.h>

#include "measure/plan/source.h"

/*
 * The same for each path that leads to one file: what it and all its headers hold. Some of those
 * may be in the source twice themselves, so each step from one text to another counts once.
 */
static struct hash identity(const struct source *source, const struct source_file *first)
{
    struct hash sum = first->hash;
    struct table steps = {0};
    const struct source_file **waiting = NULL;
    size_t count = 0;
    ARRAY_PUSH(waiting, count, first);
    for (size_t next = 0; next < count; next++) {
        const struct source_file *file = waiting[next];
        for (size_t k = 0; k < file->line_count; k++) {
            if (file->lines[k].kind != LINE_INCLUDE)
                continue;
            const struct source_file *header = &source->files[file->lines[k].file];
            struct hash step = file->hash;
            hash_add_number(&step, k);
            hash_add_hash(&step, header->hash);
            if (table_add(&steps, step, 0))
                hash_add_unordered(&sum, step);
            if (table_add(&steps, hash_of_text(header->name), 0))
                ARRAY_PUSH(waiting, count, header);
        }
    }
    table_release(&steps);
    free(waiting);
    return sum;
}

static void put_guard(struct strbuf *out, const char *directive, const struct source *source,
                      const struct source_file *file)
{
    char name[HASH_HEX_SIZE];
    hash_to_hex(identity(source, file), name);
    strbuf_printf(out, "#%s KTUNE_ONCE_%s", directive, name);
}

/*
 * An absolute name would lead out of the tree. glslang has no folders to search and no #pragma
 * once, and wants #version in the main text.
 */
static bool must_replace(const struct source *source, const struct source_file *file,
                         const struct source_line *line)
{
    const char *text = file->text + line->start;
    size_t length = line->end - line->start;
    return source->is_shader || (line->kind == LINE_INCLUDE &&
                                 (memmem(text, length, "\"/", 2) || memmem(text, length, "</", 2)));
}

void source_put_part(struct strbuf *out, const struct source *source,
                     const struct source_file *file, size_t start, size_t end)
{
    for (const struct source_line *line = file->lines; line < file->lines + file->line_count;
         line++) {
        if (line->start < start || line->end > end || !must_replace(source, file, line))
            continue;
        strbuf_add(out, file->text + start, line->start - start);
        if (line->kind == LINE_ONCE)
            put_guard(out, "define", source, file);
        if (line->kind == LINE_INCLUDE)
            strbuf_printf(out, "#include \"%s\"", source->files[line->file].name);
        for (start = line->start; start < line->end; start++)
            strbuf_add(out, "\n", file->text[start] == '\n');
    }
    strbuf_add(out, file->text + start, end - start);
}

/* `firsts` has the first file of each text, and of each identity once a text comes again. */
static size_t find_original(const struct source *source, size_t index, struct table *firsts)
{
    const struct source_file *file = &source->files[index];
    size_t first = index;
    if (!file->is_once || table_add(firsts, file->hash, index))
        return index;
    table_get(firsts, file->hash, &first);
    table_add(firsts, identity(source, &source->files[first]), first);
    struct hash own = identity(source, file);
    table_add(firsts, own, index);
    table_get(firsts, own, &first);
    return first;
}

/* A copy includes its original, so that #pragma once sees one file. */
static const char *tree_text(struct arena *arena, const struct source *source, size_t index,
                             struct table *firsts)
{
    const struct source_file *file = &source->files[index];
    size_t original = find_original(source, index, firsts);
    if (original != index)
        return arena_printf(arena, "#include \"%s\"\n", source->files[original].name);
    struct strbuf text = {0};
    bool needs_guard = file->is_once && source->is_shader;
    if (needs_guard) {
        put_guard(&text, "ifndef", source, file);
        strbuf_puts(&text, "\n#line 1\n");
    }
    source_put_part(&text, source, file, 0, strlen(file->text));
    strbuf_puts(&text, needs_guard ? "\n#endif\n" : "");
    return arena_take_text(arena, &text);
}

void source_make_tree(struct arena *arena, struct source *source, struct spec_texts passed)
{
    struct strbuf main_text = {0};
    strbuf_puts(&main_text, source->version);
    for (size_t k = 0; k < source->listed_count; k++)
        strbuf_printf(&main_text, "#include \"%s\"\n", source->files[k].name);

    struct program_file *files = NULL, file = {"ktune.main", arena_take_text(arena, &main_text)};
    size_t *count = &source->tree.file_count;
    struct table names = {0}, firsts = {0};
    ARENA_PUSH(arena, files, *count, file);
    for (size_t k = 0; k < source->file_count; k++) {
        file.name = source->files[k].name;
        if (!table_add(&names, hash_of_text(file.name), 0))
            continue;
        file.text = tree_text(arena, source, k, &firsts);
        ARENA_PUSH(arena, files, *count, file);
    }
    for (size_t k = 0; k < passed.count; k++) {
        file = (struct program_file){
            program_path(arena, arena_printf(arena, "%sktune.passed", passed.items[k])), "\n"};
        if (file.name && table_add(&names, hash_of_text(file.name), 0))
            ARENA_PUSH(arena, files, *count, file);
    }
    source->tree.files = files;
    table_release(&firsts);
    table_release(&names);
}
