#include "store/recording/json_outline.h"

#include <stdlib.h>
#include <string.h>

/* A tree takes many times the memory of its text. */
enum { LARGEST_VALUE = 32 << 20 };

static const struct dialect *const DIALECTS[] = {&kernel_tuner_dialect, &t4_dialect, &ktt_dialect};

struct scanner {
    struct json_outline *outline;
    const char *text;
    size_t at;
    struct error *error;
};

/* From its opening quote to just after its closing one; NULL if the text ends first. */
static const char *skip_string(const char *at)
{
    for (at++; *(at += strcspn(at, "\"\\")) == '\\'; at += 2)
        if (!at[1])
            return NULL;
    return *at ? at + 1 : NULL;
}

static void copy_without_non_finite(const char *text, struct strbuf *out)
{
    static const char *const WORDS[] = {"NaN", "Infinity", "-Infinity"};
    const char *copied = text;
    for (const char *at = text; at && *(at += strcspn(at, "\"NI-"));) {
        size_t length = 0;
        for (size_t k = 0; k < COUNT_OF(WORDS) && *at != '"'; k++)
            if (strncmp(at, WORDS[k], strlen(WORDS[k])) == 0)
                length = strlen(WORDS[k]);
        if (length) {
            strbuf_add(out, copied, (size_t)(at - copied));
            strbuf_puts(out, "null");
            copied = at += length;
        } else {
            at = *at == '"' ? skip_string(at) : at + 1;
        }
    }
    strbuf_puts(out, copied);
}

/* Only finds the end; parsing the value checks it. NULL if the text ends first. */
static const char *skip_value(const char *at)
{
    if (*at == '"')
        return skip_string(at);
    if (*at != '{' && *at != '[') {
        at += strcspn(at, ",]} \t\r\n");
        return *at ? at : NULL;
    }
    for (size_t depth = 0; at && *(at += strcspn(at, "\"{}[]"));) {
        if (*at == '"') {
            at = skip_string(at);
            continue;
        }
        depth = *at == '{' || *at == '[' ? depth + 1 : depth - 1;
        at++;
        if (!depth)
            return at;
    }
    return NULL;
}

static char peek(struct scanner *scanner)
{
    scanner->at += strspn(scanner->text + scanner->at, " \t\r\n");
    return scanner->text[scanner->at];
}

/* The functions below are false for a fault, and also once the outline is cut off. */
static bool expected(struct scanner *scanner, const char *what)
{
    if (!peek(scanner)) {
        scanner->outline->cut_off = true;
        return false;
    }
    return error_set(scanner->error, ERROR_INPUT, "line %zu: this is not valid JSON: expected %s",
                     json_outline_line(scanner->outline, scanner->at), what);
}

static bool take(struct scanner *scanner, char character)
{
    bool found = peek(scanner) == character;
    scanner->at += found;
    return found;
}

static bool take_value(struct scanner *scanner, struct json_span *span)
{
    peek(scanner);
    const char *end = skip_value(scanner->text + scanner->at);
    scanner->outline->cut_off = !end;
    if (!end)
        return false;
    *span = (struct json_span){scanner->at, (size_t)(end - scanner->text)};
    scanner->at = span->end;
    return span->end > span->start || expected(scanner, "a value");
}

static bool take_key(struct scanner *scanner, struct json_span *key)
{
    return (peek(scanner) == '"' || expected(scanner, "a name in double quotes")) &&
           take_value(scanner, key) && (take(scanner, ':') || expected(scanner, "':'"));
}

/* A comma may follow the last item, as it does where someone has closed a cut file by hand. */
static bool take_separator(struct scanner *scanner, char closer)
{
    return take(scanner, ',') || peek(scanner) == closer ||
           expected(scanner, closer == '}' ? "',' or '}'" : "',' or ']'");
}

static bool take_list(struct scanner *scanner)
{
    struct json_outline *outline = scanner->outline;
    char closer = take(scanner, '{') ? '}' : ']';
    if (closer == ']' && !take(scanner, '['))
        return expected(scanner, "a list of results");
    while (!take(scanner, closer)) {
        struct json_span span;
        if ((closer == '}' && !take_key(scanner, &span)) || !take_value(scanner, &span))
            return false;
        if (scanner->text[span.start] != '{') {
            scanner->at = span.start;
            return expected(scanner, "a result, which is an object");
        }
        ARRAY_PUSH(outline->results, outline->result_count, span);
        if (!take_separator(scanner, closer))
            return false;
    }
    return true;
}

static bool take_member(struct scanner *scanner, const char *name)
{
    struct json_outline *outline = scanner->outline;
    for (size_t k = 0; k < COUNT_OF(DIALECTS) && !outline->dialect; k++)
        if (strcmp(name, DIALECTS[k]->list) == 0) {
            outline->dialect = DIALECTS[k];
            return take_list(scanner);
        }
    struct json_span span;
    json_t *value =
        take_value(scanner, &span) ? json_outline_parse(outline, span, scanner->error) : NULL;
    return value && json_object_set_new(outline->header, name, value) == 0;
}

static bool take_document(struct scanner *scanner)
{
    take(scanner, '{');
    while (!take(scanner, '}')) {
        struct json_span span;
        json_t *key = take_key(scanner, &span)
                          ? json_outline_parse(scanner->outline, span, scanner->error)
                          : NULL;
        bool ok =
            key && take_member(scanner, json_string_value(key)) && take_separator(scanner, '}');
        json_decref(key);
        if (!ok)
            return false;
    }
    return !peek(scanner) || expected(scanner, "the end of the file");
}

bool json_outline_read(const char *bytes, size_t size, struct json_outline *outline,
                       struct error *error)
{
    *outline = (struct json_outline){.header = json_object()};
    /* After a power cut, a file may end in zeros where its last blocks were never written. */
    while (size && !bytes[size - 1])
        size--;
    strbuf_add(&outline->text, bytes, size);
    size_t length = strlen(strbuf_text(&outline->text));
    if (length < size)
        return error_set(error, ERROR_INPUT, "line %zu: a NUL character, so the file is damaged",
                         json_outline_line(outline, length));
    if (strstr(strbuf_text(&outline->text), "NaN") ||
        strstr(strbuf_text(&outline->text), "Infinity")) {
        char *original = strbuf_detach(&outline->text);
        copy_without_non_finite(original, &outline->text);
        free(original);
    }
    struct scanner scanner = {outline, strbuf_text(&outline->text), .error = error};
    return take_document(&scanner) || outline->cut_off;
}

json_t *json_outline_parse(const struct json_outline *outline, struct json_span span,
                           struct error *error)
{
    if (span.end - span.start > LARGEST_VALUE) {
        error_format(error, ERROR_INPUT, "line %zu: one value is larger than the limit of %d MiB",
                     json_outline_line(outline, span.start), LARGEST_VALUE >> 20);
        return NULL;
    }
    json_error_t fault;
    json_t *value =
        json_loadb(outline->text.data + span.start, span.end - span.start, JSON_DECODE_ANY, &fault);
    if (!value)
        error_format(error, ERROR_INPUT, "line %zu: this is not valid JSON: %s",
                     json_outline_line(outline, span.start) +
                         (size_t)(fault.line > 0 ? fault.line - 1 : 0),
                     fault.text);
    return value;
}

size_t json_outline_line(const struct json_outline *outline, size_t offset)
{
    return place_in_text(NULL, outline->text.data, offset).line;
}

void json_outline_release(struct json_outline *outline)
{
    strbuf_release(&outline->text);
    json_decref(outline->header);
    free(outline->results);
}
