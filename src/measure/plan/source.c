#include "measure/plan/source.h"

#include <stdlib.h>
#include <string.h>

#include "base/characters.h"
#include "base/file.h"
#include "device/descriptor.h"
#include "measure/plan/source_text.h"

extern const char embedded_ktune_kernel_h[];

static const char KERNEL_HEADER[] = "ktune_kernel.h";

enum { FILE_LIMIT = 16384 };

/* A folder on the disk, and its label. */
struct folder {
    const char *path, *label;
};

struct reader {
    struct arena *arena;
    struct snapshot *snapshot;
    const struct source_request *request;
    struct source *source;
    struct folder *include;
    size_t include_count;
    struct table headers; /* from a label to the file's index */
    struct spec_texts passed;
    struct hash other_finds; /* of the headers that no plain #include leads to */
    bool computes_tests;     /* a macro gives the operand of __has_include */
};

/* The path of `name` from a folder's label, without "." and needless ".." parts. */
static const char *join_label(struct reader *reader, const char *folder, const char *name)
{
    const char *path =
        *name == '/' || !*folder ? name : arena_printf(reader->arena, "%s/%s", folder, name);
    char *label = arena_alloc(reader->arena, strlen(path) + 2, 1), *end = label;
    if (*path == '/')
        *end++ = '/';
    for (size_t depth = 0, length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        bool up = length == 2 && strncmp(path, "..", 2) == 0;
        if (up && depth > 0) {
            ARENA_PUSH(reader->arena, reader->passed.items, reader->passed.count,
                       arena_strndup(reader->arena, label, (size_t)(end - label)));
            for (end--; end > label && end[-1] != '/';)
                end--;
            depth--;
        } else if (up ? *label != '/' : length != 1 || *path != '.') {
            end = mempcpy(end, path, length);
            *end++ = '/';
            depth += !up;
        }
    }
    end[end > label + 1 ? -1 : 0] = '\0';
    return label;
}

/* Of a path that the spec gives. */
static const char *label_for(struct reader *reader, const char *path)
{
    const char *folder = reader->request->spec_folder;
    size_t length = strlen(folder);
    if (strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]))
        path += length + strspn(path + length, "/");
    return join_label(reader, "", path);
}

static bool place_in_tree(struct reader *reader, const char *label, const char **name,
                          struct error *error)
{
    return (*name = program_path(reader->arena, label)) ||
           error_set(error, ERROR_INPUT,
                     "%s lies more than %d folders above the spec; give an absolute path", label,
                     PROGRAM_MOST_PARENTS);
}

/* Host code may include a wrapped file to get the string, but not one in the source's language. */
static bool may_be_wrapped(const struct reader *reader, const char *header)
{
    enum backend_kind backend;
    const struct language *own = reader->request->written->language;
    const struct language *its = language_of_file(header, &backend);
    return own && its && strcmp(own->name, its->name) == 0;
}

static bool add_file(struct reader *reader, const char *path, const char *label, const char *text,
                     struct error *error)
{
    struct source *source = reader->source;
    if (source->file_count == FILE_LIMIT)
        return error_set(error, ERROR_INPUT, "a source may include at most %d files", FILE_LIMIT);
    if (!text) {
        const struct snapshot_file *read = snapshot_read(reader->snapshot, path, error);
        if (!read)
            return false;
        if (strlen(read->text) != read->size)
            return error_set(error, ERROR_INPUT, "%s holds a NUL byte; save it as UTF-8 text",
                             path);
        text = read->text;
    }
    struct source_file file = {
        arena_strdup(reader->arena, path), label, PROGRAM_OWN_FOLDER "/ktune_kernel.h",
        .text = source_plain_text(reader->arena, text,
                                  !source->listed_count || may_be_wrapped(reader, path))};
    if (text != embedded_ktune_kernel_h && !place_in_tree(reader, label, &file.name, error))
        return false;
    file.hash = hash_of_text(file.text);
    ARENA_PUSH(reader->arena, source->files, source->file_count, file);
    return true;
}

