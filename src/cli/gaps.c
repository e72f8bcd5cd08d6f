/* Why a device and problem has no winner to ship, and the commands that would give it one. */
#include "cli/query.h"

#include <stdlib.h>
#include <string.h>

#include "output/text/format.h"
#include "output/text/markup.h"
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
        strbuf_printf(&lines->text, "%s%s", lines->text.length ? "\n" : "", line->data);
    strbuf_release(line);
}

static void say_lines(struct lines *lines, struct console *console)
{
    if (lines->seen.count > MOST_LINES)
        strbuf_printf(&lines->text, "\n  and %zu more", lines->seen.count - MOST_LINES);
    if (lines->text.length)
        console_say(console, "%s", lines->text.data);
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

static void add_problem(struct strbuf *line, const json_t *problem)
{
    for (void *at = json_object_iter((json_t *)problem); at;
         at = json_object_iter_next((json_t *)problem, at)) {
        struct strbuf set = {0};
        strbuf_printf(&set, "%s=", json_object_iter_key(at));
        add_value(&set, value_from_json_scalar(json_object_iter_value(at)));
        add_option(line, "--set", set.data);
        strbuf_release(&set);
    }
}

/* `names_device` if the database has several. */
static void add_command(const struct query *query, const struct standing *standing,
                        bool names_device, struct lines *commands)
{
    const struct stored_target *target = standing->target;
    const struct spec *spec = standing->version->spec;
    struct strbuf line = {0};
    if (!target->info || !spec || spec->lacks_kernels)
        return;
    strbuf_puts(&line, "  ktune tune ");
    markup_shell(&line, standing->version->path);
    add_option(&line, "--backend", target->backend);
    if (names_device)
        add_option(&line, "--device", target->device);
    if (!shipping_lists(standing->shipping, spec, target))
        add_problem(&line, target->problem);
    if (strcmp(query->options->db, "ktune.db") != 0)
        add_option(&line, "--db", query->options->db);
    add_line(commands, &line);
}

static void add_reason(const struct standing *standing, const char *reason, const char *more,
                       struct lines *reasons)
{
    const struct stored_target *target = standing->target;
    json_t *heading =
        json_pack("{s:s, s:s, s:s, s:O}", "name", target->name, "backend", target->backend,
                  "device", target->device, "problem", target->problem);
    struct strbuf line = {0};
    strbuf_puts(&line, "ktune: ");
    format_heading(&line, heading);
    strbuf_printf(&line, ": %s%s", reason, more);
    add_line(reasons, &line);
    json_decref(heading);
}

static void note_missing_spec(const struct standing *standing, struct lines *reasons)
{
    if (!standing->version || !standing->version->snapshot->sealed)
        return;
    struct strbuf line = {0};
    strbuf_printf(&line,
                  "ktune: %s is not where it was tuned, so this goes by the database's copy of it "
                  "and its sources",
                  standing->version->path);
    add_line(reasons, &line);
}

/* The machine may only have been given other limits since, and then the old ones cannot be tuned
 * again. */
static bool has_namesake_with_winner(const struct standing *standing)
{
    const struct stored_target *own = standing->target;
    struct stored_target *targets;
    size_t count = 0;
    struct error ignored;
    bool found = false;
    catalog_targets(&standing->shipping->catalog, standing->shipping->store,
                    &(struct target_filter){own->name, own->backend, own->device, own->problem},
                    &targets, &count, &ignored);
    for (size_t k = 0; !found && k < count; k++) {
        struct standing other = {0};
        found = strcmp(targets[k].device, own->device) == 0 &&
                strcmp(targets[k].shape, own->shape) != 0 &&
                standing_judge(&other, standing->shipping, &targets[k], &ignored) &&
                other.winner.id;
        standing_release(&other);
    }
    return found;
}

static bool has_several_devices(const struct standings *all)
{
    for (size_t k = 1; k < all->count; k++)
        if (strcmp(all->items[k].target->backend, all->items[k - 1].target->backend) == 0 &&
            strcmp(all->items[k].target->device, all->items[k - 1].target->device) != 0)
            return true;
    return false;
}

bool query_explain_gaps(const struct query *query, struct console *console)
{
    struct lines reasons = {0}, commands = {0};
    bool names_device = has_several_devices(&query->selection.all), is_needed = false;
    for (size_t k = 0; k < query->selection.count; k++) {
        const struct standing *standing = query->selection.items[k];
        if (standing->winner.id) {
            note_missing_spec(standing, &reasons);
        } else if (!standing->outdated) {
            add_reason(standing, "no configuration that the spec allows has passed", "", &reasons);
            if (standing->version && standing->source &&
                store_has_pass(query->shipping.store, standing->source->stored->id))
                add_command(query, standing, names_device, &commands);
        } else if (standing_is_dropped(standing) || has_namesake_with_winner(standing)) {
            add_reason(standing, "left out: ", standing->outdated->change, &reasons);
        } else {
            add_reason(standing,
                       standing->source ? "outdated, and nothing has passed since: " : "outdated: ",
                       standing->outdated->change, &reasons);
            add_command(query, standing, names_device, &commands);
            is_needed = true;
        }
    }
    say_lines(&reasons, console);
    if (commands.text.length)
        console_say(console, "To have winners again, run this; with `check` in place of `tune`, it "
                             "only tests the former ones:");
    say_lines(&commands, console);
    return is_needed;
}
