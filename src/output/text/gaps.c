/* Why a device and problem has no winner to ship, and the commands that would give it one. */
#include <string.h>

#include "base/table.h"
#include "output/text/format.h"
#include "output/text/markup.h"
#include "output/text/text.h"
#include "store/encode.h"

enum { MOST_LINES = 10 };

/* Distinct lines, of which only the first few are kept. */
struct lines {
    struct strbuf text;
    struct table seen;
};

/* Takes the line. */
static void add_line(struct lines *lines, struct strbuf *line)
{
    if (table_add(&lines->seen, hash_of(line->data, line->length), 0) &&
        lines->seen.count <= MOST_LINES)
        strbuf_printf(&lines->text, "%s\n", line->data);
    strbuf_release(line);
}

static void flush_lines(struct lines *lines, struct strbuf *out)
{
    strbuf_puts(out, strbuf_text(&lines->text));
    if (lines->seen.count > MOST_LINES)
        strbuf_printf(out, "  and %zu more\n", lines->seen.count - MOST_LINES);
    strbuf_release(&lines->text);
    table_release(&lines->seen);
}

static void add_option(struct strbuf *line, const char *option, const char *value)
{
    strbuf_printf(line, " %s ", option);
    markup_shell(line, value);
}

/* In the forms that --set cannot take for anything else: "'text'", and float(1e+16). */
static void add_value(struct strbuf *set, struct value value)
{
    struct strbuf literal = {0};
    if (value.kind == VALUE_TEXT) {
        value_print_literal(&literal, value);
        json_t *quoted = value_to_json(value_text(literal.data));
        encode_json(set, quoted);
        json_decref(quoted);
    } else {
        value_print(&literal, value);
        bool has_exponent = value.kind == VALUE_REAL && strchr(literal.data, 'e');
        strbuf_printf(set, has_exponent ? "float(%s)" : "%s", literal.data);
    }
    strbuf_release(&literal);
}

static void add_command(const struct gap *gap, bool names_device, const char *database,
                        struct lines *commands)
{
    const struct config *problem = gap->heading.problem;
    struct strbuf line = {0};
    strbuf_puts(&line, "  ktune tune ");
    markup_shell(&line, gap->spec_path);
    add_option(&line, "--backend", gap->heading.backend);
    if (names_device)
        add_option(&line, "--device", gap->heading.device);
    for (size_t k = 0; !gap->is_listed && k < problem->count; k++) {
        struct strbuf set = {0};
        strbuf_printf(&set, "%s=", problem->items[k].name);
        add_value(&set, problem->items[k].value);
        add_option(&line, "--set", set.data);
        strbuf_release(&set);
    }
    if (strcmp(database, "ktune.db") != 0)
        add_option(&line, "--db", database);
    add_line(commands, &line);
}

static void add_reason(const struct gap *gap, struct lines *reasons)
{
    static const char *const REASONS[] = {
        [GAP_NONE_PASSED] = "no configuration that the spec allows has passed",
        [GAP_LEFT_OUT] = "left out: ",
        [GAP_OUTDATED] = "outdated: ",
        [GAP_OUTDATED_AND_FAILED] = "outdated, and nothing has passed since: ",
    };
    struct strbuf line = {0};
    strbuf_puts(&line, "ktune: ");
    if (gap->kind == GAP_SPEC_MOVED) {
        strbuf_printf(&line,
                      "%s is not where it was tuned, so this goes by the database's copy of it "
                      "and its sources",
                      gap->spec_path);
    } else {
        format_heading(&line, &gap->heading);
        strbuf_printf(&line, ": %s%s", REASONS[gap->kind], gap->change);
    }
    add_line(reasons, &line);
}

void text_gaps(const struct gaps *gaps, const char *database, struct strbuf *out)
{
    struct lines reasons = {0}, commands = {0};
    for (size_t k = 0; k < gaps->count; k++) {
        const struct gap *gap = &gaps->items[k];
        add_reason(gap, &reasons);
        if (gap->can_be_tuned)
            add_command(gap, gaps->has_several_devices, database, &commands);
    }
    flush_lines(&reasons, out);
    if (commands.text.length)
        strbuf_puts(out, "To have winners again, run this; with `check` in place of `tune`, it "
                         "only tests the former ones:\n");
    flush_lines(&commands, out);
}
