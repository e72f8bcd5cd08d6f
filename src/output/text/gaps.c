/* Why a device and problem has no winner to ship, and the commands that would give it one. */
#include <string.h>

#include "choose/dispatched.h"
#include "output/text/format.h"
#include "output/text/text.h"
#include "tune/command_text.h"

enum { MOST_LINES = 10 };

/* Whether the spec asks for more than was ever tuned, so that no check can close the gap. */
static bool is_need(const struct gap *gap)
{
    return gap->kind >= GAP_UNMEASURED && gap->kind <= GAP_NO_DISPATCH;
}

/* For a need, the command's own --set options; else those that the dispatch was tuned with. */
static void add_dispatch_options(struct arena *arena, const struct gap *gap, struct strbuf *line)
{
    const struct dispatch_standing *dispatch = gap->dispatch;
    for (size_t k = 0; k < gap->sets.count; k++)
        strbuf_printf(line, " --set %s", shell_word(arena, gap->sets.items[k]));
    for (size_t k = 0; !is_need(gap) && k < json_array_size(dispatch->stored->sets); k++) {
        const char *set = json_string_value(json_array_get(dispatch->stored->sets, k));
        strbuf_printf(line, " --set %s", shell_word(arena, set ? set : ""));
    }
    if (!dispatch)
        return;
    size_t written = (is_need(gap) ? standing_spec_with_sets(dispatch->tried->standing)
                                   : dispatch->version->spec)
                         ->dispatch.variants;
    /* For a need the spec's own number may do better, if it has one. */
    if (written != dispatch->dispatch.most_variants && !(is_need(gap) && written))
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
    if (gap->dispatch || is_need(gap))
        add_dispatch_options(arena, gap, &line);
    else if (!gap->is_listed)
        strbuf_puts(&line, set_options(arena, gap->heading.problem));
    if (strcmp(database, "ktune.db") != 0)
        strbuf_printf(&line, " --db %s", shell_word(arena, database));
    return arena_take_text(arena, &line);
}

static const char *reason_for(struct arena *arena, const struct gap *gap)
{
    static const char *const REASONS[] = {
        [GAP_UNMEASURED] = "note: the dispatch serves all of the spec, but was not measured for ",
        [GAP_MEASURED_ELSEWHERE] =
            "note: the dispatch serves the spec, but most of its sizes are no longer in it",
        [GAP_NONE_VALID] = "note: the spec allows no configuration for some problems, such as ",
        [GAP_UNSERVED] = "the dispatch has no variant for some of the spec's problems, such as ",
        [GAP_NO_DISPATCH] =
            "there is no dispatch, though the spec asks for one: no run has made one",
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
                        REASONS[gap->kind],
                        gap->example ? shown_config(arena, gap->example) : gap->change);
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
    bool has_need = false, has_unserved = false;
    for (size_t k = 0; k < gaps->count; k++) {
        const struct gap *gap = &gaps->items[k];
        name_list_add(arena, &reasons, reason_for(arena, gap));
        has_need |= is_need(gap) && gap->can_be_tuned;
        has_unserved |= gap->kind == GAP_UNSERVED;
        if (gap->can_be_tuned)
            name_list_add(arena, &commands,
                          command_for(arena, gap, gaps->has_several_devices, database));
    }
    struct strbuf out = {0};
    write_first_lines(&out, reasons);
    if (commands.count)
        strbuf_puts(
            &out, has_need ? "To tune for the spec as it now stands, run this:\n"
                           : "To have winners again, run this; with `check` in place of `tune`, it "
                             "only tests the former ones:\n");
    write_first_lines(&out, commands);
    if (has_unserved)
        strbuf_puts(&out, "If that leaves problems without a variant, allow more --variants, or "
                          "take those problems out of the spec, as with a constraint.\n");
    return arena_take_text(arena, &out);
}