/* Each path is read, so that a sealed copy of the snapshot has it too. */
static bool add_header(struct reader *reader, const char *path, const char *label, const char *text,
                       size_t *index, struct error *error)
{
    table_add(&reader->headers, hash_of_text(label), reader->source->file_count);
    table_get(&reader->headers, hash_of_text(label), index);
    if (*index == reader->source->file_count)
        return add_file(reader, path, label, text, error);
    const char *first = reader->source->files[*index].path;
    if (text || strcmp(path, first) == 0)
        return true;
    const struct snapshot_file *file = snapshot_read(reader->snapshot, path, error);
    const struct snapshot_file *known = snapshot_find(reader->snapshot, first);
    return file && (!known || strcmp(file->text, known->text) == 0 ||
                    error_set(error, ERROR_INPUT,
                              "%s and %s differ, since '..' follows a link to a folder; give that "
                              "folder by its real path",
                              first, path));
}

static struct folder folder_of(struct reader *reader, const struct source_file *file)
{
    char *path = path_folder(file->path), *label = path_folder(file->label);
    struct folder folder = {arena_strdup(reader->arena, path), arena_strdup(reader->arena, label)};
    free(path);
    free(label);
    return folder;
}

/*
 * Adds the first file of the user's that `operand` names or, with `wants_all`, each one. Sets
 * `*index` to it, or to SPEC_NONE.
 */
static bool find_header(struct reader *reader, struct folder beside, const char *operand,
                        bool wants_all, size_t *index, struct error *error)
{
    const char *name = operand_header(reader->arena, operand);
    *index = SPEC_NONE;
    if (name && strcmp(name, KERNEL_HEADER) == 0)
        return add_header(reader, name, name, embedded_ktune_kernel_h, index, error);
    bool ok = true;
    for (size_t k = *operand == '"' ? 0 : 1;
         name && ok && (wants_all || *index == SPEC_NONE) && k <= reader->include_count; k++) {
        struct folder folder = k ? reader->include[k - 1] : beside;
        char *path = path_join(folder.path, name);
        if (snapshot_has(reader->snapshot, path))
            ok = add_header(reader, path, join_label(reader, folder.label, name), NULL, index,
                            error);
        free(path);
    }
    return ok;
}

/* For a name that the compiler may look for, without a plain #include. */
static bool find_other(struct reader *reader, struct folder beside, const char *operand,
                       struct error *error)
{
    size_t index;
    if (!find_header(reader, beside, operand, true, &index, error))
        return false;
    if (index != SPEC_NONE)
        hash_add_text(&reader->other_finds, reader->source->files[index].label);
    return true;
}

static bool follow_tests(struct reader *reader, struct folder beside, const char *directive,
                         struct error *error)
{
    for (const char *at = directive; at && (at = strstr(at, "__has_include"));) {
        at += word_length(at);
        at += strspn(at, " \t");
        if (*at != '(')
            continue;
        at += 1 + strspn(at + 1, " \t");
        reader->computes_tests |= is_word_start(*at);
        if (!find_other(reader, beside, at, error))
            return false;
    }
    return true;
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
    c_note_words(code, &source->words);
    for (const char *at = code; (at = strstr(at, "local_size_")); at++)
        if (at == code || !is_word_part(at[-1]))
            note_block_id(source, at, identifier_length(at));
}

/* Reads the headers that a line names. Sets `*is_special` if `*line` is to be kept. */
static bool read_line(struct reader *reader, struct folder beside, const char *code,
                      struct source_line *line, bool *is_special, struct error *error)
{
    struct source *source = reader->source;
    const char *directive = c_line_directive(code), *operand = line_include_operand(code);
    *is_special = true;
    if (c_after_word(c_after_word(directive, "pragma"), "once")) {
        line->kind = LINE_ONCE;
        return true;
    }
    if (source->is_shader && c_after_word(directive, "version")) {
        line->kind = LINE_VERSION;
        if (!*source->version)
            source->version = arena_printf(reader->arena, "%s\n", code + strspn(code, " \t"));
        return true;
    }
    *line = (struct source_line){LINE_INCLUDE, line->start, line->end, SPEC_NONE};
    if (operand && !(c_after_word(directive, "include")
                         ? find_header(reader, beside, operand, false, &line->file, error)
                         : find_other(reader, beside, operand, error)))
        return false;
    if ((*is_special = line->file != SPEC_NONE))
        return true;
    const char *name = operand ? operand_header(reader->arena, operand) : NULL;
    source->computes_headers |= operand && !name;
    if (name)
        ARENA_PUSH(reader->arena, source->left_to_compiler.items, source->left_to_compiler.count,
                   name);
    note_words(source, code);
    return follow_tests(reader, beside, directive, error);
}

