/* Counts the rows of a result, and groups its failures by what their messages say. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/characters.h"
#include "base/strbuf.h"
#include "base/table.h"
#include "base/utf8.h"
#include "device/compile_log.h"
#include "output/result.h"
#include "store/read.h"

enum { EXCERPT_LINES = 2, LINE_LIMIT = 240 };

/* A failed trial shows its command whole, and the start of a sanitizer's report. */
enum { TRIAL_LINES = 24 };

struct grouping {
    struct summary *summary;
    size_t revision;
    struct table known;
    struct strbuf excerpt, pattern;
};

static void add_line(struct strbuf *out, const char *line, size_t length)
{
    bool cut = length > LINE_LIMIT;
    if (cut)
        length = utf8_cut(line, LINE_LIMIT);
    strbuf_add(out, line, length);
    strbuf_puts(out, cut ? "...\n" : "\n");
}

static void add_lines(struct strbuf *out, const char *message, bool only_errors)
{
    for (size_t taken = 0; taken < EXCERPT_LINES;) {
        message += strspn(message, " \t\r\n");
        size_t length = strcspn(message, "\r\n");
        if (!length)
            return;
        if (!only_errors || log_find_error(message) == message) {
            add_line(out, message, length);
            taken++;
        }
        message += length;
    }
}

/* Python names the exception in the first line of a traceback that is not indented. */
static void add_exception(struct strbuf *out, const char *message)
{
    const char *frame = NULL;
    for (const char *at = message; (at = strstr(at, "\n  File \"")); at++)
        frame = at;
    while (frame && frame[1] == ' ')
        frame = strchr(frame + 1, '\n');
    if (!frame || !frame[1])
        return;
    strbuf_printf(out, "%.*s ", (int)strcspn(message, "\n"), message);
    add_line(out, frame + 1, strcspn(frame + 1, "\n"));
}

static void add_whole_lines(struct strbuf *out, const char *message)
{
    for (size_t taken = 0; *message && taken < TRIAL_LINES; taken++) {
        size_t length = strcspn(message, "\n");
        strbuf_printf(out, "%.*s\n", (int)length, message);
        message += length + (message[length] != '\0');
    }
}

static const char *skip_number(const char *text)
{
    text += *text == '-' || *text == '+';
    while (is_word_part(*text) || *text == '.' ||
           ((*text == '-' || *text == '+') && tolower((unsigned char)text[-1]) == 'e'))
        text++;
    return text;
}

/* The first line without numbers, and without paths, as compilers name their temporary files. */
static void add_pattern(struct strbuf *out, const char *text)
{
    while (*text && *text != '\n') {
        const char *start = text;
        if (isdigit((unsigned char)text[*text == '-' || *text == '+'])) {
            text = skip_number(text);
            strbuf_putc(out, '#');
        } else if (*text == '/') {
            text += strcspn(text, " :(\n");
        } else {
            for (text++; is_word_part(*start) && is_word_part(*text);)
                text++;
            strbuf_add(out, start, (size_t)(text - start));
        }
    }
}

static void add_failure(const struct measurement *failure, void *context)
{
    struct grouping *grouping = context;
    struct summary *summary = grouping->summary;
    const char *message = failure->message ? failure->message : "";
    strbuf_set_length(&grouping->excerpt, 0);
    if (failure->failed_trial)
        add_whole_lines(&grouping->excerpt, message);
    else
        add_exception(&grouping->excerpt, message);
    if (!grouping->excerpt.length && failure->status == STATUS_COMPILE_FAILED)
        add_lines(&grouping->excerpt, message, true);
    if (!grouping->excerpt.length)
        add_lines(&grouping->excerpt, message, false);

    strbuf_set_length(&grouping->pattern, 0);
    add_pattern(&grouping->pattern, strbuf_text(&grouping->excerpt));
    struct hash key = {.low = failure->status};
    hash_add_text(&key, strbuf_text(&grouping->pattern));
    size_t index = summary->cause_count;
    if (!table_get(&grouping->known, key, &index)) {
        struct cause cause = {failure->status,
                              0,
                              failure->id,
                              grouping->revision,
                              config_keep(failure->config),
                              xstrdup(strbuf_text(&grouping->excerpt))};
        table_put(&grouping->known, key, summary->cause_count);
        ARRAY_PUSH(summary->causes, summary->cause_count, cause);
    }
    summary->causes[index].count++;
}

static int by_status_and_count(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    if (a->status != b->status)
        return a->status < b->status ? -1 : 1;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return (a->measurement > b->measurement) - (a->measurement < b->measurement);
}

bool summary_read_totals(struct summary *summary, const int64_t *revisions, size_t count,
                         struct error *error)
{
    struct store *store = summary->result->store;
    struct grouping grouping = {.summary = summary};
    bool ok = true;
    for (; ok && grouping.revision < count; grouping.revision++) {
        size_t counts[STATUS_COUNT];
        int64_t revision = revisions[grouping.revision];
        ok = store_count(store, revision, counts, error) &&
             store_visit_failures(store, revision, add_failure, &grouping, error);
        for (int status = 0; status < STATUS_COUNT; status++) {
            summary->counts[status] += counts[status];
            summary->total += counts[status];
        }
    }
    table_release(&grouping.known);
    strbuf_release(&grouping.excerpt);
    strbuf_release(&grouping.pattern);
    if (summary->cause_count)
        qsort(summary->causes, summary->cause_count, sizeof *summary->causes, by_status_and_count);
    return ok;
}
