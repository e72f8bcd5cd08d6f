/* Why a device and problem has no winner to ship, and the commands that would give it one. */
#include <string.h>

#include "choose/dispatched.h"
#include "output/text/format.h"
#include "output/text/text.h"
#include "tune/command_text.h"

enum { MOST_LINES = 10 };

/* The options that it was tuned with. */
static void add_dispatch_options(struct arena *arena, const struct dispatch_standing *dispatch,
                                 struct strbuf *line)
{
    for (size_t k = 0; k < json_array_size(dispatch->stored->sets); k++) {
        const char *set = json_string_value(json_array_get(dispatch->stored->sets, k));
        strbuf_printf(line, " --set %s", shell_word(arena, set ? set : ""));
    }
    if (dispatch->version->spec->dispatch.variants != dispatch->dispatch.most_variants)
        strbuf_printf(line, " --variants %zu", dispatch->dispatch.most_variants);
}

static const char *command_for(struct arena *arena, const struct gap *gap, bool names_device,
                               const char *database)
{
    struct strbuf line = {0};
    strbuf_printf(&line, "  ktune tune %s --backend %s", shell_word(arena, gap->spec_path),
                  shell_word(arena, gap->heading.backend));
    if (names_device)
        strbuf_printf(&line, " --device %s", shell_word(arena, gap->heading.device));
    if (gap->dispatch)
        add_dispatch_options(arena, gap->dispatch, &line);
    else if (!gap->is_listed)
        strbuf_puts(&line, set_options(arena, gap->heading.problem));
    if (strcmp(database, "ktune.db") != 0)
        strbuf_printf(&line, " --db %s", shell_word(arena, database));
    return arena_take_text(arena, &line);
}

static const char *reason_for(struct arena *arena, const struct gap *gap)
{
    static const char *const REASONS[] = {
        [GAP_NONE_PASSED] = "no configuration that the spec allows has passed",
        [GAP_LEFT_OUT] = "left out: ",
        [GAP_OUTDATED] = "outdated: ",
        [GAP_OUTDATED_AND_FAILED] = "outdated, and nothing has passed since: ",
    };
    if (gap->kind == GAP_SPEC_MOVED)
        return arena_printf(arena,
                            "ktune: %s is not where it was tuned, so this goes by the database's "
                            "copy of it and its sources",
                            gap->spec_path);
    if (gap->kind == GAP_FEWER_VARIANTS) {
        const struct dispatch_standing *dispatch = gap->dispatch;
        return arena_printf(arena, "ktune: %s: the dispatch has lost %zu of its %zu variants: %s",
                            shown_heading(arena, &gap->heading),
                            dispatch->dispatch.variant_count - dispatch->counting,
                            dispatch->dispatch.variant_count,
                            *gap->change ? gap->change
                            : dispatch->awaits_sizes
                                ? "they have yet to be tried at the sizes that the spec now allows"
                                : "they have failed since, or the spec no longer allows them");
    }
    return arena_printf(arena, "ktune: %s: %s%s", shown_heading(arena, &gap->heading),
                        REASONS[gap->kind], gap->change);
}

static void write_first_lines(struct strbuf *out, struct name_list lines)
{
    for (size_t k = 0; k < lines.count && k < MOST_LINES; k++)
        strbuf_printf(out, "%s\n", lines.items[k]);
    if (lines.count > MOST_LINES)
        strbuf_printf(out, "  and %zu more\n", lines.count - MOST_LINES);
}

const char *text_gaps(struct arena *arena, const struct gaps *gaps, const char *database)
{
    struct name_list reasons = {0}, commands = {0};
    for (size_t k = 0; k < gaps->count; k++) {
        const struct gap *gap = &gaps->items[k];
        name_list_add(arena, &reasons, reason_for(arena, gap));
        if (gap->can_be_tuned)
            name_list_add(arena, &commands,
                          command_for(arena, gap, gaps->has_several_devices, database));
    }
    struct strbuf out = {0};
    write_first_lines(&out, reasons);
    if (commands.count)
        strbuf_puts(&out, "To have winners again, run this; with `check` in place of `tune`, it "
                          "only tests the former ones:\n");
    write_first_lines(&out, commands);
    return arena_take_text(arena, &out);
}
