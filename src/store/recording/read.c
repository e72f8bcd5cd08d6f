#include "store/recording/read.h"

#include <limits.h>
#include <string.h>
#include <strings.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/encoding.h"
#include "base/file.h"
#include "base/utf8.h"
#include "store/recording/csv.h"
#include "store/recording/dialect.h"
#include "store/recording/problems.h"

static const struct {
    const char *magic, *advice;
} UNSUPPORTED[] = {
    {"PK\3\4", "a workbook or a zip archive; save the sheet as CSV, or unpack it"},
    {"\xd0\xcf\x11\xe0", "a workbook; save the sheet as CSV"},
    {"SQLite format 3", "a database; ktune merge takes those"},
    {"<?xml", "XML; have KTT write JSON"},
};

static bool decode(struct arena *arena, const char *bytes, size_t size, const char **text,
                   struct error *error)
{
    for (size_t k = 0; k < COUNT_OF(UNSUPPORTED); k++) {
        size_t length = strlen(UNSUPPORTED[k].magic);
        if (size >= length && memcmp(bytes, UNSUPPORTED[k].magic, length) == 0)
            return error_set(error, ERROR_INPUT, "it is %s", UNSUPPORTED[k].advice);
    }
    /* DOS programs end a text with Ctrl-Z. */
    size -= size && bytes[size - 1] == '\x1a';
    return encoding_decode(arena, bytes, size, "a NUL character, so this is not text", text,
                           error) ||
           error_prefix(error, "line %u: ", place_in_text(NULL, *text, strlen(*text)).line);
}

/* Whether the bytes start as a JSON object does, in UTF-8 without a byte order mark. */
static bool starts_as_json(const char *bytes, size_t size)
{
    size_t at = 0;
    while (at < size && bytes[at] && strchr(" \t\r\n", bytes[at]))
        at++;
    return at < size && bytes[at] == '{' && (size == 1 || bytes[1]);
}

static bool parse_decoded(const char *text, struct recording_file *file, struct error *error)
{
    size_t size = strlen(text);
    if (starts_as_json(text, size))
        return json_recording_read(text, size, file, error);
    json_t *list = text[strspn(text, " \t\r\n")] == '[' ? json_loads(text, 0, NULL) : NULL;
    bool has_winners = json_object_get(json_array_get(list, 0), "launches"), is_list = list;
    json_decref(list);
    if (is_list)
        return error_set(
            error, ERROR_INPUT, "%s",
            has_winners ? "it holds only the winners of ktune export; export with --format t4 or "
                          "csv, or use ktune merge"
                        : "it is a JSON list, where Kernel Tuner, T4 and KTT each write an object");
    return file->cut_off ? error_set(error, ERROR_INPUT, "the gzip data is cut off")
                         : csv_read(text, file, error);
}

static bool parse_plain(const char *bytes, size_t size, struct recording_file *file,
                        struct error *error)
{
    /* JSON as programs write it is not decoded, since it may be cut off within a character. */
    if (starts_as_json(bytes, size))
        return json_recording_read(bytes, size, file, error);
    struct arena arena = {0};
    const char *text;
    bool ok = decode(&arena, bytes, size, &text, error) && parse_decoded(text, file, error);
    arena_release(&arena);
    return ok;
}