static bool read_file(struct reader *reader, size_t index, struct error *error)
{
    struct source *source = reader->source;
    struct source_file file = source->files[index];
    struct folder beside = folder_of(reader, &file);
    struct strbuf code = {0}, body = {0};
    bool ok = true, is_special;
    unsigned number = 1;
    hash_add_text(&source->texts, file.text);
    source_put_line_mark(&body, file.label, number);
    for (const char *at = file.text, *next; ok && *at; at = next) {
        next = source_take_line(at, &code);
        struct source_line line = {.start = (size_t)(at - file.text),
                                   .end = (size_t)(next - file.text)};
        ok = read_line(reader, beside, strbuf_text(&code), &line, &is_special, error);
        if (!is_special)
            strbuf_add(&body, at, (size_t)(next - at));
        else if (line.kind == LINE_INCLUDE)
            strbuf_printf(&body, "#include \"ktune_%zu.h\"\n",
                          line.file - source->listed_count + 1);
        else
            strbuf_putc(&body, '\n');
        if (is_special)
            ARENA_PUSH(reader->arena, file.lines, file.line_count, line);
        file.is_once |= line.kind == LINE_ONCE;
        if (is_special && line.kind == LINE_INCLUDE && line.file == index && !file.is_once)
            hash_add_text(&reader->other_finds, file.label);
        for (; at < next; at++)
            number += *at == '\n';
        /* A #line in a branch that is skipped does nothing, so each later branch needs its own. */
        const char *directive = file.line_count ? c_line_directive(strbuf_text(&code)) : NULL;
        if (is_special || c_after_word(directive, "else") || c_after_word(directive, "elif") ||
            c_after_word(directive, "endif"))
            source_put_line_mark(&body, file.label, number);
    }
    size_t header = index - source->listed_count + 1;
    file.numbered =
        file.is_once && index >= source->listed_count
            ? arena_printf(reader->arena,
                           "#ifndef KTUNE_ONCE_%zu\n#define KTUNE_ONCE_%zu\n%s\n#endif\n", header,
                           header, body.data)
            : arena_printf(reader->arena, "%s\n", body.data);
    source->files[index] = file;
    strbuf_release(&body);
    strbuf_release(&code);
    return ok;
}

/* A test that finds nothing is silent, so each name that a macro may give it is tried here. */
static bool follow_macros(struct reader *reader, size_t index, struct error *error)
{
    const struct source_file file = reader->source->files[index];
    struct folder beside = folder_of(reader, &file);
    struct strbuf code = {0};
    bool ok = true;
    for (const char *at = file.text; ok && *at;) {
        at = source_take_line(at, &code);
        const char *rest = c_line_directive(strbuf_text(&code));
        for (; ok && rest && (rest = strpbrk(rest, "\"<")); rest++) {
            const char *name = operand_header(reader->arena, rest);
            ok = !name || !name_may_be_header(name) || find_other(reader, beside, rest, error);
        }
    }
    strbuf_release(&code);
    return ok;
}

static bool add_listed(struct reader *reader, struct error *error)
{
    const struct source_request *request = reader->request;
    const struct spec_source *written = request->written;
    for (size_t k = 0; k < request->first.count; k++) {
        const char *path = request->first.items[k];
        if (!add_file(reader, path, label_for(reader, path), NULL, error))
            return false;
    }
    for (size_t k = 0; k < written->file_count; k++) {
        const char *path = written->files[k].path;
        if (!add_file(reader, path, label_for(reader, path), NULL, error))
            return place_locate(written->files[k].place, error), false;
    }
    /* The lines of `code` count from 1, so that moving it within the spec makes no new revision. */
    char *path = path_join(request->spec_folder, "code");
    bool ok = !written->code || add_file(reader, path, "code", written->code, error);
    free(path);
    if (ok && written->code)
        reader->source->files[reader->source->file_count - 1].name =
            program_path(reader->arena, PROGRAM_CODE_FILE);
    reader->source->listed_count = reader->source->file_count;
    return ok;
}

