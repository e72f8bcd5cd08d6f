#include "measure/plan/source.h"

#include <stdlib.h>
#include <string.h>

#include "base/characters.h"
#include "base/encoding.h"
#include "base/file.h"

extern const char embedded_ktune_kernel_h[];

static const char KERNEL_HEADER[] = "ktune_kernel.h";

enum { FILE_LIMIT = 4096 };

/* Where a file of the source came from. */
struct origin {
    const char *path;
    const char *label; /* from the spec's folder; it names the file in logs, and identifies it */
    const char *text;
};

struct reader {
    struct arena *arena;
    struct snapshot *snapshot;
    const struct source_request *request;
    struct source *source;
    struct origin *headers; /* header k becomes file k + 1 */
    size_t header_count;
    struct strbuf version; /* GLSL's #version line */
};

/* The path from the spec's folder, without "." and needless ".." parts. */
static const char *label_for(struct reader *reader, const char *path)
{
    const char *folder = reader->request->spec_folder;
    size_t length = strlen(folder);
    if (strncmp(path, folder, length) == 0 && path[length] == '/')
        path += length + 1;
    char *label = arena_alloc(reader->arena, strlen(path) + 2, 1), *end = label;
    if (*path == '/')
        *end++ = '/';
    for (size_t depth = 0; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        bool up = length == 2 && strncmp(path, "..", 2) == 0;
        if (up && depth > 0) {
            for (end--; end > label && end[-1] != '/';)
                end--;
            depth--;
        } else if (length != 1 || *path != '.') {
            end = mempcpy(end, path, length);
            *end++ = '/';
            depth += !up;
        }
    }
    end[end > label ? -1 : 0] = '\0';
    return label;
}

static bool open_origin(struct reader *reader, const char *path, struct origin *origin,
                        struct error *error)
{
    const struct snapshot_file *file = snapshot_read(reader->snapshot, path, error);
    if (!file)
        return false;
    if (strlen(file->text) != file->size)
        return error_set(error, ERROR_INPUT, "%s holds a NUL byte; save it as UTF-8 text", path);
    *origin = (struct origin){file->path, label_for(reader, path), file->text};
    return true;
}

/* NULL if the header is none of the user's. */
static const char *find_header(struct reader *reader, const struct origin *includer,
                               const char *name, bool quoted)
{
    const struct spec_texts *include = &reader->request->include;
    char *beside = path_folder(includer->path);
    const char *found = NULL;
    for (size_t k = quoted ? 0 : 1; !found && k <= include->count; k++) {
        char *path = path_join(k ? include->items[k - 1] : beside, name);
        found = snapshot_has(reader->snapshot, path) ? arena_strdup(reader->arena, path) : NULL;
        free(path);
    }
    free(beside);
    return found;
}

static void add_line_mark(struct strbuf *out, const struct origin *origin, unsigned line)
{
    strbuf_printf(out, "#line %u \"", line);
    for (const char *at = origin->label; *at; at++)
        strbuf_add(out, *at == '"' || *at == '\\' || is_control(*at) ? "_" : at, 1);
    strbuf_puts(out, "\"\n");
}

/*
 * The lines that are rewritten decide the revision keys that databases hold, and those were made
 * without digit separators. A ' that is mistaken for a quote only makes a comment count as code.
 */
static const char *take_line(const char *at, struct strbuf *code)
{
    return c_read_line(at, false, code);
}

/* `code` starts with a word, which may be `local_size_x_id = 0` or its kin. */
static void note_block_id(struct source *source, const char *code, size_t length)
{
    static const char *const QUALIFIERS[] = {"local_size_x_id", "local_size_y_id",
                                             "local_size_z_id"};
    for (size_t axis = 0; axis < COUNT_OF(QUALIFIERS); axis++) {
        if (length != strlen(QUALIFIERS[axis]) || strncmp(code, QUALIFIERS[axis], length) != 0)
            continue;
        const char *digits = code + length + strspn(code + length, " \t=");
        char *end;
        uint32_t id = (uint32_t)strtoul(digits, &end, 0);
        bool agrees =
            source->block_ids[axis].state == BLOCK_ID_NONE ||
            (source->block_ids[axis].state == BLOCK_ID_KNOWN && source->block_ids[axis].id == id);
        bool is_plain = end > digits && strchr(",)", end[strspn(end, "uU \t")]);
        source->block_ids[axis].state = agrees && is_plain ? BLOCK_ID_KNOWN : BLOCK_ID_UNCLEAR;
        source->block_ids[axis].id = id;
    }
}