static bool gzip_has_magic(const char *bytes, size_t size)
{
    return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

/*
 * Appends what all the members hold, and fails once that is more than `limit` bytes. Data that only
 * ends early gives what came before, and sets `*cut_off`.
 */
static bool gzip_expand(const char *bytes, size_t size, size_t limit, struct strbuf *out,
                        bool *cut_off, struct error *error)
{
    enum { CHUNK = 1 << 16, GZIP_HEADER = 16 };
    z_stream stream = {.next_in = (const Bytef *)bytes,
                       .avail_in = size < UINT_MAX ? (uInt)size : UINT_MAX};
    int code = inflateInit2(&stream, MAX_WBITS + GZIP_HEADER);
    while (code == Z_OK && out->length <= limit) {
        stream.next_out = (Bytef *)strbuf_reserve(out, CHUNK);
        stream.avail_out = CHUNK;
        code = inflate(&stream, Z_NO_FLUSH);
        strbuf_set_length(out, out->length + CHUNK - stream.avail_out);
        if (code == Z_STREAM_END && gzip_has_magic((const char *)stream.next_in, stream.avail_in))
            code = inflateReset(&stream);
    }
    *cut_off = code == Z_BUF_ERROR;
    bool ok =
        out->length <= limit ||
        error_set(error, ERROR_INPUT, "it expands to more than the limit of %zu MiB", limit >> 20);
    if (ok && code != Z_STREAM_END && !*cut_off)
        ok = error_set(error, ERROR_INPUT, "the gzip data is damaged: %s",
                       stream.msg ? stream.msg : zError(code));
    inflateEnd(&stream);
    return ok;
}

bool recording_parse(const char *bytes, size_t size, size_t limit, struct recording_file *file,
                     struct error *error)
{
    struct strbuf expanded = {0};
    bool ok = gzip_has_magic(bytes, size)
                  ? gzip_expand(bytes, size, limit, &expanded, &file->cut_off, error) &&
                        parse_plain(strbuf_text(&expanded), expanded.length, file, error)
                  : (size || error_set(error, ERROR_INPUT, "it is empty")) &&
                        parse_plain(bytes, size, file, error);
    strbuf_release(&expanded);
    if (file->cut_off)
        ARENA_PUSH(&file->arena, file->warnings, file->warning_count,
                   "the file is cut off; the results before that are read");
    for (size_t k = 0; ok && k < file->count; k++)
        recording_finish(file->recordings[k]);
    return ok && (file->count || error_set(error, ERROR_INPUT, "it holds no results%s",
                                           file->cut_off ? " before it is cut off" : ""));
}

static const char *valid_text(struct arena *arena, const char *text)
{
    struct strbuf valid = {0};
    utf8_add_mended(&valid, text);
    return arena_take_text(arena, &valid);
}

static const char *stem_of(struct arena *arena, const char *path)
{
    char *stem = arena_strdup(arena, path_last(path));
    for (bool gzipped = true; gzipped;) {
        char *dot = strrchr(stem, '.');
        gzipped = dot && dot > stem && strcasecmp(dot, ".gz") == 0;
        if (dot && dot > stem)
            *dot = '\0';
    }
    return stem;
}

struct label {
    const char *option, *given, *fallback;
    bool is_device; /* or else the name */
};

static const char **label_of(struct recording *recording, const struct label *label)
{
    return label->is_device ? &recording->device : &recording->name;
}

static bool pick(struct recording_file *file, const struct label *label, struct error *error)
{
    struct strbuf others = {0};
    size_t kept = 0;
    for (size_t k = 0; k < file->count; k++) {
        struct recording *recording = file->recordings[k];
        if (strcmp(*label_of(recording, label), label->given) == 0) {
            file->recordings[kept++] = recording;
            continue;
        }
        strbuf_printf(&others, "%s'%.200s'", others.length ? ", " : "",
                      *label_of(recording, label));
        recording_free(recording);
    }
    file->count = kept;
    if (!kept)
        error_format(error, ERROR_INPUT, "it holds several recordings, so %s must be one of %s",
                     label->option, strbuf_text(&others));
    strbuf_release(&others);
    return kept;
}

static bool apply_label(struct recording_file *file, const struct label *label, struct error *error)
{
    bool several = false;
    for (size_t k = 0; k < file->count; k++) {
        const char **own = label_of(file->recordings[k], label);
        *own = *own ? *own : valid_text(&file->arena, label->fallback);
        several |= strcmp(*own, *label_of(file->recordings[0], label)) != 0;
    }
    if (label->given && several)
        return pick(file, label, error);
    for (size_t k = 0; label->given && k < file->count; k++)
        *label_of(file->recordings[k], label) = valid_text(&file->arena, label->given);
    return true;
}

bool recording_read(const char *path, struct recording_labels labels, struct recording_file *file,
                    struct error *error)
{
    struct strbuf contents = {0};
    struct label name = {"--name", labels.name, stem_of(&file->arena, path), .is_device = false};
    struct label device = {"--device", labels.device, "unknown", .is_device = true};
    bool ok = (!labels.problem || recording_name_problem(file, labels.problem, error)) &&
              file_read(path, RECORDING_SIZE_LIMIT, &contents, error) &&
              ((recording_parse(strbuf_text(&contents), contents.length, RECORDING_SIZE_LIMIT, file,
                                error) &&
                apply_label(file, &name, error) && apply_label(file, &device, error) &&
                (!labels.problem || recording_split_problems(file, error))) ||
               error_prefix(error, "%s: ", path));
    strbuf_release(&contents);
    return ok;
}

bool recording_require_one(const char *path, const struct recording_file *file, struct error *error)
{
    struct strbuf list = {0};
    size_t count = 0;
    for (size_t k = 0; k < file->count; k++)
        if (!file->recordings[k]->is_further_problem)
            strbuf_printf(&list, "%s'%.200s' on '%.200s'", count++ ? ", " : "",
                          file->recordings[k]->name, file->recordings[k]->device);
    if (count > 1)
        error_format(error, ERROR_INPUT,
                     "%s: it holds several recordings; pick one with --name or --device: %s", path,
                     strbuf_text(&list));
    strbuf_release(&list);
    return count == 1;
}
