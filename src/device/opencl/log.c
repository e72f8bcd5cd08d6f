#include "device/opencl/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char UNNAMED[] = "<kernel>";

struct place {
    const char *file;
    size_t file_length;
    unsigned long line;
};

/* Moves `place` from the line at `text` to the next. */
static void advance(struct place *place, const char *text)
{
    static const char DIRECTIVE[] = "#line ";
    size_t length = strlen(DIRECTIVE);
    if (strncmp(text, DIRECTIVE, length) != 0 || !isdigit((unsigned char)text[length])) {
        place->line++;
        return;
    }
    char *rest;
    place->line = strtoul(text + length, &rest, 10);
    if (strncmp(rest, " \"", 2) == 0) {
        place->file = rest + 2;
        place->file_length = strcspn(place->file, "\"\n");
    }
}

static struct place find_place(const char *source, unsigned long line)
{
    struct place place = {UNNAMED, strlen(UNNAMED), 1};
    for (unsigned long k = 1; k < line && *source; k++) {
        advance(&place, source);
        source += strcspn(source, "\n");
        source += *source == '\n';
    }
    return place;
}

void opencl_log_relocate(struct strbuf *out, const char *log, const char *source)
{
    for (const char *found; (found = strstr(log, UNNAMED));) {
        const char *after = found + strlen(UNNAMED);
        if (after[0] != ':' || !isdigit((unsigned char)after[1])) {
            strbuf_add(out, log, (size_t)(after - log));
            log = after;
            continue;
        }
        char *rest;
        struct place place = find_place(source, strtoul(after + 1, &rest, 10));
        strbuf_add(out, log, (size_t)(found - log));
        strbuf_printf(out, "%.*s:%lu", (int)place.file_length, place.file, place.line);
        log = rest;
    }
    strbuf_puts(out, log);
}