static void note_words(struct source *source, const char *code)
{
    source->pastes |= strstr(code, "##") != NULL;
    while (*code) {
        size_t length = identifier_length(code);
        if (length)
            table_put(&source->words, hash_of(code, length), 0);
        note_block_id(source, code, length);
        code += length ? length : 1;
    }
}

/* What follows `word`, if the text starts with it. */
static const char *after_word(const char *text, const char *word)
{
    if (!text)
        return NULL;
    text += strspn(text, " \t");
    size_t length = identifier_length(text);
    if (length != strlen(word) || strncmp(text, word, length) != 0)
        return NULL;
    return text + length + strspn(text + length, " \t");
}

/* The name between quotes or angle brackets; NULL if a macro gives it. */
static const char *header_name(struct arena *arena, const char *operand)
{
    const char *end = *operand == '"' || *operand == '<'
                          ? strchr(operand + 1, *operand == '"' ? '"' : '>')
                          : NULL;
    return end ? arena_strndup(arena, operand + 1, (size_t)(end - operand - 1)) : NULL;
}

/* The header of a line that includes one, in any of the ways that compilers know; or NULL. */
static const char *included_by(struct arena *arena, const char *line)
{
    static const char *const MARKS[] = {"#", "%:", "?\?="};
    static const char *const DIRECTIVES[] = {"include", "include_next", "import"};
    line += strspn(line, " \t");
    for (size_t mark = 0; mark < COUNT_OF(MARKS); mark++) {
        size_t length = strlen(MARKS[mark]);
        for (size_t k = 0; strncmp(line, MARKS[mark], length) == 0 && k < COUNT_OF(DIRECTIVES);
             k++) {
            const char *operand = after_word(line + length, DIRECTIVES[k]);
            if (operand)
                return header_name(arena, operand);
        }
    }
    return NULL;
}

struct spec_texts source_list_includes(struct arena *arena, const char *text)
{
    struct spec_texts names = {0};
    struct strbuf code = {0};
    while (*text) {
        text = take_line(text, &code);
        const char *name = included_by(arena, strbuf_text(&code));
        if (name)
            ARENA_PUSH(arena, names.items, names.count, name);
    }
    strbuf_release(&code);
    return names;
}

/* Writes what replaces an #include line, or nothing if the line should stay. */
static bool rewrite_include(struct reader *reader, const struct origin *origin, const char *operand,
                            struct strbuf *out, struct error *error)
{
    const char *name = header_name(reader->arena, operand);
    if (!name) {
        strbuf_puts(out, "#error ktune must know each header that a result depends on, and so "
                         "cannot follow a computed include. Choose between headers with #if.\n");
        return true;
    }
    struct origin header = {KERNEL_HEADER, KERNEL_HEADER, embedded_ktune_kernel_h};
    if (strcmp(name, KERNEL_HEADER) != 0) {
        const char *path = find_header(reader, origin, name, *operand == '"');
        if (!path || !open_origin(reader, path, &header, error))
            return !path;
    }
    size_t k = 0;
    while (k < reader->header_count && strcmp(reader->headers[k].label, header.label) != 0)
        k++;
    if (k == FILE_LIMIT)
        return error_set(error, ERROR_INPUT, "a source may include at most %d files", FILE_LIMIT);
    if (k == reader->header_count)
        ARENA_PUSH(reader->arena, reader->headers, reader->header_count, header);
    strbuf_printf(out, "#include \"ktune_%zu.h\"\n", k + 1);
    return true;
}

/* With plain line ends, and one at the end, so that the way of saving is no new revision. */
static char *plain_text(const struct origin *origin)
{
    char *lines = encoding_plain_lines(origin->text);
    char *text = xasprintf("%s%s", lines, *lines && lines[strlen(lines) - 1] == '\n' ? "" : "\n");
    free(lines);
    return text;
}