static bool add_folders(struct reader *reader, struct error *error)
{
    struct program *tree = &reader->source->tree;
    const char **names = NULL;
    ARENA_PUSH(reader->arena, names, tree->folder_count, PROGRAM_OWN_FOLDER);
    for (size_t k = 0; k < reader->request->include.count; k++) {
        const char *path = reader->request->include.items[k], *name;
        struct folder folder = {path, label_for(reader, path)};
        if (!place_in_tree(reader, folder.label, &name, error))
            return false;
        ARENA_PUSH(reader->arena, reader->include, reader->include_count, folder);
        ARENA_PUSH(reader->arena, names, tree->folder_count, name);
        struct spec_texts *labels = &reader->source->include_labels;
        ARENA_PUSH(reader->arena, labels->items, labels->count, folder.label);
    }
    ARENA_PUSH(reader->arena, names, tree->folder_count, ".");
    tree->folders = names;
    char *origin = realpath(reader->request->spec_folder, NULL);
    tree->origin = origin ? arena_strdup(reader->arena, origin) : NULL;
    free(origin);
    return true;
}

static void make_digest(struct reader *reader)
{
    struct source *source = reader->source;
    struct strbuf listed = {0};
    strbuf_puts(&listed, source->version);
    for (size_t k = 0; k < source->listed_count; k++)
        strbuf_puts(&listed, source->files[k].numbered);
    hash_add_text(&source->digest, strbuf_text(&listed));
    strbuf_release(&listed);
    for (size_t k = source->listed_count; k < source->file_count; k++)
        hash_add_text(&source->digest, source->files[k].numbered);
    /* The folders decide which header a macro or a generator names. */
    for (size_t k = 0;
         (source->computes_headers || !source->file_count) && k < source->include_labels.count;
         k++) {
        hash_add_text(&source->digest, source->include_labels.items[k]);
        hash_add_text(&source->texts, source->include_labels.items[k]);
    }
    if (!hash_is_zero(reader->other_finds))
        hash_add_hash(&source->digest, reader->other_finds);
}

bool source_read(struct arena *arena, struct snapshot *snapshot,
                 const struct source_request *request, struct source *source, struct error *error)
{
    const struct spec_source *written = request->written;
    *source = (struct source){.version = "",
                              .is_shader = written->language && written->language->is_shader};
    struct reader reader = {arena, snapshot, request, .source = source};
    bool ok = add_folders(&reader, error) && add_listed(&reader, error);
    for (size_t k = 0, followed = 0; ok && k < source->file_count; k++) {
        ok = read_file(&reader, k, error);
        while (ok && reader.computes_tests && followed <= k)
            ok = follow_macros(&reader, followed++, error);
        if (!ok)
            place_locate(written->code ? written->code_place : written->files[0].place, error);
    }
    if (ok) {
        make_digest(&reader);
        source_make_tree(arena, source, reader.passed);
    }
    table_release(&reader.headers);
    return ok;
}

void source_release(struct source *source)
{
    table_release(&source->words);
    table_release(&source->steering);
}

void source_complete_arch(struct arena *arena, const struct source *source,
                          const struct device_info *device, struct program *program)
{
    const struct backend_descriptor *backend = backend_describe(device->backend);
    if (!*program->arch && backend->needed_arch)
        program->arch = backend->needed_arch(arena, device, program, &source->words);
}

bool source_has_unread_headers(const struct source *source)
{
    return source->left_to_compiler.count || source->computes_headers;
}

bool macro_is_reserved(const char *name)
{
    return name[0] == '_' || strcmp(name, "NDEBUG") == 0;
}

bool source_may_mention(const struct source *source, const char *name)
{
    return source_has_unread_headers(source) || macro_is_reserved(name) ||
           words_may_make(&source->words, name, source->pastes);
}

bool source_may_mention_here(const struct source *source, const char *name)
{
    if (!source->only_steering_matters || source->computes_headers)
        return source_may_mention(source, name);
    return macro_is_reserved(name) || words_may_make(&source->steering, name, false) ||
           words_may_make(&source->words, name, source->pastes);
}