static bool rewrite(struct reader *reader, struct origin origin, size_t file, struct strbuf *out,
                    struct error *error)
{
    char *text = plain_text(&origin);
    hash_add_text(&reader->source->texts, text);
    struct strbuf code = {0}, body = {0};
    bool ok = true, once = false, shifted = false;
    unsigned line = 1;
    add_line_mark(&body, &origin, line);
    for (const char *at = text, *next; ok && *at; at = next) {
        next = take_line(at, &code);
        const char *start = strbuf_text(&code) + strspn(strbuf_text(&code), " \t");
        const char *directive = *start == '#' ? start + 1 : NULL;
        const char *operand = after_word(directive, "include");
        size_t before = body.length;
        if (operand) {
            ok = rewrite_include(reader, &origin, operand, &body, error);
        } else if (after_word(after_word(directive, "pragma"), "once")) {
            once = true;
            strbuf_putc(&body, '\n');
        } else if (reader->request->is_glsl && after_word(directive, "version")) {
            if (!reader->version.length)
                strbuf_printf(&reader->version, "%s\n", start);
            strbuf_putc(&body, '\n');
        }
        bool replaced = body.length > before;
        if (!replaced) {
            strbuf_add(&body, at, (size_t)(next - at));
            note_words(reader->source, start);
            struct spec_texts *left = &reader->source->left_to_compiler;
            const char *name = included_by(reader->arena, start);
            if (name)
                ARENA_PUSH(reader->arena, left->items, left->count, name);
        }
        for (; at < next; at++)
            line += *at == '\n';
        /* A #line in a branch that is skipped does nothing, so each later branch needs its own. */
        shifted |= replaced;
        if (replaced ||
            (shifted && (after_word(directive, "else") || after_word(directive, "elif") ||
                         after_word(directive, "endif"))))
            add_line_mark(&body, &origin, line);
    }
    if (once && file)
        strbuf_printf(out, "#ifndef KTUNE_ONCE_%zu\n#define KTUNE_ONCE_%zu\n", file, file);
    strbuf_printf(out, "%s\n%s", body.data, once && file ? "#endif\n" : "");
    strbuf_release(&body);
    strbuf_release(&code);
    free(text);
    return ok;
}

static bool rewrite_main(struct reader *reader, struct strbuf *text, struct error *error)
{
    const struct spec_source *written = reader->request->written;
    /* The lines of `code` count from 1, so that moving it within the spec makes no new revision. */
    char *path = path_join(reader->request->spec_folder, "code");
    struct origin origin = {path, "code", written->code};
    bool ok = true;
    for (size_t k = 0; ok && k < (written->code ? 1 : written->file_count); k++) {
        ok = (written->code || open_origin(reader, written->files[k].path, &origin, error)) &&
             rewrite(reader, origin, 0, text, error);
        if (!ok)
            place_locate(written->code ? written->code_place : written->files[k].place, error);
    }
    free(path);
    return ok;
}

bool source_read(struct arena *arena, struct snapshot *snapshot,
                 const struct source_request *request, struct source *source, struct error *error)
{
    *source = (struct source){0};
    struct reader reader = {arena, snapshot, request, source, NULL, 0, {0}};
    struct strbuf text = {0};
    bool ok = true;
    for (size_t file = 0; ok && file <= reader.header_count; file++) {
        strbuf_set_length(&text, 0);
        ok = file ? rewrite(&reader, reader.headers[file - 1], file, &text, error)
                  : rewrite_main(&reader, &text, error);
        struct program_file rewritten = {
            arena_printf(arena, "ktune_%zu.h", file),
            arena_printf(arena, "%s%s", file ? "" : strbuf_text(&reader.version),
                         strbuf_text(&text)),
        };
        ARENA_PUSH(arena, source->files, source->file_count, rewritten);
        hash_add_text(&source->digest, rewritten.text);
    }
    strbuf_release(&text);
    strbuf_release(&reader.version);
    return ok;
}

void source_release(struct source *source)
{
    table_release(&source->words);
}

bool source_may_mention(const struct source *source, const char *name)
{
    /* A compiler's built-in headers look at reserved names and at NDEBUG. */
    if (source->left_to_compiler.count || name[0] == '_' || strcmp(name, "NDEBUG") == 0)
        return true;
    size_t length = strlen(name);
    for (size_t start = source->pastes ? 1 : length; start <= length; start++)
        if (table_get(&source->words, hash_of(name, start), NULL))
            return true;
    return false;
}
